//! What the end-to-end tests and the benchmarks stand on. Every program that they start gets an emptied environment,
//! scratch folders, a made-up key and a model on 127.0.0.1.

mod claude_mem;
mod client;
#[cfg(target_os = "linux")]
pub mod desktop;
mod mcp;
mod mock_api;
mod mock_openai;
mod other_clients;
mod past_session;
mod sandbox;
mod session;
#[cfg(unix)]
pub mod terminal;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use claude_mem::ClaudeMem;
pub use client::{ClientRun, client_program};
pub use mcp::Mcp;
pub use mock_api::{Caller, MockApi, Received, Reply};
pub use other_clients::{CODEX_KEY, OPENCODE_KEY, codex_program, opencode_program};
pub use past_session::PastSession;
pub use sandbox::{API_KEY, Output, Sandbox};
pub use session::{HookOutput, Session};

/// Long enough for a loaded machine. Nothing waits this long unless it is broken.
pub const TIMEOUT: Duration = Duration::from_secs(90);

/// One of the built programs: from `MEMLAMP_TEST_PROGRAMS` if that names a folder, and else from this build.
pub fn program(name: &str) -> PathBuf {
    let own = std::env::current_exe().unwrap();
    let built = own.ancestors().skip(1).find(|folder| !folder.ends_with("deps")).unwrap().to_owned();
    let folder = std::env::var_os("MEMLAMP_TEST_PROGRAMS").map_or(built, PathBuf::from);
    let program = folder.join(format!("{name}{}", std::env::consts::EXE_SUFFIX));
    assert!(program.is_file(), "{} is missing; tests/run.sh builds it", program.display());
    program
}

/// Polls until `probe` gives something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < TIMEOUT, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(30));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

/// Sends a signal, such as `KILL` or `STOP`, to a process that a test started.
pub fn signal(pid: u64, name: &str) {
    let mut command = std::process::Command::new(if cfg!(windows) { "taskkill" } else { "kill" });
    match cfg!(windows) {
        true => command.args(["/F", "/PID", &pid.to_string()]),
        false => command.args(["-s", name, &pid.to_string()]),
    };
    let _ = command.output();
}

/// Asserts that `text` holds `part`, and shows both if not.
#[macro_export]
macro_rules! assert_has {
    ($text:expr, $part:expr) => {{
        let (text, part) = ($text.to_string(), $part.to_string());
        assert!(text.contains(&part), "expected {part:?} in:\n{text}");
    }};
}

#[macro_export]
macro_rules! assert_lacks {
    ($text:expr, $part:expr) => {{
        let (text, part) = ($text.to_string(), $part.to_string());
        assert!(!text.contains(&part), "did not expect {part:?} in:\n{text}");
    }};
}
