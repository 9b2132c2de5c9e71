//! What a launch does besides lighting the lamp.

use std::time::{Duration, Instant};

use memlamp_core::file_change;
use memlamp_core::paths::Paths;
use memlamp_worker::setup::{self, Connected, Setup};

use super::notifications::Notification;
use crate::window::{self, Page};
use crate::{autostart, desktop};

/// A panel that starts at the same login may be slower than we are.
const PANEL_TIMEOUT_AT_LOGIN: Duration = Duration::from_secs(60);
const PANEL_POLL: Duration = Duration::from_millis(500);

/// Connects the coding agents, turns autostart on the first time, and says what was done.
pub fn set_up(paths: &Paths, at_login: bool) -> Option<Notification> {
    // A plugin that the user has removed does not come back behind their back.
    if at_login {
        return None;
    }
    let is_first = !paths.tray_welcomed().exists();
    // Writing the entry again keeps it right for a program that has moved.
    let starts_at_login = (is_first || autostart::is_on()).then(|| autostart::set(true));
    let Setup { connected, failed, offered } = match setup::connect(paths, false) {
        Ok(setup) => setup,
        Err(error) => return Some(Notification::new("memlamp could not connect your coding agent", error.to_string())),
    };
    if !is_first && failed.is_empty() && !connected.iter().any(|connection| connection.changed) {
        return None;
    }
    let mut lines = Vec::new();
    for Connected { host, plugin, changed, client, problem } in &connected {
        let whose = if connected.len() == 1 { "Its".to_owned() } else { format!("{}'s", host.name()) };
        lines.push(match changed {
            true => format!("{whose} plugin was installed in {}, and new sessions use it.", plugin.display()),
            false => format!("{whose} plugin is in place, and new sessions use it."),
        });
        if client.is_none() {
            lines.push(format!("{} itself was not found. Memory starts once you install it.", host.name()));
        }
        lines.extend(problem.as_ref().map(|problem| format!("{}. {}", problem.message, problem.remedy)));
    }
    lines.extend(failed.iter().map(|(host, error)| format!("{} could not be connected: {error}", host.name())));
    lines.extend(offered.iter().map(|host| format!("{} was found. You can connect it in Settings.", host.name())));
    lines.extend(starts_at_login.filter(|_| is_first).map(|outcome| match outcome {
        Ok(()) => "The lamp now starts at login. Click it to pause.".to_owned(),
        Err(error) => format!("{error:#}"),
    }));
    lines.extend(file_change::replace(&paths.tray_welcomed(), b"").err().map(|error| error.to_string()));
    let names: Vec<_> = connected.iter().map(|connection| connection.host.name()).collect();
    let names = if names.is_empty() { "no coding agent yet".to_owned() } else { names.join(" and ") };
    Some(Notification {
        page: Page::Settings,
        ..Notification::new(format!("memlamp is set up for {names}"), lines.join("\n"))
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
