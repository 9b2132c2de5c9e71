//! Notifications on Linux, straight over the session bus: one connection and one listener serve them all.

use std::collections::HashMap;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_lite::StreamExt;
use futures_lite::future::block_on;
use memlamp_core::file_change;
use memlamp_core::paths::Paths;
use zbus::zvariant::Value;
use zbus::{Message, Proxy};

use super::{Notification, escape_markup};
use crate::tray::Event;
use crate::tray::actions::Action;

const SERVICE: &str = "org.freedesktop.Notifications";
const ICON: &[u8] = include_bytes!("../../../../icons/rendered/recording.png");
/// The specification's values for a click on the notification itself, for rewriting none, and for the server's timeout.
const CLICK: &str = "default";
const NEW: u32 = 0;
const USUAL_TIMEOUT: i32 = -1;
const BUTTON: &str = "button";
const TIMEOUT: Duration = Duration::from_secs(5);

/// What each key does, for our notifications that are on the screen. The server's signals are about everyone's.
type Offers = Arc<Mutex<HashMap<u32, Vec<(&'static str, Action)>>>>;

pub struct Notifier {
    server: Option<Proxy<'static>>,
    icon: String,
    offers: Offers,
}

impl Notifier {
    pub fn new(paths: &Paths, events: Sender<Event>) -> Self {
        let (icon, offers) = (paths.runtime().join("notification.png"), Offers::default());
        // A notification is as good without its picture.
        let _ = file_change::replace(&icon, ICON);
        let server = block_on(connect(offers.clone(), events)).ok();
        Self { server, icon: icon.to_string_lossy().into_owned(), offers }
    }

    /// The id by which it can be replaced, if it was shown.
    pub fn show(&self, notification: &Notification, replaces: Option<u32>) -> Option<u32> {
        let server = self.server.as_ref()?;
        let mut actions = vec![(CLICK, Action::Open(notification.page))];
        let mut labels = vec![CLICK, "Open"];
        if let Some((label, action)) = &notification.button {
            actions.push((BUTTON, action.clone()));
            labels.extend([BUTTON, label]);
        }
        let capabilities: Vec<String> = block_on(server.call("GetCapabilities", &())).ok()?;
        let reads_markup = capabilities.iter().any(|capability| capability == "body-markup");
        let body = if reads_markup { escape_markup(&notification.body) } else { notification.body.clone() };
        let hints = HashMap::from([("suppress-sound", Value::from(true)), ("desktop-entry", Value::from("memlamp"))]);
        let call = ("memlamp", NEW, &self.icon, &notification.title, body, labels, hints, USUAL_TIMEOUT);
        // A notification that GNOME rewrites in place loses its button, and reports a click once for each rewrite.
        if let Some(id) = replaces {
            let _: zbus::Result<()> = block_on(server.call("CloseNotification", &id));
        }

        // Held across the call, so that the listener cannot hear of the notification before it is listed.
        let mut offers = self.offers.lock().ok()?;
        let id = block_on(server.call("Notify", &call)).ok()?;
        offers.insert(id, actions);
        Some(id)
    }
}

async fn connect(offers: Offers, events: Sender<Event>) -> zbus::Result<Proxy<'static>> {
    let bus = zbus::connection::Builder::session()?.method_timeout(TIMEOUT).build().await?;
    let server = Proxy::new(&bus, SERVICE, "/org/freedesktop/Notifications", SERVICE).await?;
    let mut signals = server.receive_all_signals().await?;
    std::thread::spawn(move || {
        while let Some(signal) = block_on(signals.next()) {
            if let Some(event) = event_of(&signal, &offers) {
                let _ = events.send(event);
            }
        }
    });
    Ok(server)
}

fn event_of(signal: &Message, offers: &Offers) -> Option<Event> {
    let mut offers = offers.lock().ok()?;
    match signal.header().member()?.as_str() {
        "ActionInvoked" => {
            let (id, key): (u32, String) = signal.body().deserialize().ok()?;
            let (_, action) = offers.get(&id)?.iter().find(|(offered, _)| *offered == key)?;
            Some(Event::Chosen(action.clone()))
        }
        "NotificationClosed" => {
            let (id, _reason): (u32, u32) = signal.body().deserialize().ok()?;
            offers.remove(&id).map(|_| Event::NotificationClosed(id))
        }
        _ => None,
    }
}
