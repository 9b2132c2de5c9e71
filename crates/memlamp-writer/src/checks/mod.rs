//! The checks in a draft: each is tried on the log, may be revised once, and is left out if it is refused. Its memory is
//! written all the same.

mod repeats;
mod revision;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use memlamp_core::memory::{Check, Document, Memory, Place};
use memlamp_core::text;

use crate::{Case, Edit, Model, Plan, Target, Writer};

/// What is known of checks outside the case.
pub trait CheckLog {
    /// One trial for each check, in their order.
    fn try_checks(&self, checks: &[Check]) -> Vec<Trial>;

    /// Whether the user wrote or accepted this check of the memory at `path`.
    fn is_users(&self, path: &Path, check: &Check) -> bool;
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Trial {
    pub turns: usize,
    /// In how many of those it would have fired.
    pub hits: usize,
    /// Those hits that the drafter may be shown, newest first.
    pub examples: Vec<Example>,
    /// Why it must not be saved.
    pub refusal: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Example {
    pub prompt: String,
    pub action: String,
}

/// What the user is told of a draft's checks, in whole sentences.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct CheckReport {
    /// What was done about the rules that the user had to repeat.
    pub repeats: Vec<String>,
    /// The checks that were refused or removed.
    pub losses: Vec<String>,
}

/// By the check's id.
type Trials = HashMap<String, Trial>;

/// One memory that the draft writes.
struct Written {
    /// Among the plan's edits.
    position: usize,
    name: String,
    document: Document,
    /// As it was drafted, except that its checks follow the revision.
    new: Memory,
    old: Option<Memory>,
}

impl Writer<'_> {
    /// Changes the plan's files in place. If the revision cannot be had, the checks stand or fall as they were drafted.
    pub fn settle_checks<M: Model>(
        self,
        case: &Case,
        plan: &mut Plan,
        log: &dyn CheckLog,
        model: &mut M,
    ) -> CheckReport {
        let edits = plan.edits.iter().enumerate();
        let mut files: Vec<_> = edits.filter_map(|(position, edit)| Written::read(case, position, edit)).collect();
        let mut trials = Trials::new();
        try_new_checks(&files, log, &mut trials);
        revision::revise(self, &mut files, &trials, model);
        try_new_checks(&files, log, &mut trials);

        let mut report = CheckReport::default();
        for mut file in files {
            let drafted = file.document.render();
            report.losses.extend(file.drop_refused(&trials));
            if file.document.set_checks(&file.new.checks).is_err() {
                report.losses.push(format!("The checks of {} could not be written.", file.name));
                file.new.checks.clear();
                let _ = file.document.set_checks(&[]);
            }
            let lost = file.lost_checks();
            let is_users = |check: &&Check| file.old.as_ref().is_some_and(|old| log.is_users(&old.path, check));
            let is_replaced = file.added_checks().next().is_some() && !lost.iter().any(is_users);
            if !lost.is_empty() && file.is_reworded() {
                report.losses.push(format!("{} no longer has the check for its old rule.", file.name));
            } else if !lost.is_empty() && !is_replaced {
                plan.concerns.push(format!("{} would lose a check, although its rule stands", file.name));
            }
            report.repeats.extend(repeats::strengthen(&mut file));
            let content = file.document.render();
            if content != drafted {
                plan.edits[file.position].content = Some(content);
            }
        }
        report
    }
}

fn try_new_checks(files: &[Written], log: &dyn CheckLog, trials: &mut Trials) {
    let untried = files.iter().flat_map(Written::added_checks).filter(|check| !trials.contains_key(&check.id));
    let checks: Vec<Check> = untried.cloned().collect();
    if !checks.is_empty() {
        trials.extend(checks.iter().map(|check| check.id.clone()).zip(log.try_checks(&checks)));
    }
}

impl Written {
    /// `None` for a deletion, and for the index.
    fn read(case: &Case, position: usize, edit: &Edit) -> Option<Self> {
        let content = edit.content.as_deref()?;
        let (path, place) = match &edit.target {
            Target::Existing(file) | Target::NewGlobal { moved_from: Some(file), .. } => {
                (file.path.clone(), file.place)
            }
            Target::New(name) | Target::NewGlobal { name, .. } => (PathBuf::from(name.as_str()), Place::Personal),
        };
        let parse = |bytes: &[u8]| Memory::parse(&path, place, 0, bytes);
        let (new, old) = (parse(content.as_bytes()), case.file(&path).map(|file| parse(&file.bytes)));
        (!new.is_index()).then(|| Self {
            position,
            name: new.file_name(),
            document: Document::parse(content),
            new,
            old,
        })
    }

    fn old_checks(&self) -> &[Check] {
        self.old.as_ref().map_or(&[], |old| &old.checks)
    }

    fn earlier(&self, check: &Check) -> Option<&Check> {
        self.old_checks().iter().find(|old| old.id == check.id)
    }

    fn added_checks(&self) -> impl Iterator<Item = &Check> {
        self.new.checks.iter().filter(|check| self.earlier(check).is_none())
    }

    fn lost_checks(&self) -> Vec<&Check> {
        self.old_checks().iter().filter(|old| self.new.checks.iter().all(|check| check.id != old.id)).collect()
    }

    /// Whether the rule no longer begins as it did, so that it may have been reversed.
    fn is_reworded(&self) -> bool {
        let Some(old) = &self.old else { return false };
        let first_line = old.body.lines().next().unwrap_or_default();
        let opening = first_line.split(". ").next().unwrap_or_default().trim_end_matches(['.', '。', ' ']);
        !self.new.body.starts_with(opening) || (opening.is_empty() && self.new.description != old.description)
    }

    /// Leaves the checks that are to be written, and says why any other was refused. Whether an older check is switched
    /// on stays as the user left it.
    fn drop_refused(&mut self, trials: &Trials) -> Vec<String> {
        let (mut kept, mut refusals) = (Vec::<Check>::new(), Vec::new());
        for check in &self.new.checks {
            let refusal = check.problem.as_ref().or_else(|| trials.get(&check.id)?.refusal.as_ref());
            match (self.earlier(check), refusal) {
                _ if kept.iter().any(|other| other.id == check.id) => {}
                (Some(earlier), _) => kept.push(earlier.clone()),
                (None, Some(refusal)) => {
                    refusals.push(format!("A check for {} was left out: {}.", self.name, text::one_line(refusal, 200)));
                }
                (None, None) => kept.extend(check.enabled.then(|| check.clone())),
            }
        }
        self.new.checks = kept;
        refusals
    }
}
