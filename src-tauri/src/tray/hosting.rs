//! Runs the worker inside this process, and ends the process when the worker is told to stop.

use std::fs::File;
use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use memlamp_core::paths::Paths;
use memlamp_ipc::{Client, GetStatus, Notice, Notices};
use memlamp_worker::{Exit, Mode};

use super::Event;
use crate::notices;

const POLL: Duration = Duration::from_millis(20);
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

/// The right to be the lamp, or `None` if another process has it.
pub fn claim(paths: &Paths) -> Result<Option<File>> {
    let (client, start) = (Client::new(paths).within(EXIT_TIMEOUT), Instant::now());
    loop {
        let lock = crate::lock::take(paths, "tray.lock")?;
        // A tray whose worker has just been stopped, as by an installer, holds the lock for a moment longer.
        if lock.is_some() || client.call(GetStatus::default()).is_ok() || start.elapsed() > EXIT_TIMEOUT {
            return Ok(lock);
        }
        thread::sleep(POLL);
    }
}

/// Returns once the worker answers, so that no lamp is ever lit without one.
pub fn start(paths: &Paths, events: Sender<Event>) -> Result<()> {
    let (paths, worker_paths) = (paths.clone(), paths.clone());
    let worker = thread::Builder::new().name("worker".to_owned()).spawn(move || {
        let exit = memlamp_worker::run(&worker_paths, Mode::Tray)?;
        match exit {
            Exit::Stopped => std::process::exit(0),
            // A newer program has asked for the place. The lamp stays, as a client of its worker.
            Exit::Superseded | Exit::AlreadyRunning => Client::starting(&worker_paths).call(GetStatus::default())?,
        };
        Ok(())
    })?;
    let (first, worker) = match own_notices(&paths, &worker) {
        Some(first) => (first, Some(worker)),
        None => (joined(worker).and_then(|()| Ok(Client::new(&paths).watch(notices::request())?))?, None),
    };
    thread::spawn(move || {
        notices::follow(&paths, first, |notice: Notice| drop(events.send(Event::Notice(notice))));
        if let Err(error) = worker.map_or(Ok(()), joined) {
            eprintln!("memlamp-tray: {error:#}");
            std::process::exit(1);
        }
        std::process::exit(0);
    });
    Ok(())
}

/// Waits while a headless worker hands over. `None` if ours ended instead.
fn own_notices(paths: &Paths, worker: &JoinHandle<Result<()>>) -> Option<Notices> {
    let client = Client::new(paths).within(EXIT_TIMEOUT);
    while !worker.is_finished() {
        let is_ours =
            client.call(GetStatus::default()).is_ok_and(|status| status.worker_pid == Some(std::process::id()));
        if is_ours && let Ok(notices) = client.watch(notices::request()) {
            return Some(notices);
        }
        thread::sleep(POLL);
    }
    None
}

fn joined(worker: JoinHandle<Result<()>>) -> Result<()> {
    worker.join().map_err(|_| anyhow!("the worker crashed"))?
}
