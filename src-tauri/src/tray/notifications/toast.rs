//! Notifications on Windows and macOS. Neither can replace one, and each needs a thread to wait for its answer.

use std::sync::mpsc::Sender;

use memlamp_core::paths::Paths;
use notify_rust::NotificationResponse;

use super::Notification;
use crate::tray::Event;
use crate::tray::actions::Action;

const APP_ID: &str = "dev.memlamp.tray";

pub struct Notifier {
    events: Sender<Event>,
}

impl Notifier {
    pub fn new(_: &Paths, events: Sender<Event>) -> Self {
        // Left unset, the library asks AppleScript for an application, which shows the user a dialog.
        #[cfg(target_os = "macos")]
        let _ = notify_rust::set_application(APP_ID);
        // A toast whose id is not registered is not shown, and one with no id is labelled "Windows PowerShell".
        #[cfg(windows)]
        let _ = windows_registry::CURRENT_USER
            .create(format!(r"Software\Classes\AppUserModelId\{APP_ID}"))
            .and_then(|key| key.set_string("DisplayName", "memlamp"));
        Self { events }
    }

    pub fn show(&self, notification: &Notification, _replaces: Option<u32>) -> Option<u32> {
        let mut toast = notify_rust::Notification::new();
        toast.appname("memlamp").summary(&notification.title).body(&notification.body);
        #[cfg(windows)]
        toast.app_id(APP_ID);
        if let Some((label, _)) = &notification.button {
            toast.action(label, label);
        }
        let (events, page, button) = (self.events.clone(), notification.page, notification.button.clone());
        std::thread::spawn(move || {
            toast.show()?.wait_for_response(|response: &NotificationResponse| {
                let action = match response {
                    NotificationResponse::Default => Some(Action::Open(page)),
                    NotificationResponse::Action(_) => button.map(|(_, action)| action),
                    _ => None,
                };
                let _ = action.map(|action| events.send(Event::Chosen(action)).is_ok());
            })
        });
        None
    }
}
