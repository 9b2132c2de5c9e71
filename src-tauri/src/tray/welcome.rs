//! What a launch does besides lighting the lamp.

use std::time::{Duration, Instant};

use memlamp_core::file_change;
use memlamp_core::paths::Paths;
use memlamp_worker::setup;

use super::notifications::Notification;
use crate::window::{self, Page};
use crate::{autostart, desktop};

/// A panel that starts at the same login may be slower than we are.
const PANEL_TIMEOUT_AT_LOGIN: Duration = Duration::from_secs(60);
const PANEL_POLL: Duration = Duration::from_millis(500);

/// Connects Claude Code, turns autostart on the first time, and says what was done.
pub fn set_up(paths: &Paths, at_login: bool) -> Option<Notification> {
    // A plugin that the user has removed does not come back behind their back.
    if at_login {
        return None;
    }
    let is_first = !paths.tray_welcomed().exists();
    // Writing the entry again keeps it right for a program that has moved.
    let starts_at_login = (is_first || autostart::is_on()).then(|| autostart::set(true));
    let connected = match setup::connect(paths, false) {
        Ok(connected) => connected,
        Err(error) => return Some(Notification::new("memlamp could not connect Claude Code", error.to_string())),
    };
    if !is_first && !connected.changed {
        return None;
    }
    let mut lines = vec![match connected.changed {
        true => format!("Its plugin was installed in {}, and new sessions use it.", connected.plugin.display()),
        false => "Its plugin is in place, and new sessions use it.".to_owned(),
    }];
    if connected.client.is_none() {
        lines.push("Claude Code itself was not found. Memory starts once you install it.".to_owned());
    }
    lines.extend(starts_at_login.filter(|_| is_first).map(|outcome| match outcome {
        Ok(()) => "The lamp now starts at login. Click it to pause.".to_owned(),
        Err(error) => format!("{error:#}"),
    }));
    lines.extend(file_change::replace(&paths.tray_welcomed(), b"").err().map(|error| error.to_string()));
    Some(Notification {
        page: Page::Settings,
        ..Notification::new("memlamp is set up for Claude Code", lines.join("\n"))
    })
}

/// With no tray there is no lamp to see, so the window opens, and it explains.
pub fn open_window_if_no_tray(at_login: bool) {
    let start = Instant::now();
    while !desktop::has_tray_host() {
        if !at_login || start.elapsed() > PANEL_TIMEOUT_AT_LOGIN {
            if let Err(error) = window::open(None) {
                eprintln!("memlamp-tray: there is no tray, and the window did not open: {error:#}");
            }
            return;
        }
        std::thread::sleep(PANEL_POLL);
    }
}
