//! Pausing and resuming. These write the pause file themselves, so they work whatever state the worker is in.

use std::time::Duration;

use memlamp_core::actor::Action;
use memlamp_core::paths::Paths;
use memlamp_core::pause::{Cause, Part, Pause, PauseFile, Policy, Reach, Subject};
use memlamp_core::redact::Redactor;
use memlamp_core::settings::SettingsFile;
use memlamp_core::{clock, text};
use memlamp_ipc::{Client, PauseView, Refresh, Resume};

use crate::Result;

const REASON_LENGTH: usize = 200;

pub struct AddPause {
    pub reach: Reach,
    /// An empty list means everything.
    pub parts: Vec<Part>,
    pub end: Option<clock::Millis>,
    pub reason: Option<String>,
}

/// Returns the new pauses, and any longer ones of the same kind that still stand.
pub fn add(paths: &Paths, request: AddPause) -> Result<Vec<PauseView>> {
    then_tell_worker(paths, write_add(paths, request))
}

/// Returns the pauses that ended.
pub fn resume(paths: &Paths, request: &Resume) -> Result<Vec<PauseView>> {
    then_tell_worker(paths, write_resume(paths, request))
}

/// A click on the lamp.
pub fn switch(paths: &Paths) -> Result<()> {
    then_tell_worker(paths, write_switch(paths))
}

pub fn quit(paths: &Paths) -> Result<()> {
    let quit = Pause { start: Some(clock::now()), ..Pause::because(Cause::Quit, Reach::Everywhere, None) };
    then_tell_worker(paths, Ok(PauseFile::edit(paths, |file| file.add(quit))?))
}

/// Starting the tray or connecting a host ends a Quit, unless it is an agent that does so.
pub fn clear_quit(paths: &Paths) -> Result<()> {
    if PauseFile::load(paths).quit().is_some() {
        memlamp_hosts::current_actor().permit(Action::EndPause)?;
        PauseFile::edit(paths, |file| file.end(|pause| pause.cause == Cause::Quit))?;
    }
    Ok(())
}

/// Waits until the worker has cancelled the runs that the change covers. With no worker there are none.
pub fn then_tell_worker<T>(paths: &Paths, outcome: T) -> T {
    let _ = Client::new(paths).within(Duration::from_secs(1)).call(Refresh {});
    outcome
}

fn write_add(paths: &Paths, request: AddPause) -> Result<Vec<PauseView>> {
    let AddPause { reach, parts, end, reason } = request;
    let redactor = || Redactor::new(&SettingsFile::load(paths).general.patterns.0);
    let reason =
        reason.map(|reason| text::one_line(&redactor().redact(&reason), REASON_LENGTH)).filter(|r| !r.is_empty());
    let parts = if parts.is_empty() { vec![Part::Everything] } else { parts };
    let template = Pause { start: Some(clock::now()), end, ..Pause::because(Cause::User, reach, reason) };
    let pauses: Vec<_> = parts.into_iter().map(|part| Pause { part, ..template.clone() }).collect();
    let written = PauseFile::edit(paths, |file| {
        for pause in &pauses {
            file.add(pause.clone());
        }
        let is_alike = |own: &Pause| pauses.iter().any(|pause| (&own.reach, own.part) == (&pause.reach, pause.part));
        file.active(template.start.unwrap_or_default()).into_iter().rev().filter(is_alike).collect()
    });
    let pauses: Vec<Pause> = written.or_else(|error| PauseFile::pause_without_writing(paths).map_err(|_| error))?;
    Ok(pauses.into_iter().map(Into::into).collect())
}

pub(crate) fn write_resume(paths: &Paths, request: &Resume) -> Result<Vec<PauseView>> {
    let reaches: Option<Vec<Reach>> = request.reach.as_ref().map(|reach| match reach {
        // It may have been paused under another path.
        Reach::Project(root) => PauseFile::load(paths).names_of(root).into_iter().map(Reach::Project).collect(),
        other => vec![other.clone()],
    });
    let is_chosen = |pause: &Pause| {
        reaches.as_ref().is_none_or(|reaches| reaches.contains(&pause.reach))
            && request.only.as_ref().is_none_or(|only| (&only.cause, only.start) == (&pause.cause, pause.start))
            && (request.parts.is_empty() || request.parts.contains(&pause.part))
    };
    let switch = host_switch().filter(is_chosen);
    if let Some(Pause { cause: Cause::ClientSetting(file), .. }) = &switch {
        memlamp_hosts::primary().switch_on(file)?;
    }
    let ended = PauseFile::edit(paths, |file| {
        // It goes on record as ended, for the sake of a turn that it touched between two hooks.
        if let Some(pause) = switch {
            file.add(pause);
        }
        file.end(is_chosen)
    })?;
    Ok(ended.into_iter().map(Into::into).collect())
}

fn host_switch() -> Option<Pause> {
    let host = memlamp_hosts::primary();
    host.switch_pause(&host.config_dir())
}

pub(crate) fn write_switch(paths: &Paths) -> Result<()> {
    let pauses = Policy::load(paths, &SettingsFile::load(paths), host_switch()).decide(&Subject::default()).pauses;
    let (reach, parts) = (Reach::Everywhere, vec![Part::Everything]);
    match pauses.iter().any(Pause::is_total) {
        true => write_resume(paths, &Resume { reach: Some(reach), parts, only: None }).map(drop),
        false => write_add(paths, AddPause { reach, parts, end: None, reason: None }).map(drop),
    }
}
