//! One hook. Whatever its input and whatever state the worker is in, it exits 0 within its deadline.

mod deliver;
mod gate;
pub mod input;
mod slash;
mod stdin;

use std::io::Write;
use std::time::SystemTime;

use anyhow::Result;
use memlamp_core::event::{Decision, Event, EventBody, HookAnswer, ToolKind};
use memlamp_core::memory::Place;
use memlamp_core::paths::{self, Paths};
use memlamp_core::settings::SettingsFile;
use memlamp_core::{clock, pause};
use memlamp_hosts::claude_code::hook::{self, Happening, Payload};
use memlamp_hosts::claude_code::{as_model, folders, launch};

use self::deliver::Courier;
use self::gate::Gate;
use self::stdin::Stdin;

pub fn run() {
    let Ok(paths) = Paths::from_environment() else { return };
    // A panic's message may quote the payload, so only its place is kept.
    let for_panic = paths.clone();
    std::panic::set_hook(Box::new(move |panic| {
        note_error(&for_panic, &format!("a bug at {}", panic.location().map(ToString::to_string).unwrap_or_default()));
        std::process::exit(0);
    }));
    match answer(&paths) {
        Ok(output) => {
            output.into_iter().for_each(|output| drop(std::io::stdout().write_all((output + "\n").as_bytes())))
        }
        Err(error) => note_error(&paths, &format!("{error:#}")),
    }
}

/// An error must not fail the prompt, so it is left for `status` to show.
fn note_error(paths: &Paths, message: &str) {
    let _ = paths::open_private(&paths.hook_error())
        .map(|mut file| file.set_len(0).and_then(|()| write!(file, "{message}")));
}

fn answer(paths: &Paths) -> Result<Option<String>> {
    let input = input::read_payload(&mut Stdin::open())?;
    if input.trim_ascii().is_empty() || std::env::var_os(as_model::CHILD_VARIABLE).is_some() {
        return Ok(None);
    }
    let payload = Payload::parse(input.as_bytes())?;
    let Some(session) = payload.session() else { return Ok(None) };
    if let Some(arguments) = payload.own_command() {
        return Ok(Some(hook::command_output(&slash::answer(&payload, session, arguments))));
    }
    let settings = SettingsFile::load_for_hook(paths);
    let located = folders::locate(&payload.launch_folder(), &settings);
    let workspace = located.workspace;
    let own_folders = Place::ALL.map(|place| place.folder(&workspace, paths));
    let memory_folders = own_folders.iter().chain(&located.untrusted_memory_dir);
    let Some(happening) = payload.happening(&memory_folders.map(AsRef::as_ref).collect::<Vec<_>>()) else {
        return Ok(None);
    };

    let gate = Gate::decide(paths, &settings, &workspace, &payload, &happening)?;
    let Happening { body, wholly_private, .. } = happening;
    let is_edge = matches!(body, EventBody::SessionStart(_) | EventBody::Prompt { .. } | EventBody::TurnEnd(_));
    let key_variable = || settings.for_project(&workspace.root).provider_key_variable;
    let (launch, secrets) = launch::from_environment(&workspace.config_dir, &key_variable());
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let event = Event {
        id: format!("{:016x}-{:x}", since_epoch.as_nanos(), std::process::id()),
        at: clock::now(),
        session: session.to_owned(),
        cwd: payload.cwd(),
        transcript: payload.transcript(),
        prompt_id: payload.prompt_id().map(str::to_owned),
        agent: payload.agent().map(str::to_owned),
        withheld: gate.withheld,
        sensitive: gate.sensitive,
        launch: is_edge.then_some(launch),
        workspace,
        body,
    };
    let courier = Courier { paths, settings: &settings, secrets: &secrets, is_quit: gate.is_quit() };
    if gate.cuts_turn {
        let cut = Event { id: format!("{}-cut", event.id), launch: None, body: EventBody::TurnCut, ..event.clone() };
        courier.deliver(cut);
    }
    let writes_memory = matches!(&event.body, EventBody::BeforeTool(call) if matches!(call.kind, ToolKind::MemoryFileWrite | ToolKind::OwnWrite));
    let tells_state = gate::tells_state(&event.body);
    let mut answer = if writes_memory && gate.withheld.everything && !gate.is_quit() {
        HookAnswer { decision: Some(Decision::Refuse(pause::NOT_SAVED.to_owned())), ..HookAnswer::default() }
    } else {
        courier.deliver(event)
    };
    if let Some(is_start) = tells_state {
        gate.tell_state(paths, session, is_start, &mut answer);
    }
    answer.messages.extend(wholly_private.then(|| "This turn is private, and is not recorded.".to_owned()));
    Ok(hook::output(payload.event_name(), &answer))
}
