//! `memlamp-tray`: the lamp in the tray, which hosts the worker, and the window, which is a second process.

#![windows_subsystem = "windows"]

mod autostart;
mod desktop;
mod lock;
mod notices;
mod tray;
mod window;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use memlamp_core::paths::Paths;

use crate::desktop::Desktop;
use crate::window::Page;

/// The lamp in the tray. If it is running already, this opens the window.
#[derive(Parser)]
#[command(name = "memlamp-tray", version)]
#[group(multiple = false)]
struct Arguments {
    /// Open the window, and no lamp
    #[arg(long, value_name = "PAGE", num_args = 0..=1)]
    window: Option<Option<Page>>,
    /// Choose whether the lamp starts at login, and exit
    #[arg(long, value_name = "SWITCH")]
    autostart: Option<Switch>,
    /// Print what this desktop offers as JSON, and exit
    #[arg(long)]
    check: bool,
    /// The desktop is starting too, so wait longer for its tray
    #[arg(long)]
    at_login: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switch {
    On,
    Off,
}

fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    draw_without_gpu();
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("memlamp-tray: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// A page of text needs no GPU. Without one WebKitGTK emulates it, which slows the start and halves the frame rate.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn draw_without_gpu() {
    const VARIABLE: &str = "WEBKIT_DISABLE_COMPOSITING_MODE";
    if std::env::var_os(VARIABLE).is_none() {
        // SAFETY: this is the first thing that `main` does, so no other thread can be reading the environment.
        unsafe { std::env::set_var(VARIABLE, "1") };
    }
}

fn run(arguments: Arguments) -> Result<()> {
    if let Some(switch) = arguments.autostart {
        return autostart::set(switch == Switch::On);
    }
    if arguments.check {
        println!("{}", serde_json::to_string(&Desktop::inspect(desktop::open_display()))?);
        return Ok(());
    }
    ensure!(
        desktop::open_display(),
        "there is no display. memlamp works without one: hooks start the worker, and `memlamp status` shows its state"
    );
    let paths = Paths::from_environment()?;
    if let Some(page) = arguments.window {
        return window::run(paths, page);
    }
    match tray::claim(&paths)? {
        Some(_lock) => tray::run(paths, arguments.at_login),
        None if arguments.at_login => Ok(()),
        None => window::run(paths, None),
    }
}

/// The configuration and the page. The macro embeds them, so it may stand in one place only.
fn context() -> tauri::Context {
    tauri::generate_context!()
}
