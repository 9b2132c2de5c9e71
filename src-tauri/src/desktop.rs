//! What the desktop offers. Windows and macOS always have a display and a tray.

use serde::Serialize;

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

#[cfg(not(target_os = "linux"))]
pub fn open_display() -> bool {
    true
}

#[cfg(not(target_os = "linux"))]
pub fn has_tray_host() -> bool {
    true
}
