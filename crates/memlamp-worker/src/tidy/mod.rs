//! `memlamp tidy`: makes the suggestions that need no model, and queues a run for those that do.

mod gone_files;
mod split;

use std::sync::Arc;

use memlamp_core::history::{RunId, RunKind};
use memlamp_core::memory::Place;
use memlamp_core::project::Workspace;
use memlamp_core::settings::Writer;
use memlamp_folders::Folder;
use memlamp_ipc::{OwnAccount, SkippedProject, Tidy, Tidying};

use crate::accounts::Accounts;
use crate::catalog::Catalog;
use crate::context::Context;
use crate::destination::Destinations;
use crate::history::History;
use crate::{Result, inbox, refuse};

pub(crate) struct Tidier {
    pub context: Arc<Context>,
    pub accounts: Arc<Accounts>,
    pub catalog: Arc<Catalog>,
    pub history: Arc<History>,
}

enum ModelPass {
    Queued(RunId),
    /// There is nothing for a model to read.
    Needless,
    Impossible(String),
}

impl Tidier {
    pub fn tidy(&self, request: &Tidy) -> Result<Tidying> {
        let workspaces = match &request.workspace {
            Some(workspace) => vec![workspace.clone()],
            None => self.catalog.discovery.workspaces()?.into_iter().map(|(workspace, _)| workspace).collect(),
        };
        let mut tidying = Tidying::default();
        for workspace in &workspaces {
            let left_out = |why: String| SkippedProject { project: workspace.root.clone(), why };
            let writing = self.history.writing();
            // A suggestion holds a copy of its memories, and nothing is copied out of a paused project.
            if self.context.is_paused(workspace, None) {
                if request.workspace.is_some() {
                    return refuse("recording is off for this project, and a suggestion would copy its memories");
                }
                tidying.left_out.push(left_out("recording is off there".to_owned()));
                continue;
            }
            let files = inbox::unclaimed_files(&self.context, &self.catalog, workspace)?;
            let personal = Folder::of(Place::Personal, workspace, &self.context.paths);
            let mut changes = Vec::from_iter(split::suggest(&personal, &self.context.configuration().redactor));
            changes.extend(memlamp_writer::obvious_changes(&files));
            changes.extend(gone_files::suggest(&self.catalog.labeller, workspace, &files));
            tidying.suggested += inbox::offer(&self.context, &writing, workspace, changes)?;
            drop(writing);

            // Global memories alone need not be read again for every project.
            let has_own = files.iter().any(|file| file.memory.place != Place::Global || request.workspace.is_some());
            let pass = match request.with_model && has_own {
                true => self.queue_run(workspace, &request.accounts)?,
                false => ModelPass::Needless,
            };
            match pass {
                ModelPass::Queued(run) => tidying.runs.push(run),
                ModelPass::Impossible(why) => tidying.left_out.push(left_out(format!("no model was asked: {why}"))),
                ModelPass::Needless => {}
            }
        }
        Ok(tidying)
    }

    fn queue_run(&self, workspace: &Workspace, own: &[OwnAccount]) -> Result<ModelPass> {
        let context = &self.context;
        if context.settings(workspace).writer == Writer::Agent {
            return Ok(ModelPass::Impossible("writer is \"agent\"".to_owned()));
        }
        let pending = context.db.reader().pending_runs()?;
        let is_same = |other: &Workspace| other.root == workspace.root && other.config_dir == workspace.config_dir;
        if let Some(run) = pending.iter().find(|run| run.kind == RunKind::Tidy && is_same(&run.workspace)) {
            return Ok(ModelPass::Queued(run.id));
        }
        let destinations = Destinations { context, accounts: &self.accounts, own };
        let destination = match destinations.choose(workspace, None)? {
            Ok(destination) => destination,
            Err(why) => return Ok(ModelPass::Impossible(why)),
        };
        if let Some(why) = destinations.over_cap(workspace)? {
            return Ok(ModelPass::Impossible(why));
        }
        let run = context
            .db
            .step(|store| store.add_run_on(workspace, RunKind::Tidy, &destination.host, &destination.launch))?;
        context.announce_run(run);
        Ok(ModelPass::Queued(run))
    }
}
