//! The one thread that owns what the tray shows. It sleeps until an event comes, or a timed pause needs a new tooltip.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use memlamp_core::clock;
use memlamp_core::paths::Paths;
use memlamp_ipc::{Client, GetStatus, Lamp, ListProjects, Notice, Project, Status};
use tauri::AppHandle;
use tauri::image::Image;
use tauri::tray::{TrayIcon, TrayIconBuilder};

use super::actions::Action;
use super::menu::{self, Entry};
use super::notifications::{Announcer, Notification, escape_markup};
use super::{Event, lamp};
use crate::autostart;

/// A stuck worker must not keep the lamp from answering a click.
const TIMEOUT: Duration = Duration::from_secs(1);

pub struct View {
    app: AppHandle,
    paths: Paths,
    events: Sender<Event>,
    announcer: Announcer,
    status: Option<Status>,
    projects: Vec<Project>,
    icon: Option<TrayIcon>,
    drawn: Drawn,
}

#[derive(Default)]
struct Drawn {
    lamp: Option<Lamp>,
    tooltip: String,
    menu: Vec<Entry>,
}

impl View {
    pub fn new(app: AppHandle, paths: Paths, events: Sender<Event>) -> Self {
        let announcer = Announcer::new(paths.clone(), events.clone());
        Self { app, paths, events, announcer, status: None, projects: Vec::new(), icon: None, drawn: Drawn::default() }
    }

    pub fn run(mut self, events: &Receiver<Event>) {
        loop {
            let tooltip_lasts = self.status.as_ref().and_then(|status| lamp::tooltip_lasts(status, clock::now()));
            let waits =
                [tooltip_lasts.map(|millis| Duration::from_millis(millis.unsigned_abs())), self.announcer.wait()];
            let first = match events.recv_timeout(waits.into_iter().flatten().min().unwrap_or(Duration::MAX)) {
                Ok(event) => Some(event),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            let mut projects_may_differ = false;
            for event in first.into_iter().chain(events.try_iter()) {
                projects_may_differ |= matches!(event, Event::Notice(_));
                self.handle(event);
            }
            self.draw();
            if projects_may_differ && let Ok(projects) = self.client().call(ListProjects {}) {
                self.projects = projects;
                self.draw();
            }
            self.announcer.show_what_is_due();
        }
    }

    fn client(&self) -> Client {
        Client::new(&self.paths).within(TIMEOUT)
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Notice(notice) => {
                self.announcer.hear(&notice);
                if let Notice::Status(status) = notice {
                    self.status = Some(status);
                }
            }
            Event::Chosen(action) => self.perform(action),
            // A check item switches its own mark when it is chosen, even if the action then fails.
            Event::Redraw => self.drawn.menu.clear(),
            Event::Notify(notification) => self.announcer.show(&notification),
            Event::NotificationClosed(id) => self.announcer.closed(id),
        }
    }

    fn perform(&mut self, action: Action) {
        let (paths, events, is_slow) = (self.paths.clone(), self.events.clone(), action.is_slow());
        let work = move || {
            if let Err(error) = action.perform(&paths) {
                let _ = events.send(Event::Notify(Notification::new("That did not work", format!("{error:#}"))));
                let _ = events.send(Event::Redraw);
            }
        };
        if is_slow {
            std::thread::spawn(work);
            return;
        }
        work();
        if self.client().call(GetStatus::default()).is_err() {
            self.status = Some(memlamp_worker::status::without_worker(&self.paths, &GetStatus::default()));
        }
    }

    fn draw(&mut self) {
        if let Err(error) = self.try_draw() {
            eprintln!("memlamp-tray: the lamp could not be drawn: {error}");
        }
    }

    fn try_draw(&mut self) -> tauri::Result<()> {
        let Some(status) = &self.status else { return Ok(()) };
        let tooltip = lamp::tooltip(status, clock::now());
        let menu = menu::entries(status, &self.projects, autostart::is_on());
        let old = std::mem::replace(&mut self.drawn, Drawn { lamp: Some(status.lamp), tooltip, menu });
        let picture = || Image::from_bytes(lamp::picture(status.lamp));
        if old.lamp.is_none() {
            let builder = TrayIconBuilder::with_id("memlamp").icon(picture()?).show_menu_on_left_click(false);
            // Linux heads the tooltip with the title. macOS would write it in the menu bar.
            let builder = if cfg!(target_os = "linux") { builder.title("memlamp") } else { builder };
            self.icon = Some(builder.menu(&menu::build(&self.app, &self.drawn.menu)?).build(&self.app)?);
        }
        // With no session bus there is no icon, and the worker carries on.
        let Some(icon) = &self.icon else { return Ok(()) };
        if old.lamp.is_some_and(|lamp| lamp != status.lamp) {
            icon.set_icon(Some(picture()?))?;
        }
        if old.tooltip != self.drawn.tooltip {
            let tooltip = &self.drawn.tooltip;
            icon.set_tooltip(Some(if cfg!(target_os = "linux") { escape_markup(tooltip) } else { tooltip.clone() }))?;
        }
        if old.lamp.is_some() && old.menu != self.drawn.menu {
            icon.set_menu(Some(menu::build(&self.app, &self.drawn.menu)?))?;
        }
        Ok(())
    }
}
