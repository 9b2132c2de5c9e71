//! The worker's notices, followed from one worker to the next.

use std::time::{Duration, Instant};

use memlamp_core::paths::Paths;
use memlamp_ipc::{Client, Notice, Notices, Watch};

/// How long a worker may take to appear after an upgrade or a tray has stopped the one before it.
const HANDOVER: Duration = Duration::from_secs(5);
const HANDOVER_POLL: Duration = Duration::from_millis(25);

pub fn request() -> Watch {
    Watch { log: true, ..Watch::default() }
}

/// Returns when the worker has gone and no other has come. It starts none, since that would undo an uninstall.
pub fn follow(paths: &Paths, first: Notices, mut receive: impl FnMut(Notice)) {
    first.for_each(&mut receive);
    while let Some(notices) = successor(paths) {
        receive(Notice::Everything);
        notices.for_each(&mut receive);
    }
}

fn successor(paths: &Paths) -> Option<Notices> {
    let (client, start) = (Client::new(paths), Instant::now());
    loop {
        match client.watch(request()) {
            Ok(notices) => return Some(notices),
            Err(_) if start.elapsed() > HANDOVER => return None,
            Err(_) => std::thread::sleep(HANDOVER_POLL),
        }
    }
}
