//! `memlamp worker` and `memlamp worker stop`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use memlamp_core::paths::Paths;
use memlamp_ipc::{Client, ClientError, Stop};
use memlamp_worker::{Exit, Mode};
use serde_json::json;

use crate::here::Here;

const STOP_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct Worker {
    action: Option<Action>,
    /// Started by a hook or a command, which waits for whichever worker comes to serve
    #[arg(long, hide = true)]
    on_demand: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Stop the worker, and the tray if it is in one. The next hook starts a worker again
    Stop,
}

pub fn run(here: &Here, arguments: &Worker) -> Result<String> {
    if let Some(Action::Stop) = arguments.action {
        let stopped = stop(&here.paths)?;
        let message = if stopped { "Stopped the worker." } else { "The worker is not running." };
        return here.show(&json!({"stopped": stopped}), |_| message.to_owned());
    }
    Ok(match memlamp_worker::run(&here.paths, Mode::Headless)? {
        _ if arguments.on_demand => "",
        Exit::Stopped => "",
        Exit::Superseded => "A tray or a newer memlamp has taken over.",
        Exit::AlreadyRunning => "A worker is already running.",
    }
    .to_owned())
}

/// Returns when the worker has gone, and says whether there was one.
pub fn stop(paths: &Paths) -> Result<bool> {
    let start = Instant::now();
    let was_running = memlamp_worker::is_running(paths);
    // A worker that is still starting does not hear the first request.
    while memlamp_worker::is_running(paths) {
        match Client::new(paths).within(STOP_TIMEOUT).call(Stop { for_tray: false }) {
            Err(error @ ClientError::TimedOut) => bail!(error),
            _ if start.elapsed() > STOP_TIMEOUT => bail!("the worker was asked to stop, and has not"),
            _ => std::thread::sleep(Duration::from_millis(10)),
        }
    }
    Ok(was_running)
}
