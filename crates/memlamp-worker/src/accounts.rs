//! The accounts that serve runs: their secrets, which live here alone, and whether a call can be made on one.

use std::collections::HashMap;
use std::sync::Arc;

use memlamp_core::clock;
use memlamp_core::launch::{Launch, Secrets};
use memlamp_core::model::{BlockKind, Blocked};
use memlamp_core::pause::{Part, Subject};
use memlamp_core::project::Workspace;
use memlamp_store::PendingRun;
use parking_lot::Mutex;

use crate::context::Context;
use crate::{Result, blocked};

pub(crate) struct Accounts {
    context: Arc<Context>,
    /// By account.
    secrets: Mutex<HashMap<String, Secrets>>,
}

impl Accounts {
    pub fn new(context: &Arc<Context>) -> Self {
        Self { context: context.clone(), secrets: Mutex::default() }
    }

    pub fn learn_secrets(&self, account: &str, secrets: &Secrets) {
        let mut known = self.secrets.lock();
        if !secrets.0.is_empty() && !known.contains_key(account) {
            known.insert(account.to_owned(), secrets.clone());
            self.context.wakeups.tick();
        }
    }

    /// `None` if the account needs secrets that no hook has brought to this worker.
    pub fn secrets(&self, launch: &Launch) -> Option<Secrets> {
        if launch.needs_secrets { self.secrets.lock().get(&launch.account).cloned() } else { Some(Secrets::default()) }
    }

    /// What keeps a model call for this run from being made at this moment.
    pub fn blocked_by(&self, run: &PendingRun) -> Result<Option<Blocked>> {
        let ruling = self.context.ruling(&Subject::new(&run.workspace, run.session.as_deref()));
        if let Some(pause) = ruling.pauses.iter().find(|pause| pause.part == Part::Everything) {
            return Ok(Some(BlockKind::Paused.with(format!("recording is off {}", pause.reach.describe()))));
        }
        let settings = self.context.settings(&run.workspace);
        let today = self.context.db.writer().spend(&clock::day(clock::now()))?;
        let uses_host = settings.provider_url.0.is_empty();
        let needs_secrets = uses_host || !settings.provider_key_variable.is_empty();
        let host = memlamp_hosts::by_id(&run.host);
        let lacking = if uses_host && host.program(&run.launch).is_none() {
            Some(BlockKind::NoClient.with(host.name()))
        } else {
            (needs_secrets && self.secrets(&run.launch).is_none()).then(|| BlockKind::NoSecret.with(""))
        };
        Ok(blocked::by_cap(today, &settings).or(lacking))
    }

    /// Whether a refused write would be taken care of.
    pub fn runs_can_happen(&self, workspace: &Workspace) -> Result<bool> {
        let (pending, today) =
            self.context.db.look_up(|store| Ok((store.pending_runs()?, store.spend(&clock::day(clock::now()))?)))?;
        let is_stuck = |run: &PendingRun| {
            run.workspace.config_dir == workspace.config_dir
                && run.blocked_by.is_some_and(|kind| blocked::is_outage(kind) || kind == BlockKind::NoClient)
        };
        Ok(!pending.iter().any(is_stuck) && blocked::by_cap(today, &self.context.settings(workspace)).is_none())
    }
}
