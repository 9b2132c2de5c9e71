//! Evaluates checks against what an agent is about to do, and decides how often one may stop it.
//!
//! There are no files, clock or host here. The caller keeps a [`CheckSet`] for each project and a [`Session`] for each
//! session, and counts the [`Event`]s.
//!
//! ```
//! use memlamp_checks::{CheckSet, EventKind, Session};
//! use memlamp_core::call::CallDetail;
//! use memlamp_core::memory::Check;
//! use memlamp_shell::{Dialect, Effects, Line};
//!
//! let checks = Check::parse("on: command, match: 'npm '")?;
//! let set = CheckSet::new(checks.iter().map(|check| ("use-pnpm", check)));
//! let call = CallDetail::new("shell").with_shell(&Line::parse("cd web && npm ci", Dialect::Bash), &Effects::default());
//!
//! let mut session = Session::default();
//! session.prompt("install the packages");
//! assert_eq!(session.before_call(&set, None, &call).held_by[0].memory, "use-pnpm");
//! session.batch_ended(None);
//!
//! // The agent insists, and is let through.
//! let verdict = session.before_call(&set, None, &call);
//! assert!(!verdict.holds());
//! assert_eq!(verdict.events[0].kind, EventKind::Overruled);
//! session.after_call(&call);
//! # Ok::<(), memlamp_core::Error>(())
//! ```
//!
//! # Cost
//!
//! Building a set parses its patterns and compiles none. A pattern is compiled when a text first has the literals that
//! it requires, and a pattern that is only literals never is. A set drops what it compiled once that passes 4 MB. Each
//! check, and each evaluation, has a budget of steps; a check that runs out does not fire.

mod action;
mod backtest;
mod history;
mod rule;
mod search;
mod session;
mod set;

pub use action::Action;
pub use backtest::{BACKTEST_TURNS, Backtest, Hit, LoggedTurn, Refusal, backtest};
pub use history::History;
pub use session::{Event, EventKind, Session, Verdict};
pub use set::{CheckKey, CheckSet};
