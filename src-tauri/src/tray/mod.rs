//! The lamp. It hosts the worker and is one of its clients like any other: all that it shows comes from notices.

mod actions;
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
use tauri::tray::{MouseButton, MouseButtonState, TrayIconEvent};

use self::actions::Action;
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

    let (clicks, choices) = (events.clone(), events.clone());
    #[cfg_attr(not(target_os = "macos"), allow(unused_mut))]
    let mut app = tauri::Builder::default()
        .on_tray_icon_event(move |_, event| {
            if let TrayIconEvent::Click { button: MouseButton::Left, button_state: MouseButtonState::Up, .. } = event {
                choose(&clicks, Action::Switch);
            }
        })
        .on_menu_event(move |_, event| {
            Action::from_id(event.id().as_ref()).into_iter().for_each(|a| choose(&choices, a))
        })
        .build(crate::context())?;
    #[cfg(target_os = "macos")]
    app.set_activation_policy(tauri::ActivationPolicy::Accessory);

    let view = view::View::new(app.handle().clone(), paths, events);
    thread::spawn(move || view.run(&received));
    thread::spawn(move || welcome::open_window_if_no_tray(at_login));
    app.run(|_, _| {});
    Ok(())
}

fn choose(events: &Sender<Event>, action: Action) {
    let _ = events.send(Event::Chosen(action));
}
