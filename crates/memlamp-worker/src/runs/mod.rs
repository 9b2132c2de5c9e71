//! Runs: background work that asks a model. Each kind is a module here, which `runner` calls.

mod ask;
mod case;
mod checks;
mod fork;
mod job;
mod learn;
mod lessons;
mod model;
mod plan;
mod runner;
mod scheduler;
mod suggested_checks;
mod tidy;
mod turn;

pub(crate) use self::job::Services;
pub(crate) use self::scheduler::Scheduler;
