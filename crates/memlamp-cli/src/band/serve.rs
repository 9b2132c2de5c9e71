//! `memlamp band serve`: carries the worker's model calls to the mod, and their results back.
//!
//! The worker gives it only the runs of the process that started it, and those of the same account. A command that an
//! agent runs has a shell for its parent, and the session's variable.

use std::io::{self, Write};

use anyhow::{Context, Result};
use memlamp_core::actor::Action;
use memlamp_hosts::claude_code::as_session::{self, ResultLine};
use memlamp_ipc::{Answered, Client, Order, Serve};

use super::WORKER_POLL;
use crate::here::Here;

/// Ends when the mod closes its input.
pub fn run(here: &Here, is_brief: bool) -> Result<()> {
    here.actor.permit(Action::SpeakAsUser)?;
    let process = as_session::starting_process().context("the session's process was not found")?;
    let client = Client::new(&here.paths);
    let for_orders = client.clone();
    std::thread::spawn(move || pass_orders(&for_orders, &Serve { process, is_brief }));
    for line in io::stdin().lines() {
        let result: ResultLine = serde_json::from_str(&line?).context("the mod's result cannot be read")?;
        // A worker that has gone has left its run in the queue.
        let _ = client.call(Answered { answer: result.answer(), id: result.id });
    }
    Ok(())
}

fn pass_orders(client: &Client, serve: &Serve) -> io::Result<()> {
    let print = |line: String| writeln!(io::stdout(), "{line}");
    loop {
        if let Ok(orders) = client.serve(serve.clone()) {
            for order in orders {
                match order {
                    Order::Wait => {}
                    Order::Ask(call) => print(as_session::ask_line(&call.id, call.question(), call.fork.as_ref()))?,
                    Order::Cancel { id } => print(as_session::cancel_line(Some(&id)))?,
                }
            }
            // With no worker, nothing would take an answer or cancel a call at a pause.
            print(as_session::cancel_line(None))?;
        }
        std::thread::sleep(WORKER_POLL);
    }
}
