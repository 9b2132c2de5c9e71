//! The tray and the window, on a private desktop.

mod lamp;
mod launch;
mod notifications;
mod window_checks;
mod window_editor;
mod window_erase;
mod window_history;
mod window_inbox;
mod window_memories;
mod window_shell;

use memlamp_tests::{Reply, Sandbox, Session};
use serde_json::Value;

/// Plays a turn whose run saves `name`.md, and returns that run.
fn learn(sandbox: &Sandbox, session: &Session, name: &str, fact: &str) -> Value {
    play(sandbox, session, name, fact, fact)
}

/// Plays a turn whose draft quotes words that nobody typed, so that its run is held.
fn overreach(sandbox: &Sandbox, session: &Session, name: &str, fact: &str) -> Value {
    play(sandbox, session, name, fact, "please tidy the imports")
}

fn play(sandbox: &Sandbox, session: &Session, name: &str, fact: &str, prompt: &str) -> Value {
    sandbox.api.judge([Reply::update(fact), Reply::skip()]).drafter([Reply::write(name, "feedback", fact, fact)]);
    session.turn(prompt, "Understood.");
    sandbox.settle().remove(0)
}
