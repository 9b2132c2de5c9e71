//! Hook payloads, reduced to memlamp's events. Their shape is Claude Code's, which Codex follows and which our plugin
//! for OpenCode writes. Tools go by Claude Code's names in every host, so that one check holds in all.

mod command_line;
pub(crate) mod detail;
pub(crate) mod output;
pub(crate) mod patch;
pub(crate) mod tool;
mod trimmer;
mod wire;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use memlamp_core::event::{Ending, EventBody, HookAnswer, StartSource, TurnEnd};
use memlamp_core::pause::Work;
use memlamp_core::redact::is_secret_file;
use memlamp_core::{limits, paths};

pub(crate) use self::trimmer::Trimmer;
pub(crate) use self::wire::Wire;
use crate::{Guarded, ParsedHook, Payload};

/// How one host's prompts and answers differ from another's.
pub(crate) struct Dialect {
    /// A prompt that the host sends in the user's place begins with one of these.
    pub machine_tags: &'static [&'static str],
    /// The prompt, with memlamp's marks around what the user did not write.
    pub with_marks: fn(&str) -> Cow<'_, str>,
    pub mentioned_files: fn(&str, &Path) -> Vec<PathBuf>,
    /// What to print for the event of this name.
    pub output: fn(&str, &HookAnswer) -> Option<String>,
    pub command_output: fn(&str) -> String,
}

impl Dialect {
    pub fn is_typed(&self, prompt: &str) -> bool {
        !self.machine_tags.iter().any(|tag| prompt.trim_start().starts_with(tag))
    }
}

/// One call of a hook. A host corrects these fields where its payloads say less, or say it otherwise.
pub(crate) struct Received<'a> {
    pub wire: Wire<'a>,
    /// The event's name as it came, which the answer must repeat.
    pub event: String,
    pub launch_folder: PathBuf,
    pub own_command: Option<String>,
    pub is_unattended: bool,
    dialect: &'static Dialect,
}

impl<'a> Received<'a> {
    pub fn new(wire: Wire<'a>, dialect: &'static Dialect) -> Self {
        let event = wire.event_name().to_owned();
        let is_ours = matches!(wire.command_name.as_deref(), Some("memlamp" | "memlamp:memlamp"));
        let own_command =
            (is_ours && event == "UserPromptExpansion").then(|| wire.command_args.clone().unwrap_or_default());
        Self { launch_folder: wire.folder(), wire, event, own_command, is_unattended: false, dialect }
    }
}

impl Payload for Received<'_> {
    fn session(&self) -> Option<&str> {
        self.wire.session_id.as_deref().filter(|id| !id.is_empty())
    }

    fn subagent(&self) -> Option<&str> {
        self.wire.agent_id.as_deref()
    }

    fn transcript(&self) -> Option<PathBuf> {
        self.wire.transcript_path.as_deref().map(PathBuf::from)
    }

    fn cwd(&self) -> PathBuf {
        self.wire.folder()
    }

    fn launch_folder(&self) -> PathBuf {
        self.launch_folder.clone()
    }

    fn is_unattended(&self) -> bool {
        self.is_unattended
    }

    fn own_command(&self) -> Option<&str> {
        self.own_command.as_deref()
    }

    fn output(&self, answer: &HookAnswer) -> Option<String> {
        (self.dialect.output)(&self.event, answer)
    }

    fn command_output(&self, text: &str) -> String {
        (self.dialect.command_output)(text)
    }

    fn parse(&self, guarded: &Guarded) -> Option<ParsedHook> {
        let (wire, mut trimmer, mut searched) = (&self.wire, Trimmer::default(), Vec::new());
        let mut belongs_to = Vec::from_iter(wire.agent_id.clone());
        let mut leaves_running = wire.background_task_ids();
        let mut turn_end = |ending| {
            let answer = trimmer.trim(wire.last_assistant_message.as_deref().unwrap_or_default(), limits::MESSAGE);
            let (model, effort, continued) = (wire.model(), wire.effort(), wire.stop_hook_active());
            EventBody::TurnEnd(TurnEnd { ending, answer, model, effort, continued })
        };
        let body = match wire.event_name() {
            "SessionStart" => EventBody::SessionStart(match wire.source().as_deref() {
                Some("startup") | None => StartSource::Startup,
                Some("clear") => StartSource::Clear,
                Some("compact") => StartSource::Compact,
                Some("fork") => StartSource::Fork,
                Some(_) => StartSource::Resume,
            }),
            "SessionEnd" => EventBody::SessionEnd,
            "SubagentStart" => EventBody::SubagentStart,
            "PreCompact" => EventBody::Compaction,
            "PostToolBatch" => EventBody::BatchEnd,
            "Stop" => turn_end(Ending::Answered),
            "StopFailure" => turn_end(Ending::Failed),
            "Interrupt" => turn_end(Ending::Interrupted),
            "UserPromptSubmit" => {
                let prompt = wire.prompt.as_deref()?;
                let typed = self.dialect.is_typed(prompt);
                if !typed {
                    belongs_to.extend(["<task-id>", "<tool-use-id>"].iter().flat_map(|tag| tagged(prompt, tag)));
                }
                let is_secret = |file: &PathBuf| is_secret_file(&file.to_string_lossy());
                trimmer.dropped_something |= (self.dialect.mentioned_files)(prompt, &self.cwd()).iter().any(is_secret);
                EventBody::Prompt { text: trimmer.trim_prompt(prompt, self.dialect), typed }
            }
            "PreToolUse" => {
                let parsed = tool::call(wire, &self.cwd(), guarded, &mut trimmer)?;
                searched = parsed.searched;
                EventBody::BeforeTool(parsed.call)
            }
            "PostToolUse" | "PostToolUseFailure" => {
                let mut parsed = tool::call(wire, &self.cwd(), guarded, &mut trimmer)?;
                searched = std::mem::take(&mut parsed.searched);
                leaves_running.extend(wire.starts_background_work().then(|| parsed.call.id.clone()));
                parsed.finish(wire, wire.event_name() == "PostToolUseFailure", &mut trimmer)
            }
            _ => return None,
        };
        let (sensitive, wholly_private) = (trimmer.dropped_something, trimmer.left_nothing_of(&body));
        let work = Work { prompt: wire.prompt_id.clone(), belongs_to, leaves_running };
        Some(ParsedHook { body, sensitive, wholly_private, work, searched })
    }
}

/// A payload that asks leave to use our own search tool. Only the worker can answer it, and it is never logged.
pub(crate) fn probe(event: &str, session: &str, cwd: &Path) -> String {
    let (cwd, tool) = (cwd.to_string_lossy(), format!("{}search", tool::OWN_PREFIXES[0]));
    serde_json::json!({"hook_event_name": event, "session_id": session, "cwd": cwd, "tool_name": tool}).to_string()
}

/// The files that a prompt names with `@`, which the host reads without a tool call.
pub(crate) fn mentioned_files(prompt: &str, cwd: &Path) -> Vec<PathBuf> {
    const MOST: usize = 100;
    const PUNCTUATION: [char; 7] = [',', '.', ';', ':', '?', '!', ')'];
    let starts = prompt.match_indices('@').filter(|(at, _)| !prompt[..*at].ends_with(char::is_alphanumeric));
    let mut files = Vec::new();
    for (at, _) in starts.take(MOST) {
        let rest = &prompt[at + 1..prompt.floor_char_boundary(at + 1 + limits::PATH)];
        let name = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split([' ', '\n', '\t', '#']).next().map(|word| word.trim_end_matches(PUNCTUATION)),
        };
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            files.push(cwd.join(paths::expand_home(name)));
        }
    }
    files
}

fn tagged<'a>(text: &'a str, tag: &'a str) -> impl Iterator<Item = String> + 'a {
    text.split(tag).skip(1).take(limits::TASKS).filter_map(|rest| rest.split('<').next()).map(str::to_owned)
}
