//! The man page and the shell completions, for packages to install.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::arguments::Arguments;

const ENVIRONMENT: &str = r#".SH ENVIRONMENT
.TP
.B MEMLAMP_HOME
Holds all of memlamp's own state, in place of the platform's usual folders.
.TP
.B MEMLAMP_PAUSED
A session that is started with this set to 1 is not recorded. Interactive Codex needs \-\-no\-daemon as well,
since its shared daemon never sees the variable. Or type "memlamp pause \-\-session" as the first message.
.TP
.B CLAUDE_CONFIG_DIR
Claude Code's config folder, where the plugin and personal memories are.
.TP
.BR CODEX_HOME ", " OPENCODE_CONFIG_DIR
The config folders of Codex and OpenCode, where their plugins are.
"#;

/// One page, with a part for each command.
pub fn page() -> Result<String> {
    let mut memlamp = Arguments::command().disable_help_subcommand(true);
    memlamp.build();
    let (top, mut page) = (Man::new(memlamp.clone()), Vec::new());
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_description_section(&mut page)?;
    top.render_options_section(&mut page)?;
    let mut page = String::from_utf8(page)? + ".SH COMMANDS\n";
    for command in memlamp.get_subcommands().filter(|command| !command.is_hide_set()) {
        let is_general = |argument: &clap::Arg| argument.is_global_set() || argument.get_id() == "help";
        let own = Man::new(command.clone().mut_args(|argument| match is_general(&argument) {
            true => argument.hide(true),
            false => argument,
        }));
        let mut part = Vec::new();
        own.render_synopsis_section(&mut part)?;
        own.render_description_section(&mut part)?;
        own.render_options_section(&mut part)?;
        page += &format!(".SS {}\n", command.get_name());
        for line in String::from_utf8(part)?.lines() {
            page.extend([if line.starts_with(".SH") { ".PP" } else { line }, "\n"]);
        }
    }
    Ok(page + ENVIRONMENT)
}

pub fn completions(shell: Shell) -> Result<String> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "memlamp", &mut script);
    Ok(String::from_utf8(script)?)
}
