//! Starting the lamp at login, for the current user.

use std::path::PathBuf;

use anyhow::{Context, Result};
use auto_launch::{AutoLaunch, AutoLaunchBuilder, MacOSLaunchMode, WindowsEnableMode};
use memlamp_core::paths::{self, HOME_VARIABLE, Paths};
use memlamp_core::program::Program;

const NAME: &str = "memlamp";

pub fn is_on() -> bool {
    launcher().is_ok_and(|launcher| launcher.is_enabled().unwrap_or(false)) && !is_switched_off_by_desktop()
}

/// A Linux desktop's own settings switch an entry off by marking it, and leave it there.
fn is_switched_off_by_desktop() -> bool {
    let config = desktop_config_folder();
    let text = std::fs::read_to_string(entry_under(config)).unwrap_or_default();
    text.lines().any(|line| ["Hidden=true", "X-GNOME-Autostart-enabled=false"].contains(&line.trim()))
}

/// A terminal's own `XDG_CONFIG_HOME` need not be the desktop's, so the one that `init` had comes first.
fn desktop_config_folder() -> PathBuf {
    let chosen = Paths::from_environment().ok().and_then(|paths| paths.xdg_config_home().map(PathBuf::from));
    chosen.or_else(|| paths::path_variable("XDG_CONFIG_HOME")).unwrap_or_else(|| paths::expand_home("~/.config"))
}

fn entry_under(config: PathBuf) -> PathBuf {
    paths::resolve(&config.join(format!("autostart/{NAME}.desktop")))
}

pub fn set(on: bool) -> Result<()> {
    let launcher = launcher()?;
    if on { launcher.enable() } else { launcher.disable() }.context("Start at login could not be changed")?;
    if let Some((written, wanted)) = misplaced_entry() {
        if on {
            wanted.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            std::fs::copy(written, wanted)?;
        } else if wanted.exists() {
            std::fs::remove_file(wanted)?;
        }
    }
    // The menu and the window both show this, and the worker's notice is how each hears of the other's change.
    memlamp_worker::pausing::then_tell_worker(&Paths::from_environment()?, Ok(()))
}

fn launcher() -> Result<AutoLaunch> {
    Ok(AutoLaunchBuilder::new()
        .set_app_name(NAME)
        .set_app_path(&command()?)
        .set_args(&["--at-login"])
        .set_windows_enable_mode(WindowsEnableMode::CurrentUser)
        .set_macos_launch_mode(MacOSLaunchMode::LaunchAgent)
        .build()?)
}

/// auto-launch puts this into a command line as it is, so the quoting is ours to do.
fn command() -> Result<String> {
    let program = Program::Tray.lasting_path()?.to_string_lossy().into_owned();
    if cfg!(windows) {
        return Ok(format!("\"{program}\""));
    }
    if cfg!(target_os = "macos") {
        return Ok(program);
    }
    // A login does not read the shell profile that sets these, and the lamp must share its folders with the hooks.
    let variables = [HOME_VARIABLE, "CLAUDE_CONFIG_DIR"].into_iter();
    let mut words: Vec<_> =
        variables.filter_map(|name| Some(format!("{name}={}", paths::path_variable(name)?.display()))).collect();
    if !words.is_empty() {
        words.insert(0, "env".to_owned());
    }
    words.push(program);
    Ok(words.iter().map(|word| exec_word(word)).collect::<Vec<_>>().join(" "))
}

/// One word of a desktop entry's `Exec` line. Its reader undoes string escapes first and quoting second.
fn exec_word(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        return word.to_owned();
    }
    let escaped = word.chars().map(|c| match c {
        '"' | '`' | '$' => format!(r"\\{c}"),
        '\\' => r"\\\\".to_owned(),
        '\n' => r"\n".to_owned(),
        '%' => "%%".to_owned(),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// Where auto-launch writes the entry and where the desktop reads it, when `XDG_CONFIG_HOME` makes those differ.
fn misplaced_entry() -> Option<(PathBuf, PathBuf)> {
    let (written, wanted) = (entry_under(paths::expand_home("~/.config")), entry_under(desktop_config_folder()));
    (cfg!(target_os = "linux") && written != wanted).then_some((written, wanted))
}
