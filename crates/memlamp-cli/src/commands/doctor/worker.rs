//! The worker, its database, and a hook's way to it and back.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use memlamp_core::pause::PauseFile;
use memlamp_core::program::output_of;
use memlamp_core::text;
use memlamp_hosts::Host;
use memlamp_ipc::{CheckDatabase, Client, ClientError, GetStatus, spool};
use memlamp_worker::setup;

use super::Check;
use crate::here::Here;

const TIMEOUT: Duration = Duration::from_secs(12);
const RESTART: &str = "If you use the lamp, start memlamp-tray again afterwards.";
/// A busy machine can make one hook miss its deadline.
const HOOK_TRIES: u32 = 10;

pub(super) fn checks(here: &Here) -> Result<Vec<Check>> {
    const NAME: &str = "worker";
    if PauseFile::load(&here.paths).quit().is_some() {
        let finding = "memlamp was quit, so the worker, the database and hooks were not tried";
        return Ok(vec![Check::warning(NAME, finding, "Start memlamp-tray, or run `memlamp resume`.")]);
    }
    let client = Client::starting(&here.paths);
    let pid = match client.clone().within(TIMEOUT).call(GetStatus::default()) {
        Ok(status) => status.worker_pid.unwrap_or_default(),
        Err(ClientError::TimedOut) => {
            let remedy = "End the `memlamp worker` or memlamp-tray process. The next hook starts another.";
            return Ok(vec![Check::failed(NAME, "the worker does not answer", remedy)]);
        }
        Err(error) => {
            let remedy = format!("Remove that cause. {} may say more.", here.paths.diagnostics().display());
            return Ok(vec![Check::failed(NAME, error.to_string(), remedy)]);
        }
    };
    let file = here.paths.database().display().to_string();
    let database = match client.call(CheckDatabase {}) {
        Ok(()) => Check::ok("database", file),
        Err(error) => {
            let remedy = format!("Run `memlamp worker stop` and move {file} away; memories are not in it. {RESTART}");
            Check::failed("database", error.to_string(), remedy)
        }
    };
    Ok(vec![Check::ok(NAME, format!("process {pid}")), database].into_iter().chain(hook(here)?).collect())
}

/// All hosts run the same program, so one of them is tried.
fn hook(here: &Here) -> Result<Option<Check>> {
    const NAME: &str = "hook";
    let hosts = || memlamp_hosts::ALL.iter().copied().filter(|host| !setup::is_off(&here.paths, *host));
    let Some(host) = hosts().find(|host| setup::is_connected(&here.paths, *host)).or(hosts().next()) else {
        return Ok(None);
    };
    let last_error = || std::fs::read(here.paths.hook_error()).ok().map(|e| text::one_line(&text::decode(&e), 300));
    let session = format!("memlamp-doctor-{}", std::process::id());
    let outcome = (1..HOOK_TRIES)
        .fold(round_trip(here, host, &session), |last, _| last.or_else(|_| round_trip(here, host, &session)));
    let _ = std::fs::remove_file(here.paths.marker(&session));
    Ok(Some(match (outcome, last_error()) {
        (Ok(time), None) => Check::ok(NAME, format!("answered in {} ms", time.as_millis().max(1))),
        (Ok(_), Some(error)) => {
            std::fs::remove_file(here.paths.hook_error())?;
            let finding = format!("hooks work now, but an earlier one failed: {error}");
            Check::warning(NAME, finding, "The warning is cleared. If it comes back, remove the cause that it names.")
        }
        (Err(error), noted) => {
            let remedy = format!("Run `memlamp worker stop`, then `memlamp init --force`. {RESTART}");
            Check::failed(NAME, noted.unwrap_or_else(|| error.to_string()), remedy)
        }
    }))
}

/// Runs the program that the host would run.
fn round_trip(here: &Here, host: &dyn Host, session: &str) -> Result<Duration> {
    let installed = host.hook_program(&host.config_dir());
    let mut command = Command::new(installed.map_or_else(setup::program, Ok)?);
    command.args(["hook", host.id()]).env_remove(memlamp_hosts::CHILD_VARIABLE);
    // The worker has just answered, so there is no reason to pass it by.
    spool::mark_worker_back(&here.paths);
    let start = Instant::now();
    if !output_of(command, &host.probe(session, &here.cwd))?.contains("\"allow\"") {
        bail!("a hook got no answer from the worker within its deadline");
    }
    Ok(start.elapsed())
}
