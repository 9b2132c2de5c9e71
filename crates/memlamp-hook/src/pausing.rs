//! The hook decides, once, what a pause keeps from the log. It needs only files for that, never the worker.

use anyhow::Result;
use memlamp_core::event::{EventBody, HookAnswer, StartSource, Warning};
use memlamp_core::paths::Paths;
use memlamp_core::pause::{
    Marker, MarkerFile, Pause, PauseFile, Policy, Reach, Ruling, SessionEnvironment, Subject, TurnDecision, TurnPhase,
};
use memlamp_core::{clock, text};
use memlamp_hosts::ParsedHook;

use crate::Call;

/// Begins the digest of a state that is no pause.
const PROBLEM_MARK: &str = "problem ";

/// How one event stands with the pauses.
pub struct PauseState {
    pub turn: TurnDecision,
    pub ruling: Ruling,
    /// The host's transcript holds something that the log does not.
    pub sensitive: bool,
    /// A digest of what the session was last told.
    told: String,
}

impl PauseState {
    pub fn decide(call: &Call, parsed: &ParsedHook) -> Result<Self> {
        let Call { paths, host, settings, workspace, session, .. } = *call;
        if let (EventBody::SessionStart(StartSource::Clear | StartSource::Fork), Some(process)) =
            (&parsed.body, host.process())
        {
            carry_over_session_pauses(paths, session, process, &Marker::project_digest(&workspace.root))?;
        }
        let policy = Policy::load(paths, settings, host.switch_pause(&workspace.config_dir));
        let mut subject = Subject::new(workspace, Some(session));
        if policy.depends_on_paths() {
            add_paths(&mut subject, call, parsed);
        }

        let is_private =
            parsed.wholly_private || call.started_by.is_some_and(|other| is_call_withheld(call, &policy, other));
        let mut file = MarkerFile::open(paths, session)?;
        let marker = &mut file.marker;
        let before = marker.clone();
        marker.note_environment(SessionEnvironment::current(host.is_unattended() || call.payload.is_unattended()));
        let ruling = policy.decide(&Subject { environment: marker.environment(), ..subject });
        let phase = match &parsed.body {
            EventBody::Prompt { typed: true, .. } => TurnPhase::TurnStart,
            EventBody::Prompt { typed: false, .. } => TurnPhase::Continuation,
            EventBody::TurnEnd(_) => TurnPhase::TurnEnd,
            EventBody::SessionStart(_) | EventBody::SessionEnd | EventBody::Compaction => TurnPhase::SessionEdge,
            _ => TurnPhase::InTurn,
        };
        let turn = marker.decide(phase, &ruling, is_private, &parsed.work);
        marker.sensitive |= parsed.sensitive;
        marker.ended = parsed.body == EventBody::SessionEnd;
        marker.host_process = host.process();
        if marker.project.is_empty() {
            marker.project = Marker::project_digest(&workspace.root);
        }
        let state = Self { turn, ruling, sensitive: marker.sensitive, told: marker.told.clone() };
        // The file's time tells which session was prompted last.
        if *marker != before || phase == TurnPhase::TurnStart {
            file.save()?;
        }
        Ok(state)
    }

    /// Whether the session was last told of a problem, which only the worker can say is over, and no pause hides it.
    pub fn may_have_problem(&self) -> bool {
        self.told.starts_with(PROBLEM_MARK) && self.ruling.widest().is_none()
    }

    /// A session hears of any state but green at its start, and of a change at its next prompt. Only the user is told
    /// what to do about it.
    pub fn tell(&self, call: &Call, is_start: bool, answer: &mut HookAnswer) {
        let pause = self.ruling.widest().map(|pause| Warning { message: pause.describe(), remedy: pause.remedy() });
        let mark = if pause.is_some() { "" } else { PROBLEM_MARK };
        let state = pause.or(answer.problem.take());
        let digest = state.as_ref().map(|state| [mark, &text::digest(&state.message)].concat()).unwrap_or_default();
        let has_changed = digest != self.told;
        let green = || Warning { message: "Recording again".to_owned(), remedy: String::new() };
        let news = if is_start { state } else { has_changed.then(|| state.unwrap_or_else(green)) };
        if let Some(Warning { message, remedy }) = news {
            let message = message.trim_end_matches('.');
            answer.context.insert(0, format!("memlamp: {message}."));
            answer.messages.insert(0, format!("{message}. {remedy}").trim_end().to_owned());
        }
        if has_changed && let Ok(mut file) = MarkerFile::open(call.paths, call.session) {
            file.marker.told = digest;
            let _ = file.save();
        }
    }
}

/// Whether the tool calls of `session` are withheld. A session that its agent started is one of them.
fn is_call_withheld(call: &Call, policy: &Policy, session: &str) -> bool {
    let marker = Marker::read(&call.paths.marker(session)).unwrap_or_default();
    let subject = Subject { session: Some(session), environment: marker.environment(), ..Subject::default() };
    marker.withheld_from_turn(&policy.decide(&subject)).observations
}

/// A session in one project can step into a paused one, read its files, or search a folder above it.
fn add_paths<'a>(subject: &mut Subject<'a>, call: &Call, parsed: &'a ParsedHook) {
    let cwd = call.payload.cwd();
    subject.touched = match &parsed.body {
        EventBody::BeforeTool(tool) | EventBody::AfterTool { call: tool, .. } => {
            [&tool.read[..], &tool.changed].concat()
        }
        EventBody::Prompt { text, .. } => call.host.mentioned_files(text, &cwd),
        _ => Vec::new(),
    };
    subject.touched.push(cwd);
    subject.searched.clone_from(&parsed.searched);
    if let EventBody::AfterTool { output, .. } = &parsed.body {
        subject.output = output;
    }
}

/// `/clear` gives the session a new id. To the user it is still the terminal that they paused. One process may
/// serve several terminals, so the project must be the same too.
fn carry_over_session_pauses(paths: &Paths, session: &str, process: u32, project: &str) -> Result<()> {
    let mut carried = Vec::new();
    for pause in PauseFile::load(paths).active(clock::now()) {
        if let Reach::Session(old) = &pause.reach
            && Marker::read(&paths.marker(old)).is_some_and(|marker| {
                marker.host_process == Some(process) && marker.project == project && marker.session != session
            })
        {
            carried.push((old.clone(), Pause { reach: Reach::Session(session.to_owned()), ..pause }));
        }
    }
    for (old, pause) in carried {
        PauseFile::edit(paths, |file| file.add(pause))?;
        // The pause is carried over once. A later `/clear` must not bring it back after the user has resumed.
        let mut old = MarkerFile::open(paths, &old)?;
        old.marker.host_process = None;
        old.save()?;
    }
    Ok(())
}
