//! The notifications that the daemon has received, read from what it prints.

use super::Desktop;
use crate::{wait_for, wait_until};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Notification {
    pub title: String,
    /// As markup.
    pub body: String,
}

impl Desktop<'_> {
    /// Oldest first.
    pub fn notifications(&self) -> Vec<Notification> {
        let printed = std::fs::read(self.folder.join("dunst.log")).unwrap();
        let mut all: Vec<Notification> = Vec::new();
        for record in String::from_utf8_lossy(&printed).split("\n}\n") {
            let between = |start, end| Some(record.split_once(start)?.1.split_once(end)?.0.to_owned());
            let fields = (between("\tsummary: '", "'\n\t"), between("\tbody: '", "'\n\t"));
            if let (Some(title), Some(body)) = fields {
                all.push(Notification { title, body });
            }
        }
        all
    }

    pub fn notification(&self, title: &str) -> Notification {
        let find = || self.notifications().into_iter().rfind(|notification| notification.title.contains(title));
        wait_for(&format!("a notification titled {title:?}"), find)
    }

    pub fn close_notifications(&self) {
        self.tool("dunstctl", &["close-all"]).expect("dunstctl failed");
    }

    pub fn notifications_on_screen(&self) -> usize {
        let count = self.tool("dunstctl", &["count", "displayed"]).expect("dunstctl failed");
        String::from_utf8_lossy(&count).trim().parse().unwrap()
    }

    /// Presses the button of the topmost notification.
    pub fn press_notification_button(&self) {
        wait_until("a notification on the screen", || self.notifications_on_screen() > 0);
        self.tool("dunstctl", &["action", "0"]).expect("dunstctl failed");
    }
}
