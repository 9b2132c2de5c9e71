//! The lamp. It hosts the worker and is one of its clients like any other: all that it shows comes from notices.

mod actions;
mod clicks;
mod hosting;
mod lamp;
mod menu;
mod notifications;
mod view;
mod welcome;

use std::sync::mpsc::{self, Sender};
use std::thread;

use anyhow::Result;
pub use hosting::claim;
use memlamp_core::paths::Paths;
use memlamp_ipc::Notice;

use self::actions::Action;
use self::clicks::ClickFilter;
use self::notifications::Notification;

/// What the thread that draws the lamp waits for.
#[allow(clippy::large_enum_variant, reason = "they are few and short-lived")]
enum Event {
    Notice(Notice),
    /// The user chose something, on the lamp, in its menu or on a notification.
    Chosen(Action),
    /// Something changed that the worker sends no notice of.
    Redraw,
    Notify(Notification),
    /// The notification with this id has left the screen.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    NotificationClosed(u32),
}

pub fn run(paths: Paths, at_login: bool) -> Result<()> {
    memlamp_worker::pausing::clear_quit(&paths)?;
    let (events, received) = mpsc::channel();
    let welcome = welcome::set_up(&paths, at_login);
    hosting::start(&paths, events.clone())?;
    if let Some(welcome) = welcome {
        let _ = events.send(Event::Notify(welcome));
    }

    let (clicks, choices, filter) = (events.clone(), events.clone(), ClickFilter::default());
    #[cfg_attr(not(target_os = "macos"), allow(unused_mut))]
    let mut app = tauri::Builder::default()
        .on_tray_icon_event(move |_, event| {
            if filter.switches(&event) {
                choose(&clicks, Action::Switch);
            }
        })
        .on_menu_event(move |_, event| {
            if let Some(action) = Action::from_id(event.id().as_ref()) {
                choose(&choices, action);
            }
        })
        .build(crate::context())?;
    #[cfg(target_os = "macos")]
    app.set_activation_policy(tauri::ActivationPolicy::Accessory);

    let view = view::View::new(app.handle().clone(), paths, events);
    thread::spawn(move || view.run(&received));
    thread::spawn(move || welcome::open_window_if_no_tray(at_login));
    app.run(|_, _event| {
        // macOS starts no second process when the app is launched again.
        #[cfg(target_os = "macos")]
        if let tauri::RunEvent::Reopen { .. } = _event
            && let Err(error) = crate::window::open(None)
        {
            eprintln!("memlamp-tray: the window did not open: {error:#}");
        }
    });
    Ok(())
}

fn choose(events: &Sender<Event>, action: Action) {
    let _ = events.send(Event::Chosen(action));
}
