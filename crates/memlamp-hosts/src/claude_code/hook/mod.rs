//! The client's hooks: what they send, reduced to memlamp's events, and what they take back.

mod command_line;
pub(super) mod detail;
mod output;
pub(super) mod tool;
mod wire;

use std::path::{Path, PathBuf};

use memlamp_core::event::{Ending, EventBody, HookAnswer, StartSource, TurnEnd};
use memlamp_core::pause::Work;
use memlamp_core::redact::{is_secret_file, private};
use memlamp_core::{authorship, limits, paths};
pub(super) use wire::Wire;

use super::prompt;
use crate::{Guarded, ParsedHook, Payload};

impl Payload for Wire<'_> {
    fn session(&self) -> Option<&str> {
        self.session_id.as_deref().filter(|id| !id.is_empty() && !self.is_foreign())
    }

    fn subagent(&self) -> Option<&str> {
        self.agent_id.as_deref()
    }

    fn transcript(&self) -> Option<PathBuf> {
        self.transcript_path.as_deref().map(PathBuf::from)
    }

    fn cwd(&self) -> PathBuf {
        let given = self.cwd.as_deref().and_then(|cwd| std::path::absolute(cwd).ok());
        given.or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }

    fn launch_folder(&self) -> PathBuf {
        paths::path_variable("CLAUDE_PROJECT_DIR").unwrap_or_else(|| self.cwd())
    }

    fn own_command(&self) -> Option<&str> {
        let is_ours = matches!(self.command_name.as_deref(), Some("memlamp" | "memlamp:memlamp"));
        (is_ours && self.event_name() == "UserPromptExpansion").then(|| self.command_args.as_deref().unwrap_or(""))
    }

    fn output(&self, answer: &HookAnswer) -> Option<String> {
        output::output(self.event_name(), answer)
    }

    fn command_output(&self, text: &str) -> String {
        output::command_output(text)
    }

    fn parse(&self, guarded: &Guarded) -> Option<ParsedHook> {
        let (wire, mut trimmer, mut searched) = (self, Trimmer::default(), Vec::new());
        let mut belongs_to = Vec::from_iter(wire.agent_id.clone());
        let mut leaves_running = wire.background_task_ids();
        let mut turn_end = |ending| {
            let answer = trimmer.trim(wire.last_assistant_message.as_deref().unwrap_or_default(), limits::MESSAGE);
            let (model, effort, continued) = (wire.model(), wire.effort(), wire.stop_hook_active());
            EventBody::TurnEnd(TurnEnd { ending, answer, model, effort, continued })
        };
        let body = match self.event_name() {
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
                let typed = prompt::is_typed(prompt);
                if !typed {
                    belongs_to.extend(["<task-id>", "<tool-use-id>"].iter().flat_map(|tag| tagged(prompt, tag)));
                }
                let is_secret = |file: &PathBuf| is_secret_file(&file.to_string_lossy());
                trimmer.dropped_something |= mentioned_files(prompt, &self.cwd()).iter().any(is_secret);
                EventBody::Prompt { text: trimmer.trim_prompt(prompt), typed }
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
                parsed.finish(wire, self.event_name() == "PostToolUseFailure", &mut trimmer)
            }
            _ => return None,
        };
        let (sensitive, wholly_private) = (trimmer.dropped_something, trimmer.left_nothing_of(&body));
        let work = Work { prompt: wire.prompt_id.clone(), belongs_to, leaves_running };
        Some(ParsedHook { body, sensitive, wholly_private, work, searched })
    }
}

/// The files that a prompt names with `@`, which the client reads without a tool call.
pub fn mentioned_files(prompt: &str, cwd: &Path) -> Vec<PathBuf> {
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

/// Private text goes before any cut, since a cut could take away the tag that opens it.
#[derive(Default)]
pub(super) struct Trimmer {
    pub dropped_something: bool,
}

impl Trimmer {
    pub fn trim_prompt(&mut self, prompt: &str) -> String {
        self.trim(&prompt::with_marks(prompt), limits::MESSAGE)
    }

    /// Whether `body` is a prompt that had nothing but private text.
    pub fn left_nothing_of(&self, body: &EventBody) -> bool {
        let is_blank = |text| authorship::parts(text).iter().all(|part| !part.text.contains(char::is_alphanumeric));
        self.dropped_something && matches!(body, EventBody::Prompt { text, .. } if is_blank(text))
    }

    pub fn trim(&mut self, text: &str, kept: usize) -> String {
        let public = private::strip(text);
        self.dropped_something |= public.len() != text.len();
        authorship::shorten(&public, kept + 2 * limits::REDACTION_MARGIN).into_owned()
    }
}
