//! The lamp's menu: first as plain data, so that it is rebuilt only when it differs, and then as Tauri's.

use std::path::Path;

use memlamp_core::clock::{HOUR, MINUTE};
use memlamp_core::pause::{Cause, Part, Reach};
use memlamp_core::{project, text};
use memlamp_ipc::{HostView, ProblemKind, Project, Status};
use tauri::menu::{CheckMenuItem, IsMenuItem, Menu, MenuItem, PredefinedMenuItem, Submenu};
use tauri::{AppHandle, Wry};

use super::actions::Action;
use super::lamp;
use crate::window::Page;

const RECENT_PROJECTS: usize = 6;
const LABEL_LENGTH: usize = 56;

#[derive(Debug, Clone, PartialEq)]
pub enum Entry {
    Note(String),
    Item(String, Action),
    Check(String, bool, Action),
    Submenu(String, Vec<Entry>),
    Separator,
}

fn item(label: &str, action: Action) -> Entry {
    Entry::Item(label.to_owned(), action)
}

pub fn entries(status: &Status, projects: &[Project], autostart: bool) -> Vec<Entry> {
    let lengths = vec![
        item("For 15 minutes", Action::PauseFor(15 * MINUTE)),
        item("For an hour", Action::PauseFor(HOUR)),
        item("Until tomorrow", Action::PauseUntilTomorrow),
    ];
    let mut entries = vec![
        Entry::Note(lamp::headline(status)),
        match lamp::is_red(status) {
            true => item("Resume recording", Action::Resume(Reach::Everywhere)),
            false => item("Pause recording", Action::Pause(Reach::Everywhere)),
        },
        Entry::Submenu("Pause for a while".to_owned(), lengths),
        Entry::Submenu("Pause a project".to_owned(), pause_entries(status, projects)),
        Entry::Submenu("Never record a project".to_owned(), never_record_entries(projects)),
        Entry::Separator,
    ];
    // GNOME shows no tooltip, and one line of a menu has no room for the remedy.
    if status.problems.iter().any(|problem| problem.kind != ProblemKind::Held) {
        entries.push(item("See what is wrong…", Action::Open(Page::History)));
    }
    match &status.last_update {
        Some(run) => entries.extend([
            Entry::Note(format!("{}: {}", project::name_of(&run.project), run.reason)),
            item(&format!("Undo the last update ({})", super::notifications::lines(run)), Action::Undo(run.id)),
        ]),
        None => entries.push(Entry::Note("No updates yet".to_owned())),
    }
    if status.held_runs > 0 {
        let runs = text::count(status.held_runs as usize, "held run", "held runs");
        entries.push(item(&format!("Review {runs}…"), Action::Open(Page::Review)));
    }
    entries.extend([
        item("Erase the last 15 minutes…", Action::Open(Page::Forget)),
        Entry::Separator,
        item("History", Action::Open(Page::History)),
        item("Memories", Action::Open(Page::Memories)),
        item("Settings", Action::Open(Page::Settings)),
        Entry::Separator,
        Entry::Submenu("Coding agents".to_owned(), status.hosts.iter().map(host_entry).collect()),
        Entry::Check("Start at login".to_owned(), autostart, Action::StartAtLogin(!autostart)),
        item("Quit", Action::Quit),
    ]);
    entries
}

fn host_entry(HostView { id, name, state, .. }: &HostView) -> Entry {
    let action = Action::SwitchHost { id: id.clone(), on: !state.is_on() };
    Entry::Check(format!("{name} ({})", state.describe()), state.is_on(), action)
}

fn pause_entries(status: &Status, projects: &[Project]) -> Vec<Entry> {
    let by_user =
        status.pauses.iter().map(|view| &view.pause).filter(|p| p.cause == Cause::User && p.part == Part::Everything);
    let paused: Vec<&Path> = by_user
        .filter_map(|pause| if let Reach::Project(root) = &pause.reach { Some(&**root) } else { None })
        .collect();
    let action =
        |root: &Path, is_paused| (if is_paused { Action::Resume } else { Action::Pause })(Reach::Project(root.into()));
    project_entries(projects, &paused, action)
}

fn never_record_entries(projects: &[Project]) -> Vec<Entry> {
    let never: Vec<&Path> =
        projects.iter().filter(|project| project.never_recorded).map(|p| &*p.workspace.root).collect();
    project_entries(projects, &never, |root, is_never| Action::NeverRecord { project: root.into(), never: !is_never })
}

/// The recent projects and the checked ones, by name, so that they keep their places while the menu is open.
fn project_entries(projects: &[Project], checked: &[&Path], action: impl Fn(&Path, bool) -> Action) -> Vec<Entry> {
    let recent = projects.iter().take(RECENT_PROJECTS).map(|project| &*project.workspace.root);
    let mut roots: Vec<&Path> = recent.chain(checked.iter().copied()).collect();
    roots.sort_by_key(|root| (root.file_name(), *root));
    roots.dedup();
    if roots.is_empty() {
        return vec![Entry::Note("No projects yet".to_owned())];
    }
    let entry = |root: &&Path| {
        let has_namesake = roots.iter().any(|other| other != root && other.file_name() == root.file_name());
        let label = match root.parent() {
            Some(parent) if has_namesake => format!("{} (in {})", project::name_of(root), project::name_of(parent)),
            _ => project::name_of(root),
        };
        Entry::Check(label, checked.contains(root), action(root, checked.contains(root)))
    };
    roots.iter().map(entry).collect()
}

pub fn build(app: &AppHandle, entries: &[Entry]) -> tauri::Result<Menu<Wry>> {
    let menu = Menu::new(app)?;
    entries.iter().try_for_each(|entry| menu.append(&*native(app, entry)?))?;
    Ok(menu)
}

fn native(app: &AppHandle, entry: &Entry) -> tauri::Result<Box<dyn IsMenuItem<Wry>>> {
    // A single ampersand would mark a shortcut key.
    let label = |text: &str| text::one_line(text, LABEL_LENGTH).replace('&', "&&");
    let no_key = None::<&str>;
    Ok(match entry {
        Entry::Note(text) => Box::new(MenuItem::new(app, label(text), false, no_key)?),
        Entry::Item(text, action) => Box::new(MenuItem::with_id(app, action.id(), label(text), true, no_key)?),
        Entry::Check(text, on, action) => {
            Box::new(CheckMenuItem::with_id(app, action.id(), label(text), true, *on, no_key)?)
        }
        Entry::Submenu(text, entries) => {
            let submenu = Submenu::new(app, label(text), true)?;
            entries.iter().try_for_each(|entry| submenu.append(&*native(app, entry)?))?;
            Box::new(submenu)
        }
        Entry::Separator => Box::new(PredefinedMenuItem::separator(app)?),
    })
}
