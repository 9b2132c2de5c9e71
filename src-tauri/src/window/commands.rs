//! All that the page can ask of this process. An error is a sentence for the page to show.

use std::sync::atomic::Ordering;

use memlamp_core::settings::SettingsFile;
use memlamp_ipc::{Client, ClientError, Lamp, Learn, Notice, Request, Tidy};
use tauri::ipc::Channel;
use tauri::{AppHandle, Manager, State};

use super::{Message, Shared};
use crate::desktop::Desktop;
use crate::{autostart, notices};

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> anyhow::Result<T> + Send + 'static) -> Result<T, String> {
    let outcome = tauri::async_runtime::spawn_blocking(work).await.map_err(|error| error.to_string())?;
    outcome.map_err(|error| error.to_string())
}

#[derive(serde::Serialize)]
#[serde(untagged)]
pub enum CallError {
    Message(String),
    /// The same request with `force` would be carried out.
    Unconfirmed {
        doubt: String,
    },
}

#[tauri::command]
pub async fn call(shared: State<'_, Shared>, mut request: Request) -> Result<serde_json::Value, CallError> {
    if request.is_for_programs() {
        return Err(CallError::Message("the window may not ask for that".to_owned()));
    }
    if let Request::Learn(Learn { accounts, .. }) | Request::Tidy(Tidy { accounts, .. }) = &mut request {
        *accounts = memlamp_worker::own_accounts(&SettingsFile::load(&shared.paths));
    }
    let client = Client::new(&shared.paths);
    blocking(move || Ok(client.call(request))).await.map_err(CallError::Message)?.map_err(|error| match error {
        ClientError::Unconfirmed(doubt) => CallError::Unconfirmed { doubt },
        other => CallError::Message(other.to_string()),
    })
}

/// Starts a worker if need be and streams its notices. The window closes with the worker, and on Quit.
#[tauri::command]
pub async fn watch(app: AppHandle, channel: Channel<Message>) -> Result<(), String> {
    let shared = app.state::<Shared>();
    let (paths, client) = (shared.paths.clone(), Client::starting(&shared.paths));
    let first = blocking(move || Ok(client.watch(notices::request())?)).await?;
    *shared.page.lock().map_err(|error| error.to_string())? = Some(channel.clone());
    super::answer_open_request(&app);
    std::thread::spawn(move || {
        // A window that is opened after Quit stays, so that the user can resume from it.
        let mut was_running = false;
        notices::follow(&paths, first, |notice| {
            if let Notice::Status(status) = &notice {
                if was_running && status.lamp == Lamp::Quit {
                    app.exit(0);
                }
                was_running = status.lamp != Lamp::Quit;
            }
            let _ = channel.send(Message::Notice(notice));
        });
        app.exit(0);
    });
    Ok(())
}

#[tauri::command]
pub async fn desktop() -> Result<Desktop, String> {
    blocking(|| Ok(Desktop::inspect(true))).await
}

#[tauri::command]
pub async fn set_autostart(on: bool) -> Result<(), String> {
    blocking(move || autostart::set(on)).await
}

/// `text` as it would be kept under these patterns. Neither leaves this process.
#[tauri::command]
pub async fn try_patterns(patterns: String, text: String) -> Result<String, String> {
    blocking(move || Ok(memlamp_core::settings::try_patterns(&patterns.into(), &text)?)).await
}

/// The page has a draft that closing would lose, or no longer has.
#[tauri::command]
pub fn hold_close(shared: State<'_, Shared>, on: bool) {
    shared.holds_close.store(on, Ordering::Relaxed);
}
