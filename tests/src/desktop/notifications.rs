//! The notifications that the daemon has received, read from what it prints.

use super::Desktop;
use crate::wait_for;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Notification {
    id: String,
    pub title: String,
    /// As markup.
    pub body: String,
}

impl Desktop<'_> {
    /// Oldest first. One that was rewritten counts once, with its latest text.
    pub fn notifications(&self) -> Vec<Notification> {
        let printed = std::fs::read(self.folder.join("dunst.log")).unwrap();
        let mut all: Vec<Notification> = Vec::new();
        for record in String::from_utf8_lossy(&printed).split("\n}\n") {
            let between = |start, end| Some(record.split_once(start)?.1.split_once(end)?.0.to_owned());
            let fields = (between("\tid: ", "\n"), between("\tsummary: '", "'\n\t"), between("\tbody: '", "'\n\t"));
            if let (Some(id), Some(title), Some(body)) = fields {
                all.retain(|earlier| earlier.id != id);
                all.push(Notification { id, title, body });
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

    /// Presses the button of the topmost notification.
    pub fn press_notification_button(&self) {
        wait_for("a notification on the screen", || {
            self.tool("dunstctl", &["count", "displayed"]).filter(|n| n != b"0\n")
        });
        self.tool("dunstctl", &["action", "0"]).expect("dunstctl failed");
    }
}
