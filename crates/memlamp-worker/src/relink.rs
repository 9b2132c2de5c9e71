//! Follows a project whose folder was renamed or moved.

use std::path::PathBuf;
use std::sync::Arc;

use memlamp_core::history::RunKind;
use memlamp_core::memory::Place;
use memlamp_core::pause::{Pause, PauseFile, Reach};
use memlamp_core::project::Workspace;
use memlamp_core::{clock, paths, settings, text};
use memlamp_folders::{Folder, index, is_index};
use memlamp_ipc::{Notice, Relink, Relinked};
use memlamp_store::{Change, Identity, NewEntry};

use crate::catalog::Catalog;
use crate::context::Context;
use crate::history::History;
use crate::runs::Scheduler;
use crate::{Result, refuse};

pub(crate) struct Relinker {
    pub context: Arc<Context>,
    pub catalog: Arc<Catalog>,
    pub history: Arc<History>,
    pub scheduler: Arc<Scheduler>,
}

impl Relinker {
    pub fn relink(&self, Relink { old, new }: &Relink) -> Result<Relinked> {
        if old.root == new.root {
            return refuse("the old and the new folder are the same project");
        }
        let context = &self.context;
        let _schedule = self.scheduler.hold();
        self.scheduler.cancel_and_wait(|run| run.workspace.root == old.root);
        let writing = self.history.writing();
        let [from, to] = [old, new].map(|workspace| Folder::of(Place::Personal, workspace, &context.paths));
        let known = context.db.reader().workspaces()?;
        // `a-b` and `a/b` have one memory folder between them. Each keeps its own memories, and both get the rest.
        let is_shared = known.iter().any(|(other, _)| other.root != old.root && other.memory_dir == old.memory_dir);
        let (changes, memories) =
            if from == to { (Vec::new(), 0) } else { self.moves(&from, &to, is_shared.then_some(&old.root))? };
        let is_old = |pause: &Pause| pause.reach == Reach::Project(old.root.clone());
        let is_left_out = PauseFile::load(&context.paths).active(clock::now()).iter().any(is_old)
            || context.configuration().file.never_recorded().contains(&old.root);
        if changes.is_empty() && !is_left_out && !known.iter().any(|(known, _)| known.root == old.root) {
            return refuse(format!("memlamp knows nothing of a project at {}", old.root.display()));
        }
        // If the rest fails, the project is paused under both paths or the new one, which is the safe side.
        self.move_settings_and_pauses(old, new)?;

        let (moving_in, moving_out): (Vec<_>, Vec<_>) =
            changes.iter().cloned().partition(|change| change.file.path.starts_with(&to.path));
        writing.take_in_before(Some(old), &moving_out)?;
        writing.take_in_before(Some(new), &moving_in)?;
        let mut log_rows = 0;
        let personal = [from.path.as_path(), if is_shared { &from.path } else { &to.path }];
        let mut relink = |store: &memlamp_store::Store| store.relink(old, new, personal).map(|rows| log_rows = rows);
        context.long_job(|| {
            if changes.is_empty() {
                return context.db.step(relink);
            }
            let entry = NewEntry { workspace: Some(new), session: None, kind: RunKind::Relink };
            let reason = format!("Moved from {}", old.root.display());
            writing.write(changes, &reason, |store| relink(store).and_then(|()| store.add_entry(&entry))).map(drop)
        })?;
        self.catalog.revise();
        context.announce(Notice::Everything);
        Ok(Relinked { memories, log_rows })
    }

    /// The changes that take the files of one folder to another, and the number of memories among them. `leaving` is
    /// the project that moves, if another goes on using the old folder.
    fn moves(&self, from: &Folder, to: &Folder, leaving: Option<&PathBuf>) -> Result<(Vec<Change>, u32)> {
        let (mut changes, mut memories, mut files, mut staying) = (Vec::new(), 0, Vec::new(), Vec::new());
        for listed in from.list()? {
            let path = from.path_of(&listed.name);
            let maker = self.context.db.step(|store| store.project_that_made(&path))?.filter(|_| !is_index(&path));
            match leaving.zip(maker) {
                Some((leaving, maker)) if maker != *leaving => {
                    staying.push(index::MemoryChange { name: listed.name, before: None, after: None });
                }
                own => files.push((listed, leaving.is_some() && own.is_none())),
            }
        }
        for (listed, keeps_old_file) in files {
            let deletion = from.change(&listed.name, None)?;
            let mut addition = Change::new(to.change(&listed.name, deletion.before.clone())?, Place::Personal);
            let file = &mut addition.file;
            if is_index(&file.path) {
                let mut lines = deletion.before.clone().unwrap_or_default();
                if !staying.is_empty() {
                    lines = index::update(&text::decode(&lines), &staying, |_| None).into_bytes();
                }
                file.after = Some(index::joined(file.before.as_deref(), &lines));
            } else if file.before.is_some() && file.before != file.after {
                return refuse(format!("both projects have a different {}; rename or forget one first", listed.name));
            }
            memories += u32::from(!is_index(&file.path));
            addition.origin = self.context.db.writer().origins(&deletion.path)?.into_iter().next().unwrap_or_default();
            addition.link = deletion.path.is_symlink().then(|| paths::resolve(&deletion.path));
            if addition.file.before.is_none() && !keeps_old_file {
                addition.identity = Identity::MovedFrom(deletion.path.clone());
            }
            changes.extend((addition.file.before != addition.file.after).then_some(addition));
            changes.extend((!keeps_old_file).then(|| Change::new(deletion, Place::Personal)));
        }
        if leaving.is_some() {
            let index = from.index_change(changes.iter().map(|change| &change.file))?;
            changes.extend(index.map(|file| Change::new(file, Place::Personal)));
        }
        Ok((changes, memories))
    }

    fn move_settings_and_pauses(&self, old: &Workspace, new: &Workspace) -> Result<()> {
        let paths = &self.context.paths;
        settings::move_project(paths, &old.root, &new.root)?;
        Ok(PauseFile::edit(paths, |file| {
            for pause in file.end(|pause| pause.reach == Reach::Project(old.root.clone())) {
                // A project that was copied is still there, and must stay paused.
                if old.root.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                    file.add(pause.clone());
                }
                file.add(Pause { reach: Reach::Project(new.root.clone()), ..pause });
            }
        })?)
    }
}
