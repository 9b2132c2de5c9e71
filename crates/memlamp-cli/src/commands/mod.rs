//! What a person types. Each command returns what to print.

pub mod checks;
pub mod config;
pub mod doctor;
pub mod export;
pub mod hosts;
pub mod inbox;
pub mod init;
pub mod log;
pub mod manual;
pub mod memories;
pub mod open;
pub mod pause;
pub mod purge;
pub mod recalled;
pub mod relink;
pub mod runs;
pub mod status;
pub mod suggest;
pub mod uninstall;
#[cfg(windows)]
pub mod user_path;
pub mod worker;

use anyhow::Result;
use memlamp_ipc::{Approve, Reject, Retry};

use crate::arguments::Command;
use crate::here::Here;

pub fn run(here: &Here, command: Command) -> Result<String> {
    match command {
        Command::Init(arguments) => init::run(here, &arguments),
        Command::Status => status::run(here),
        Command::Pause(arguments) => pause::pause(here, arguments),
        Command::Resume(arguments) => pause::resume(here, &arguments),
        Command::NeverRecord(arguments) => pause::never_record(here, &arguments),
        Command::Open => open::run(),
        Command::Remember(arguments) => memories::remember(here, arguments),
        Command::Update(arguments) => memories::update(here, arguments),
        Command::Forget(arguments) => memories::forget(here, &arguments),
        Command::Share(arguments) => memories::share(here, &arguments),
        Command::Show(arguments) => memories::show(here, &arguments),
        Command::List(arguments) => memories::list(here, &arguments),
        Command::Recall(arguments) => memories::recall(here, &arguments),
        Command::Search(arguments) => memories::search(here, &arguments),
        Command::Checks(arguments) => checks::run(here, arguments),
        Command::Recalled(arguments) => recalled::run(here, arguments),
        Command::Learn(arguments) => suggest::learn(here, &arguments),
        Command::Tidy(arguments) => suggest::tidy(here, &arguments),
        Command::Inbox(arguments) => inbox::list(here, &arguments),
        Command::Accept(arguments) => inbox::accept(here, &arguments),
        Command::Dismiss(arguments) => inbox::dismiss(here, &arguments),
        Command::Log(arguments) => log::run(here, arguments),
        Command::Runs(arguments) => runs::list(here, arguments),
        Command::Undo(arguments) => runs::undo(here, &arguments),
        Command::Approve(run) => runs::act(here, Approve { id: run.id }, "Wrote"),
        Command::Reject(run) => runs::act(here, Reject { id: run.id }, "Rejected"),
        Command::Retry(run) => runs::act(here, Retry { id: run.id }, "Queued"),
        Command::Purge(arguments) => purge::run(here, &arguments),
        Command::Import(arguments) => crate::import::run(here, &arguments),
        Command::Export(arguments) => export::run(here, &arguments),
        Command::Relink(arguments) => relink::run(here, &arguments),
        Command::Doctor => doctor::run(here),
        Command::Uninstall(arguments) => uninstall::run(here, &arguments),
        #[cfg(windows)]
        Command::UserPath { change } => user_path::run(change),
        Command::Man => manual::page(),
        Command::Completions { shell } => manual::completions(shell),
        Command::Hosts(arguments) => hosts::run(here, &arguments),
        Command::Config(arguments) => config::run(here, arguments),
        Command::Worker(arguments) => worker::run(here, &arguments),
        Command::Mcp => crate::mcp::run(),
        Command::Band(band) => crate::band::run(here, band),
        Command::Hook { host } => {
            memlamp_hook::run(host.as_deref());
            Ok(String::new())
        }
    }
}
