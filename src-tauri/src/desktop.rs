//! What the desktop offers. Windows and macOS always have a display and a tray.

use serde::Serialize;
use tauri::WebviewWindow;

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Desktop {
    pub display: bool,
    pub tray_host: bool,
    pub autostart: bool,
}

impl Desktop {
    pub fn inspect(display: bool) -> Self {
        Self { display, tray_host: has_tray_host(), autostart: crate::autostart::is_on() }
    }
}

/// Call it on the main thread before Tauri starts, which panics without a display.
#[cfg(target_os = "linux")]
pub fn open_display() -> bool {
    gtk::init().is_ok()
}

/// Creating the icon succeeds even when no panel will show it.
#[cfg(target_os = "linux")]
pub fn has_tray_host() -> bool {
    let answer: zbus::Result<bool> = futures_lite::future::block_on(async {
        let bus = zbus::Connection::session().await?;
        let watcher = "org.kde.StatusNotifierWatcher".try_into()?;
        Ok(zbus::fdo::DBusProxy::new(&bus).await?.name_has_owner(watcher).await?)
    });
    answer.unwrap_or(false)
}

/// Brings a covered or minimised window to the front. Tauri's way of asking is ignored by GNOME and on Wayland.
#[cfg(target_os = "linux")]
pub fn raise(window: &WebviewWindow) -> tauri::Result<()> {
    use gtk::prelude::*;
    let handle = window.clone();
    window.run_on_main_thread(move || {
        let Ok(window) = handle.gtk_window() else { return };
        // On Wayland a window may not take the focus, but one that has just appeared is given it.
        if window.display().backend().is_wayland() && !window.is_active() {
            window.hide();
        }
        // On X11 the request must be newer than the user's last input, by the server's clock of milliseconds.
        window.present_with_time((gtk::glib::monotonic_time() / 1000) as u32);
    })
}

#[cfg(not(target_os = "linux"))]
pub fn raise(window: &WebviewWindow) -> tauri::Result<()> {
    window.unminimize().and_then(|()| window.set_focus())
}

#[cfg(not(target_os = "linux"))]
pub fn open_display() -> bool {
    true
}

#[cfg(not(target_os = "linux"))]
pub fn has_tray_host() -> bool {
    true
}
