//! Wires the parts together. Each is given only the parts above it here, so none can reach back.
//!
//! A thread that needs several locks takes them in this order:
//!
//! 1. the scheduler's hold
//! 2. the history's `writing`
//! 3. the intake's spool
//! 4. the database's reader
//! 5. the database's writer
//!
//! Every other lock guards one piece of state, and none of these five is taken while it is held. Recall is the exception:
//! it holds a lock of its own while it takes the fifth for stored vectors. A hook takes only the third and the fifth, and
//! does not wait for either during a long job.

use std::sync::Arc;

use memlamp_core::paths::Paths;

use crate::Result;
use crate::accounts::Accounts;
use crate::catalog::Catalog;
use crate::checks::{CheckRequests, Checks};
use crate::chores::Chores;
use crate::context::Context;
use crate::history::History;
use crate::hooks::Hooks;
use crate::inbox::Inbox;
use crate::intake::Intake;
use crate::learning::Learner;
use crate::memories::{Editor, Finder, Importer};
use crate::purge::Purger;
use crate::relink::Relinker;
use crate::review::Review;
use crate::runs::{Scheduler, Services};
use crate::session_import::SessionImporter;
use crate::sessions::Sessions;
use crate::status::StatusBoard;
use crate::ticker::Ticker;
use crate::tidy::Tidier;

/// The program that a worker runs in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// `memlamp worker`.
    Headless,
    /// The tray, which takes over from a headless worker.
    Tray,
}

pub(crate) struct Worker {
    pub mode: Mode,
    pub context: Arc<Context>,
    pub sessions: Arc<Sessions>,
    pub accounts: Arc<Accounts>,
    pub catalog: Arc<Catalog>,
    pub intake: Arc<Intake>,
    pub history: Arc<History>,
    pub checks: Arc<Checks>,
    pub status: Arc<StatusBoard>,
    pub scheduler: Arc<Scheduler>,
    pub hooks: Hooks,
    pub finder: Arc<Finder>,
    pub editor: Arc<Editor>,
    pub check_requests: CheckRequests,
    pub importer: Importer,
    pub session_importer: SessionImporter,
    pub review: Review,
    pub inbox: Inbox,
    pub learner: Arc<Learner>,
    pub tidier: Tidier,
    pub relinker: Relinker,
    pub purger: Arc<Purger>,
}

/// Builds a part from clones of the named variables, which are its fields.
macro_rules! wire {
    ($part:ident { $($field:ident),+ }) => { $part { $($field: $field.clone()),+ } };
}

impl Worker {
    pub fn new(paths: &Paths, mode: Mode) -> Result<Self> {
        let context = Arc::new(Context::new(paths)?);
        let sessions = Arc::new(Sessions::default());
        let accounts = Arc::new(Accounts::new(&context));
        let catalog = Arc::new(Catalog::new(&context));
        let intake = Arc::new(Intake::new(&context));
        let history = Arc::new(History::new(&context, &catalog));
        let checks = Arc::new(Checks::new(&context, &catalog, &intake));
        let status = Arc::new(StatusBoard::new(&context, &catalog));
        let finder = Arc::new(wire!(Finder { context, catalog, sessions }));
        let editor = Arc::new(wire!(Editor { context, catalog, finder, history, sessions }));
        let scheduler = Arc::new(Scheduler::new(wire!(Services { context, accounts, catalog, history, sessions })));
        Ok(Self {
            hooks: wire!(Hooks { context, accounts, catalog, checks, intake, sessions, status }),
            check_requests: wire!(CheckRequests { context, catalog, editor, finder }),
            importer: wire!(Importer { context, history }),
            session_importer: SessionImporter::new(&context),
            review: wire!(Review { context, catalog, finder, history, scheduler }),
            inbox: wire!(Inbox { context, catalog, history }),
            learner: Arc::new(wire!(Learner { context, accounts, scheduler })),
            tidier: wire!(Tidier { context, accounts, catalog, history }),
            relinker: wire!(Relinker { context, catalog, history, scheduler }),
            purger: Arc::new(wire!(Purger { context, catalog, checks, history, intake, scheduler, sessions })),
            mode,
            context,
            sessions,
            accounts,
            catalog,
            intake,
            history,
            checks,
            editor,
            status,
            scheduler,
            finder,
        })
    }

    pub fn chores(&self) -> Chores {
        let Self { context, accounts, catalog, checks, history, intake, learner, purger, sessions, .. } = self;
        wire!(Chores { context, accounts, catalog, checks, history, intake, learner, purger, sessions })
    }

    pub fn ticker(&self) -> Ticker {
        Ticker::new(&self.context, &self.catalog, &self.scheduler, &self.status)
    }
}
