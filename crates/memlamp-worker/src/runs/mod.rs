//! Runs: judge, draft, check, write.

mod check;
mod fork;
mod memories;
mod model;
mod obstacles;
mod pipeline;
mod provenance;
mod replies;
mod request;
mod scheduler;
pub(crate) mod signals;

pub(crate) use model::hide_window;
pub(crate) use obstacles::{over_cap, remedy};
pub(crate) use scheduler::Scheduler;
