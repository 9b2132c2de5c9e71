//! Notifications on Windows and macOS. Neither can rewrite one, and each needs a thread to wait for its answer.

use std::sync::mpsc::Sender;

use memlamp_core::paths::Paths;
use notify_rust::NotificationResponse;

use super::Notification;
use crate::tray::Event;
use crate::tray::actions::Action;

pub struct Notifier {
    events: Sender<Event>,
}

impl Notifier {
    pub fn new(_: &Paths, events: Sender<Event>) -> Self {
        // Left unset, the library asks AppleScript for an application, which shows the user a dialog.
        #[cfg(target_os = "macos")]
        let _ = notify_rust::set_application("dev.memlamp.tray");
        Self { events }
    }

    pub fn show(&self, notification: &Notification, _replaces: Option<u32>) -> Option<u32> {
        let mut toast = notify_rust::Notification::new();
        toast.appname("memlamp").summary(&notification.title).body(&notification.body);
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
