//! `memlamp uninstall`. It never removes a memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use memlamp_core::paths::Paths;
use memlamp_core::pause::Marker;
use memlamp_core::program::Program;
use memlamp_core::{AtPath, text};
use memlamp_hosts::claude_code::plugin;
use memlamp_worker::{pausing, setup};
use serde_json::json;

use super::worker;
use crate::here::Here;
use crate::style::{AMBER, paint};

const EXIT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Uninstall {
    /// Also erase the log, the history, the settings, the pauses and the embedding model. This cannot be undone
    #[arg(long)]
    purge: bool,
}

pub fn run(here: &Here, &Uninstall { purge }: &Uninstall) -> Result<String> {
    let paths = &here.paths;
    // A session that is open keeps its hooks, and the next one would start a worker again.
    let has_open_session = Marker::all(paths).any(|marker| !marker.ended);
    if has_open_session {
        pausing::quit(paths)?;
    }
    // The worker goes first, since one that is starting may write the plugin.
    let stopped = worker::stop(paths);
    let plugins = setup::disconnect(paths)?;
    let autostart_error = turn_autostart_off().err();
    remove(&paths.tray_welcomed())?;
    let stopped = stopped.map_err(|error| error.context("the plugin is removed, but the worker is still running"))?;
    if purge {
        own_state(paths).iter().try_for_each(|path| remove(path))?;
        if has_open_session {
            // The record of the folders stays too, since it leads that session's hooks to the pause file.
            pausing::quit(paths)?;
        } else {
            paths.remove_record()?;
        }
        for folder in [
            &paths.models(),
            &paths.diagnostics(),
            &paths.global_memories(),
            paths.data(),
            &paths.settings().with_file_name(""),
        ] {
            // This fails, as it should, for a folder that still holds anything.
            let _ = fs::remove_dir(folder);
        }
    }

    let mut lines: Vec<_> = plugins.iter().map(|folder| format!("Removed the plugin {}.", folder.display())).collect();
    lines.extend(plugins.is_empty().then(|| "The plugin was not installed.".to_owned()));
    lines.extend(stopped.then(|| "Stopped the worker.".to_owned()));
    lines
        .extend(autostart_error.as_ref().map(|error| paint(AMBER, format!("Start at login may still be on: {error}"))));
    lines.push("Memories stay, as Markdown in Claude Code's memory folders and in your repositories.".to_owned());
    let global = paths.global_memories();
    let has_global = global.read_dir().is_ok_and(|mut files| files.next().is_some());
    lines.extend(
        has_global.then(|| format!("Global ones stay in {}, which no coding agent reads by itself.", global.display())),
    );
    lines.push(match purge {
        true => "Erased the log, the history, the settings and the embedding model.".to_owned(),
        false => format!("The log stays in {}; `memlamp uninstall --purge` erases it.", paths.data().display()),
    });
    lines.push("Restart any open session of a coding agent. The programs can now be removed.".into());
    let report = json!({
        "plugins": plugins,
        "stopped": stopped,
        "purged": purge,
        "autostart_error": autostart_error.map(|error| error.to_string()),
    });
    here.show(&report, |_| lines.join("\n"))
}

fn turn_autostart_off() -> Result<()> {
    let Some(tray) = Program::Tray.installed() else { return Ok(()) };
    let output = Command::new(tray).args(["--autostart", "off"]).output()?;
    ensure!(output.status.success(), "{}", text::one_line(&text::decode(&output.stderr), 300));
    Ok(())
}

/// Named one by one, since the user may have chosen a folder that holds other things too.
fn own_state(paths: &Paths) -> Vec<PathBuf> {
    let logs = paths.diagnostics().read_dir().into_iter().flatten().flatten();
    let logs =
        logs.filter(|entry| entry.file_name().to_string_lossy().starts_with("worker.")).map(|entry| entry.path());
    let named = [
        paths.database().with_file_name(""),
        paths.spool(),
        paths.markers(),
        paths.models().join(memlamp_recall::model::NAME),
        paths.runtime(),
        paths.hook_error(),
        paths.first_connected(),
        paths.pauses(),
        paths.pause_stand_in(),
        paths.settings(),
    ];
    logs.chain(named).chain(plugin::files_in_data_folder(paths)).collect()
}

fn remove(path: &Path) -> Result<()> {
    let start = Instant::now();
    while path.symlink_metadata().is_ok() {
        let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        match removed {
            // Windows holds the worker's files until its process has gone, which is a moment after it stops.
            Err(_) if cfg!(windows) && start.elapsed() < EXIT_TIMEOUT => std::thread::sleep(Duration::from_millis(50)),
            removed => return Ok(removed.at(path)?),
        }
    }
    Ok(())
}
