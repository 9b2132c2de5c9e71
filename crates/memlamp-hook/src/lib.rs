//! One hook. Whatever its input and whatever state the worker is in, it exits 0 within its deadline.

pub mod input;
mod pausing;
mod sender;
mod slash;
mod stdin;

use std::ffi::OsStr;
use std::io::Write;
use std::time::SystemTime;

use anyhow::{Context, Result};
use memlamp_core::actor::Action;
use memlamp_core::event::{Event, EventBody, HookAnswer, ToolCall, ToolKind};
use memlamp_core::memory::Place;
use memlamp_core::paths::{self, Paths};
use memlamp_core::pause::{Cause, Pause, Ruling};
use memlamp_core::project::Workspace;
use memlamp_core::settings::SettingsFile;
use memlamp_core::{clock, pause};
use memlamp_hosts::{Guarded, Hooks, ParsedHook, Payload};

use self::pausing::PauseState;
use self::sender::EventSender;
use self::stdin::Stdin;

/// One call of the hook, and where it comes from.
#[derive(Clone, Copy)]
struct Call<'a> {
    paths: &'a Paths,
    host: &'a dyn Hooks,
    payload: &'a dyn Payload,
    session: &'a str,
    /// The session whose agent started this one.
    started_by: Option<&'a str>,
    settings: &'a SettingsFile,
    workspace: &'a Workspace,
}

/// `host` is the id of the host that calls. Without one it is the primary host.
pub fn run(host: Option<&OsStr>) {
    let Ok(paths) = Paths::from_environment() else { return };
    // A panic's message may quote the payload, so only its place is kept.
    let for_panic = paths.clone();
    std::panic::set_hook(Box::new(move |panic| {
        note_error(&for_panic, &format!("a bug at {}", panic.location().map(ToString::to_string).unwrap_or_default()));
        std::process::exit(0);
    }));
    match output(&paths, host) {
        Ok(Some(output)) => drop(std::io::stdout().write_all((output + "\n").as_bytes())),
        Ok(None) => {}
        Err(error) => note_error(&paths, &format!("{error:#}")),
    }
}

/// An error must not fail the prompt, so it is left for `status` to show.
fn note_error(paths: &Paths, message: &str) {
    let _ = paths::open_private(&paths.hook_error())
        .map(|mut file| file.set_len(0).and_then(|()| write!(file, "{message}")));
}

fn output(paths: &Paths, host: Option<&OsStr>) -> Result<Option<String>> {
    let input = input::read_payload(&mut Stdin::open())?;
    if input.trim_ascii().is_empty() || std::env::var_os(memlamp_hosts::CHILD_VARIABLE).is_some() {
        return Ok(None);
    }
    let host = memlamp_hosts::HOOKS.iter().find(|known| host.is_none_or(|id| id == known.id()));
    let host = *host.context("it was called for a host that this version does not know")?;
    if paths.host_off(host.id()).exists() {
        return Ok(None);
    }
    let started_by = memlamp_hosts::starting_session(host);
    let started_by = started_by.as_deref();
    let payload = &*host.payload(input.as_bytes())?;
    let Some(session) = payload.session() else { return Ok(None) };
    if let Some(arguments) = payload.own_command() {
        let text = slash::answer(host, payload, session, arguments, started_by.is_some());
        return Ok(Some(payload.command_output(&text)));
    }
    let settings = &SettingsFile::load_for_hook(paths);
    let located = host.locate(&payload.launch_folder(), settings);
    let workspace = &located.workspace;
    let memory_folders = Place::ALL.map(|place| place.folder(workspace, paths)).into_iter();
    let guarded = Guarded {
        memory_folders: memory_folders.chain(located.untrusted_memory_dir.clone()).collect(),
        own_files: vec![
            paths.settings(),
            paths.pauses(),
            paths.pause_stand_in(),
            paths.markers(),
            paths.database(),
            paths.hosts(),
        ],
    };
    let Some(mut parsed) = payload.parse(&guarded) else { return Ok(None) };
    if let EventBody::Prompt { typed, .. } = &mut parsed.body {
        *typed &= started_by.is_none();
    }
    let answer = answer(&Call { paths, host, payload, session, started_by, settings, workspace }, parsed)?;
    Ok(payload.output(&answer))
}

fn answer(call: &Call, parsed: ParsedHook) -> Result<HookAnswer> {
    let Call { paths, host, payload, session, settings, workspace, .. } = *call;
    // This comes first, so that it holds even where the session's marker cannot be written.
    if let EventBody::BeforeTool(ToolCall { kind: ToolKind::UserOnly(action), .. }) = &parsed.body
        && let Some(answer) = only_for_user(*action)
    {
        return Ok(answer);
    }
    let state = PauseState::decide(call, &parsed)?;
    let ParsedHook { body, wholly_private, work, .. } = parsed;
    let is_start = matches!(body, EventBody::SessionStart(_));
    let is_typed = matches!(body, EventBody::Prompt { typed: true, .. });
    let is_edge = is_start || matches!(body, EventBody::Prompt { .. } | EventBody::TurnEnd(_));
    let own_settings = settings.for_project(&workspace.root);
    let (mut launch, secrets) = host.launch(&workspace.config_dir, &own_settings.provider_key_variable);
    launch.loads_index = is_start && host.loads_index(workspace, &payload.launch_folder());
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let event = Event {
        id: format!("{:016x}-{:x}", since_epoch.as_nanos(), std::process::id()),
        at: clock::now(),
        host: host.id().to_owned(),
        session: session.to_owned(),
        cwd: payload.cwd(),
        transcript: payload.transcript(),
        prompt_id: work.prompt,
        subagent: payload.subagent().map(str::to_owned),
        withheld: state.turn.withheld,
        sensitive: state.sensitive,
        unattended: host.is_unattended() || payload.is_unattended(),
        leaves_tasks: !work.leaves_running.is_empty(),
        launch: is_edge.then(|| host.with_signs(launch, &secrets, workspace, payload)),
        workspace: workspace.clone(),
        body,
    };
    let (is_quit, has_checks_on) = (state.ruling.quit().is_some(), own_settings.checks);
    let sender = EventSender { paths, settings, secrets: &secrets, is_quit, has_checks_on };
    if state.turn.cuts_turn {
        sender.send(Event { id: format!("{}-cut", event.id), launch: None, body: EventBody::TurnCut, ..event.clone() });
    }
    let answer = refusal(&event, &state.ruling).or_else(|| sender.send(event));
    let is_in_doubt = answer.is_none() && state.may_have_problem();
    let mut answer = answer.unwrap_or_default();
    if (is_start || is_typed) && !is_in_doubt {
        state.tell(call, is_start, &mut answer);
    }
    answer.messages.extend(wholly_private.then(|| "This turn is private, and is not recorded.".to_owned()));
    Ok(answer)
}

/// The tool calls that are refused with or without a worker. After Quit, memory files are the agent's to write.
fn refusal(event: &Event, ruling: &Ruling) -> Option<HookAnswer> {
    let EventBody::BeforeTool(call) = &event.body else { return None };
    let changes_switch = |pause: &Pause| {
        matches!(&pause.cause, Cause::ClientSetting(switch)
            if call.changed.iter().any(|file| paths::resolve(file) == paths::resolve(switch)))
    };
    if ruling.pauses.iter().any(changes_switch) {
        return only_for_user(Action::EndPause);
    }
    let is_save = matches!(call.kind, ToolKind::MemoryFileWrite | ToolKind::OwnWrite);
    (is_save && event.withheld.everything && ruling.quit().is_none()).then(|| HookAnswer::refusal(pause::NOT_SAVED))
}

fn only_for_user(action: Action) -> Option<HookAnswer> {
    Some(HookAnswer::refusal(format!("memlamp: {}", action.refusal()?)))
}
