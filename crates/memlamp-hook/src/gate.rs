//! The hook decides, once, what a pause keeps from the log. It needs only files for that, never the worker.

use std::path::PathBuf;

use anyhow::Result;
use memlamp_core::event::{EventBody, HookAnswer, StartSource, Withheld};
use memlamp_core::paths::{self, Paths};
use memlamp_core::pause::{self, Cause, Marker, MarkerFile, Moment, Part, Pause, PauseFile, Reach, Subject};
use memlamp_core::project::{Checkout, Workspace};
use memlamp_core::settings::{RecordedProjects, SettingsFile, Unattended};
use memlamp_core::{clock, text};
use memlamp_hosts::claude_code::hook::{self, Happening, Payload};
use memlamp_hosts::claude_code::launch;
use memlamp_hosts::claude_code::pauses::in_force;

pub struct Gate {
    pub withheld: Withheld,
    /// This is the first event of a recorded turn that a pause hides.
    pub cuts_turn: bool,
    pub sensitive: bool,
    /// The pauses that cover the session now.
    pauses: Vec<Pause>,
    told: String,
}

impl Gate {
    pub fn decide(
        paths: &Paths,
        settings: &SettingsFile,
        workspace: &Workspace,
        payload: &Payload,
        happening: &Happening,
    ) -> Result<Self> {
        let session = payload.session().unwrap_or_default();
        if matches!(happening.body, EventBody::SessionStart(StartSource::Clear | StartSource::Fork)) {
            carry_over_session_pauses(paths, session)?;
        }
        let file = PauseFile::load(paths);
        let mut pauses = in_force(&file, settings, &workspace.config_dir, Some(&workspace.root));
        let mut folders = workspace.folders();
        if file.has_project_pauses() || settings.general.recorded_projects == RecordedProjects::OptedIn {
            for path in touched_paths(payload, &happening.body) {
                let checkout = Checkout::containing(&path);
                if checkout.is_repository() && !folders.contains(&checkout.root) {
                    pauses.extend(settings.pauses(Some(&checkout.root)));
                }
                folders.extend([path, checkout.root]);
            }
        }
        let subject = Subject { session: Some(session), paths: &folders };

        let mut marker_file = MarkerFile::open(paths, session)?;
        let marker = &mut marker_file.marker;
        let before = marker.clone();
        marker.never_recorded |= pause::is_set_in_environment();
        pauses.extend(marker.never_recorded.then(|| Pause::by_environment(session)));
        if !launch::is_attended() && settings.for_project(&workspace.root).unattended == Unattended::RecallOnly {
            let (cause, reason) = (Cause::Setting("recording.unattended".to_owned()), "nobody attends it".to_owned());
            pauses.push(Pause::because(cause, Reach::Session(session.to_owned()), Some(reason)));
        }
        pauses.retain(|pause| pause.reach.covers(subject));
        let now = if happening.wholly_private { Withheld::EVERYTHING } else { pause::withheld(&pauses, subject) };
        let moment = match &happening.body {
            EventBody::Prompt { typed: true, .. } => Moment::TurnStart,
            EventBody::Prompt { typed: false, .. } => Moment::Continuation,
            EventBody::TurnEnd(_) => Moment::TurnEnd,
            EventBody::SessionStart(_) | EventBody::SessionEnd | EventBody::Compaction => Moment::SessionEdge,
            _ => Moment::InTurn,
        };
        let (withheld, cuts_turn) =
            marker.decide(moment, now, (&file, subject), (&happening.belongs_to, &happening.leaves_running));
        marker.sensitive |= happening.sensitive;
        marker.ended = happening.body == EventBody::SessionEnd;
        marker.client = launch::client_pid();
        if marker.project.is_empty() {
            marker.project = Marker::project_digest(&workspace.root);
        }
        let gate = Self { withheld, cuts_turn, sensitive: marker.sensitive, pauses, told: marker.told.clone() };
        // The file's time tells which session was prompted last.
        if *marker != before || moment == Moment::TurnStart {
            marker_file.save()?;
        }
        Ok(gate)
    }

    pub fn is_quit(&self) -> bool {
        self.pauses.iter().any(|pause| pause.cause == Cause::Quit)
    }

    /// A session hears of any state but green at its start, and of a change at its next prompt.
    pub fn tell_state(&self, paths: &Paths, session: &str, is_start: bool, answer: &mut HookAnswer) {
        let widest =
            self.pauses.iter().min_by_key(|pause| (pause.cause != Cause::Quit, pause.part != Part::Everything));
        let state = widest.map(|pause| format!("{}. {}", pause.describe(), pause.remedy())).or(answer.problem.take());
        let digest = state.as_ref().map(text::digest).unwrap_or_default();
        let has_changed = digest != self.told;
        let news =
            if is_start { state } else { has_changed.then(|| state.unwrap_or_else(|| "Recording again.".to_owned())) };
        if let Some(line) = news {
            answer.context.insert(0, format!("memlamp: {line}"));
            answer.messages.insert(0, line);
        }
        if has_changed && let Ok(mut file) = MarkerFile::open(paths, session) {
            file.marker.told = digest;
            let _ = file.save();
        }
    }
}

/// `Some(true)` at a session's start, and `Some(false)` at a prompt.
pub fn tells_state(body: &EventBody) -> Option<bool> {
    match body {
        EventBody::SessionStart(_) => Some(true),
        EventBody::Prompt { typed: true, .. } => Some(false),
        _ => None,
    }
}

/// A session in one project can step into a paused one, or read its files.
fn touched_paths(payload: &Payload, body: &EventBody) -> Vec<PathBuf> {
    let files = match body {
        EventBody::BeforeTool(call) | EventBody::AfterTool { call, .. } => [&call.read[..], &call.changed].concat(),
        EventBody::Prompt { text, .. } => hook::mentioned_files(text, &payload.cwd()),
        _ => Vec::new(),
    };
    files.into_iter().chain([payload.cwd()]).map(|path| paths::resolve(&path)).collect()
}

/// `/clear` gives the session a new id. To the user it is still the terminal that they paused.
fn carry_over_session_pauses(paths: &Paths, session: &str) -> Result<()> {
    let Some(client) = launch::client_pid() else { return Ok(()) };
    let mut carried = Vec::new();
    for pause in PauseFile::load(paths).active(clock::now()) {
        if let Reach::Session(old) = &pause.reach
            && Marker::read(&paths.marker(old))
                .is_some_and(|marker| marker.client == Some(client) && marker.session != session)
        {
            carried.push((old.clone(), Pause { reach: Reach::Session(session.to_owned()), ..pause }));
        }
    }
    for (old, pause) in carried {
        PauseFile::edit(paths, |file| file.add(pause))?;
        // Or a later `/clear` would bring the old session's pause back after the user has resumed.
        let mut old = MarkerFile::open(paths, &old)?;
        old.marker.client = None;
        old.save()?;
    }
    Ok(())
}
