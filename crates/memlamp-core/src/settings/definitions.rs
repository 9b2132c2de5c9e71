//! Every setting, defined once. The file's template, `memlamp config`, the window's form and the reference follow.

use serde_json::Value;
use strum::{Display, EnumString, VariantNames};

use super::patterns::Patterns;
use super::values::{Folders, Schedule, SettingValue, Url, choice};
use super::{Definition, rules};

macro_rules! settings {
    ($(
        $(#[doc = $doc:literal])+
        $key:literal $($per_project:ident)? => $field:ident: $type:ty = $default:expr $(, $rule:path)?;
    )+) => {
        #[derive(Debug, Clone, PartialEq)]
        pub struct Settings {
            $($(#[doc = $doc])+ pub $field: $type,)+
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default.into(),)+ }
            }
        }

        pub const DEFINITIONS: &[Definition] = &[$(Definition {
            key: $key,
            meaning: concat!($($doc),+),
            kind: <$type>::KIND,
            choices: <$type>::CHOICES,
            per_project: !stringify!($($per_project)?).is_empty(),
            get: |settings| settings.$field.to_json(),
            set: |settings, value: &Value| {
                <$type>::from_json(value)$(.and_then($rule))?.map(|value| settings.$field = value)
            },
        }),+];
    };
}

choice!(Writer { Background, Agent });
choice!(RecordedProjects { All, OptedIn });
choice!(Unattended { Record, RecallOnly });
choice!(DraftSource { Auto, Fork, Log });
choice!(ReadMode { Inject, Block, Off });
choice!(Escalation { Nudge, Block, Off });
choice!(StopMode { Checkpoints, Off });

settings! {
    /// Who writes memories. "background": memlamp judges each turn and drafts them. "agent": no background model
    /// calls; the agent saves through the remember tool.
    "writer" per_project => writer: Writer = Writer::Background;

    /// "all" records every project. "opted_in" records only those in recording.opted_in.
    "recording.projects" => recorded_projects: RecordedProjects = RecordedProjects::All;
    /// The folders that are recorded when recording.projects is "opted_in", with all below them.
    "recording.opted_in" => opted_in: Folders = Folders::default();
    /// The folders that are never recorded, with all below them. Recall goes on there.
    "recording.never" => never_recorded: Folders = Folders::default();
    /// What happens in sessions that nobody attends (claude -p, codex exec, opencode run).
    "recording.unattended" per_project => unattended: Unattended = Unattended::Record;

    /// Regular expressions whose matches are redacted, besides the built-in secrets, such as 'ACME-\d{6}'. In
    /// config.toml, write each in single quotes.
    "privacy.patterns" => patterns: Patterns = Patterns::default();

    /// Days after which a row leaves the log. 0 keeps rows until the size cap. Memories never expire.
    "log.retention_days" => retention_days: u32 = 90u32;
    /// The size at which the oldest rows leave the log, in megabytes. 0 is no cap.
    "log.max_megabytes" => log_megabytes: u32 = 500u32;

    /// The size at which the oldest changes to memory can no longer be undone, in megabytes. 0 is no cap.
    "history.max_megabytes" => history_megabytes: u32 = 100u32;

    /// Write new memories to .memlamp/memories in the repository, for git to carry to the team.
    "memories.default_shared" per_project => default_shared: bool = false;
    /// The name on the memories that you share. Empty means git's user.name.
    "memories.contributor" per_project => contributor: String = "";
    /// One project's personal memory folder, for when the repository's own settings move it outside the repository.
    /// Give a whole path, or one that begins with ~. Empty means wherever Claude Code keeps it.
    "memories.folder" per_project => memory_folder: String = "";

    /// The model that decides whether a turn holds anything worth keeping.
    "judge.model" per_project => judge_model: String = "haiku", rules::model;

    /// The model that writes memories from the log. A fork uses the session's own model.
    "draft.model" per_project => draft_model: String = "sonnet", rules::model;
    /// What the drafter sees. "auto" forks the session when that is private and cheap, "fork" whenever it is private,
    /// and "log" never. After two cache misses in a row, "auto" does not fork for a week.
    "draft.source" => draft_source: DraftSource = DraftSource::Auto;
    /// The largest context that "auto" forks, in tokens.
    "draft.fork_max_tokens" => fork_max_tokens: u32 = 80_000u32;

    /// Once you have run `memlamp learn`, look for what you keep saying each time that 150 new prompts have gathered.
    "learn.automatic" per_project => learn_automatically: bool = true;

    /// Hold every run for your approval.
    "runs.hold_all" per_project => hold_all: bool = false;
    /// Seconds after which a model call counts as hung.
    "runs.timeout_seconds" => timeout_seconds: u32 = 120u32, rules::at_least_one;

    /// An OpenAI-compatible endpoint, such as http://127.0.0.1:11434/v1, to use instead of your coding agent.
    /// Set judge.model and draft.model to its models.
    "provider.url" per_project => provider_url: Url = Url::default();
    /// The name of the environment variable that holds that endpoint's key, in the shell where you start your coding
    /// agent. Never the key itself.
    "provider.key_variable" per_project => provider_key_variable: String = "", rules::variable_name;

    /// Model calls stop for the day at this cost, in US dollars at list prices.
    "budget.daily_usd" => daily_usd: f64 = 5.0;
    /// Model calls stop for the day at this number.
    "budget.daily_calls" => daily_calls: u32 = 500u32;

    /// Give sessions and subagents memories and recent work at their start.
    "injection.enabled" per_project => injection: bool = true;
    /// The room for memories at a session's start, in characters.
    "injection.max_chars" per_project => injection_chars: u32 = 1_200u32;
    /// Include your preferences.
    "injection.preferences" per_project => inject_preferences: bool = true;
    /// Include guidelines.
    "injection.guidelines" per_project => inject_guidelines: bool = true;
    /// Include area context whose priority is always.
    "injection.area_context" per_project => inject_area_context: bool = true;
    /// Include technical memories whose priority is always.
    "injection.technical" per_project => inject_technical: bool = true;
    /// The room for where work left off, in characters. 0 leaves it out.
    "injection.recent_work_chars" per_project => recent_work_chars: u32 = 1_000u32;

    /// Bring back up to three memories that fit a prompt.
    "recall.prompts" per_project => recall_prompts: bool = true;
    /// Bring back the memory or past fix that matches a failed command.
    "recall.errors" per_project => recall_errors: bool = true;
    /// Show one line in the session that says what was recalled.
    "recall.announce" per_project => announce: bool = true;
    /// Seconds without use after which the embedding model, and a project's indexes, are released from memory.
    "recall.model_idle_seconds" => model_idle_seconds: u32 = 900u32;

    /// Stop the agent, once, just before it breaks a rule that has a check.
    "checks.enabled" per_project => checks: bool = true;

    /// When a file with scoped memories is used: "inject" hands them over, and "block" refuses the first read so that
    /// the agent calls recall.
    "hooks.read.mode" per_project => read_mode: ReadMode = ReadMode::Inject;
    /// How many reads "block" refuses in one session. After that, memories are injected.
    "hooks.read.max_blocks" per_project => max_blocks: u32 = 3u32;

    /// With writer = "agent", what a correction brings: a "nudge" to call remember, or a nudge and then a "block" at
    /// the end of the turn if nothing was saved.
    "hooks.correction.escalate" per_project => escalation: Escalation = Escalation::Nudge;

    /// With writer = "agent", whether the agent is asked now and then to save what it learned.
    "hooks.stop.mode" per_project => stop_mode: StopMode = StopMode::Checkpoints;
    /// When those checkpoints come. "3:9, 5:29, 10" is every 3 turns to turn 9, every 5 to turn 29, then every 10.
    "hooks.stop.schedule" per_project => schedule: Schedule = Schedule::default();

    /// Notify when memory was updated.
    "notifications.updated" => notify_updated: bool = true;
    /// Notify when a run is held for your review.
    "notifications.held" => notify_held: bool = true;
    /// Notify when runs start failing.
    "notifications.failing" => notify_failing: bool = true;
    /// Notify when a timed pause ends.
    "notifications.pause_ended" => notify_pause_ended: bool = true;
}

impl Settings {
    /// Who writes memories in a session. With no model of its host's and no endpoint, only its agent can.
    pub fn writer_of(&self, has_no_model: bool) -> Writer {
        if has_no_model && self.provider_url.0.is_empty() { Writer::Agent } else { self.writer }
    }
}
