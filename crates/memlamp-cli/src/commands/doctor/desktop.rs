//! The tray and autostart. Only memlamp-tray links the desktop's libraries, so it is asked.

use std::process::Command;

use memlamp_core::program::{Program, output_of};
use serde::Deserialize;

use super::Check;

const NAME: &str = "tray";

#[derive(Deserialize)]
struct Desktop {
    display: bool,
    tray_host: bool,
    autostart: bool,
}

pub(super) fn checks() -> Vec<Check> {
    let Some(tray) = Program::Tray.installed() else {
        return vec![Check::ok(NAME, "memlamp-tray is not installed, so hooks start the worker")];
    };
    let mut command = Command::new(&tray);
    command.arg("--check");
    match output_of(command, "").and_then(|output| Ok(serde_json::from_str(&output)?)) {
        Ok(Desktop { display: false, .. }) => vec![Check::ok(NAME, "there is no display, so hooks start the worker")],
        Ok(Desktop { tray_host, autostart, .. }) => vec![host(tray_host), at_login(autostart)],
        Err(error) => {
            let remedy = "Install it again, with the system packages that it needs.";
            vec![Check::failed(NAME, format!("{} does not run: {error}", tray.display()), remedy)]
        }
    }
}

fn host(is_there: bool) -> Check {
    let remedy = "Add a status tray to the panel; on GNOME, install the AppIndicator extension.";
    match is_there {
        true => Check::ok(NAME, "the desktop has a tray"),
        false => Check::warning(NAME, "the desktop has no tray to show the lamp in", remedy),
    }
}

fn at_login(is_on: bool) -> Check {
    match is_on {
        true => Check::ok("autostart", "the lamp starts at login"),
        false => Check::warning("autostart", "the lamp does not start at login", "Run `memlamp-tray --autostart on`."),
    }
}
