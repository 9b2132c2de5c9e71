//! The window. It is a process of its own, so that closing it gives all of the webview's memory back.

mod commands;
mod open_request;
#[cfg(test)]
mod types;

use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use clap::ValueEnum;
use memlamp_core::paths::Paths;
use memlamp_core::program::Program;
use memlamp_ipc::Notice;
use serde::{Deserialize, Serialize};
use tauri::ipc::Channel;
use tauri::{AppHandle, Manager, Url, WebviewUrl, WebviewWindowBuilder, Window, WindowEvent};

const LABEL: &str = "main";

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize, strum::Display)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Page {
    History,
    Inbox,
    Memories,
    Activity,
    Settings,
    /// The history, showing only the runs that are held
    Review,
    /// The question whether to erase the last 15 minutes
    #[value(alias = "erase")]
    Forget,
}

/// What this process tells the page.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[allow(clippy::large_enum_variant, reason = "they are few and short-lived")]
enum Message {
    Notice(Notice),
    Show(Page),
    /// The user tried to close the window while the page had a draft.
    CloseHeld,
}

struct Shared {
    paths: Paths,
    /// Absent until the page has loaded.
    page: Mutex<Option<Channel<Message>>>,
    /// Whether the next try to close the window is held. The one after it never is, so a stuck page traps nobody.
    holds_close: AtomicBool,
}

impl Shared {
    fn page(&self) -> Option<Channel<Message>> {
        self.page.lock().ok()?.clone()
    }
}

/// Shows the window, or raises the one that is open. Without a page, an open window stays where it is.
pub fn run(paths: Paths, page: Option<Page>) -> Result<()> {
    open_request::leave(&paths, page)?;
    let Some(_lock) = crate::lock::take(&paths, "window.lock")? else { return Ok(()) };

    let app = tauri::Builder::default()
        .manage(Shared { paths: paths.clone(), page: Mutex::default(), holds_close: AtomicBool::default() })
        .invoke_handler(tauri::generate_handler![
            commands::call,
            commands::watch,
            commands::desktop,
            commands::set_autostart,
            commands::try_patterns,
            commands::hold_close
        ])
        .on_window_event(hold_close_once)
        .build(crate::context())?;
    let handle = app.handle().clone();
    let _watcher = open_request::watch(&paths, move || answer_open_request(&handle))?;
    WebviewWindowBuilder::new(&app, LABEL, WebviewUrl::default())
        .title("memlamp")
        .inner_size(1000.0, 680.0)
        .min_inner_size(720.0, 460.0)
        .center()
        .data_directory(paths.runtime().join("webview"))
        // Otherwise the webview writes its folder again after an uninstall. WebDriver cannot attach to a private one.
        .incognito(std::env::var_os("TAURI_WEBVIEW_AUTOMATION").is_none())
        .disable_drag_drop_handler()
        .on_navigation(is_own_page)
        .build()?;
    app.run(|_, _| {});
    Ok(())
}

/// Opens the window from the tray's process.
pub fn open(page: Option<Page>) -> Result<()> {
    let mut command = Command::new(Program::Tray.path()?);
    let mut child = command.arg("--window").args(page.map(|page| page.to_string())).stdin(Stdio::null()).spawn()?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

fn hold_close_once(window: &Window, event: &WindowEvent) {
    let shared = window.state::<Shared>();
    if let WindowEvent::CloseRequested { api, .. } = event
        && shared.holds_close.swap(false, Ordering::Relaxed)
        && shared.page().is_some_and(|page| page.send(Message::CloseHeld).is_ok())
    {
        api.prevent_close();
    }
}

fn is_own_page(url: &Url) -> bool {
    url.scheme() == "tauri" || url.host_str() == Some("tauri.localhost")
}

/// A request to open that comes before the page has loaded stays on disk until it has.
fn answer_open_request(app: &AppHandle) {
    let shared = app.state::<Shared>();
    let Some(channel) = shared.page() else { return };
    let Some(page) = open_request::take(&shared.paths) else { return };
    if let Some(page) = page {
        let _ = channel.send(Message::Show(page));
    }
    if let Some(window) = app.get_webview_window(LABEL) {
        let _ = crate::desktop::raise(&window);
    }
}
