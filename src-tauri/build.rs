//! Builds the window's page before Tauri embeds it, so that `cargo build` and `cargo install` need no other step.

use std::path::Path;
use std::process::Command;

const UI: &str = "../ui";
const UI_SOURCES: &[&str] = &["src", "index.html", "package-lock.json", "vite.config.ts", "../icons"];
const COMMANDS: &[&str] = &["call", "watch", "desktop", "set_autostart", "try_patterns", "hold_close"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for source in UI_SOURCES {
        println!("cargo:rerun-if-changed={UI}/{source}");
    }
    let modified = |file: &str| Path::new(UI).join(file).metadata().and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        npm(&["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"])?;
    }
    npm(&["run", "build"])?;

    let manifest = tauri_build::AppManifest::new().commands(COMMANDS);
    Ok(tauri_build::try_build(tauri_build::Attributes::new().app_manifest(manifest))?)
}

fn npm(arguments: &[&str]) -> Result<(), String> {
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    // Cargo reads a build script's standard output as instructions.
    match npm.args(arguments).current_dir(UI).stdout(std::io::stderr()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`npm {}` failed in ui/ ({status})", arguments.join(" "))),
        Err(error) => Err(format!("building the window needs Node, and npm did not start: {error}")),
    }
}
