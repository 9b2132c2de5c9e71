//! Hands what an importer finds to the worker in batches, and keeps the count.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use memlamp_core::log::ImportedRow;
use memlamp_core::project::Workspace;
use memlamp_core::redact::Redactor;
use memlamp_core::text;
use memlamp_ipc::{ImportLog, ImportMemories, Imported, ImportedFile};
use serde::Serialize;

use crate::here::Here;
use crate::style::{self, AMBER, paint, printable};

/// Escaping can make text six times as long, and a request still fits its limit.
const BATCH_BYTES: usize = 4 << 20;
const BATCH_ROWS: usize = 2_000;
const SKIPS_SHOWN: usize = 40;

pub struct Delivery<'a> {
    pub here: &'a Here,
    pub redactor: Redactor,
    pub progress: ProgressBar,
    waiting: Vec<ImportLog>,
    /// The number of rows in `waiting`, and their bytes.
    load: (usize, usize),
    overwrite: bool,
    report: Report,
}

#[derive(Default, Serialize)]
pub struct Report {
    dry_run: bool,
    memories: Tally,
    log_rows: Tally,
    projects: BTreeSet<PathBuf>,
    skipped: Vec<Skipped>,
    /// The memories that differ from this machine's, which were kept. They are among the skipped too.
    conflicts: Vec<String>,
    /// The memories that an earlier export brought and that this one lacks.
    missing: BTreeSet<String>,
    /// The memories that seem to hold a secret.
    with_secrets: Vec<PathBuf>,
    held: bool,
}

#[derive(Default, Serialize)]
struct Tally {
    added: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    updated: Option<NonZeroU32>,
    present: u32,
}

#[derive(Serialize)]
struct Skipped {
    what: String,
    why: String,
}

impl<'a> Delivery<'a> {
    pub fn new(here: &'a Here, dry_run: bool, overwrite: bool) -> Result<Self> {
        let style = ProgressStyle::with_template("Importing {bar:30} {human_pos}/{human_len} {eta}")?;
        Ok(Self {
            here,
            redactor: Redactor::new(&here.settings.general.patterns.0),
            progress: ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear),
            waiting: Vec::new(),
            load: (0, 0),
            overwrite,
            report: Report { dry_run, ..Report::default() },
        })
    }

    pub fn skip(&mut self, what: impl Into<String>, why: impl Into<String>) {
        self.report.skipped.push(Skipped { what: what.into(), why: why.into() });
    }

    pub fn is_missing(&mut self, name: String) {
        self.report.missing.insert(name);
    }

    /// Each batch is one entry of the history, which `undo` takes back.
    pub fn memories(&mut self, workspace: &Workspace, source: &str, files: Vec<ImportedFile>) -> Result<()> {
        self.progress.inc_length(files.len() as u64);
        let mut files = files.into_iter().peekable();
        while files.peek().is_some() {
            let mut bytes = 0;
            let next = || files.next_if(|_| bytes < BATCH_BYTES).inspect(|file| bytes += file.content.len());
            let files: Vec<_> = std::iter::from_fn(next).collect();
            let (count, dry_run, overwrite) = (files.len() as u64, self.report.dry_run, self.overwrite);
            let request =
                ImportMemories { workspace: workspace.clone(), source: source.to_owned(), files, dry_run, overwrite };
            let imported = self.here.call(request)?;
            self.report.memories.add(&imported);
            self.report.projects.insert(workspace.root.clone());
            self.report.with_secrets.extend(imported.with_secrets);
            self.report.held |= imported.is_held;
            self.report.conflicts.extend(imported.conflicts.iter().map(|(name, _)| name.clone()));
            for (name, why) in imported.conflicts.into_iter().chain(imported.skipped) {
                self.skip(name, why);
            }
            self.progress.inc(count);
        }
        Ok(())
    }

    pub fn row(&mut self, workspace: &Workspace, row: ImportedRow) -> Result<()> {
        let files: usize = row.files_read.iter().chain(&row.files_changed).map(String::len).sum();
        self.load = (self.load.0 + 1, self.load.1 + row.text.len() + files);
        let dry_run = self.report.dry_run;
        match self.waiting.iter_mut().find(|batch| batch.workspace == *workspace) {
            Some(batch) => batch.rows.push(row),
            None => self.waiting.push(ImportLog { workspace: workspace.clone(), rows: vec![row], dry_run }),
        }
        if self.load.0 >= BATCH_ROWS || self.load.1 >= BATCH_BYTES { self.send_rows() } else { Ok(()) }
    }

    pub fn row_is_present(&mut self, workspace: &Workspace) {
        self.report.log_rows.present += 1;
        self.report.projects.insert(workspace.root.clone());
    }

    fn send_rows(&mut self) -> Result<()> {
        self.load = (0, 0);
        for batch in std::mem::take(&mut self.waiting) {
            self.report.projects.insert(batch.workspace.root.clone());
            let imported = self.here.call(batch)?;
            self.report.log_rows.add(&imported);
            for (what, why) in imported.skipped {
                self.skip(what, why);
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Report> {
        self.send_rows()?;
        Ok(self.report)
    }
}

impl Tally {
    fn add(&mut self, imported: &Imported) {
        self.added += imported.added;
        self.updated = NonZeroU32::new(self.updated.map_or(0, NonZeroU32::get) + imported.updated);
        self.present += imported.present;
    }
}

impl Report {
    pub fn in_words(&self) -> String {
        let verb = if self.dry_run { "Would import" } else { "Imported" };
        let mut lines = Vec::new();
        for (tally, one, many) in [(&self.memories, "memory", "memories"), (&self.log_rows, "log row", "log rows")] {
            let added = text::count(tally.added as usize, one, many);
            match (tally.added, tally.present) {
                (0, 0) => {}
                (_, 0) => lines.push(format!("{verb} {added}.")),
                (_, present) => lines.push(format!("{verb} {added}; {present} had come before.")),
            }
        }
        if let Some(updated) = self.memories.updated {
            let verb = if self.dry_run { "Would update" } else { "Updated" };
            lines.push(format!("{verb} {}.", text::count(updated.get() as usize, "memory", "memories")));
        }
        if lines.is_empty() {
            lines.push(format!("{verb} nothing."));
        }
        lines.extend(self.projects.iter().map(|root| printable(&format!("  Project: {}", root.display()))));
        lines.extend(self.held.then(|| "The memories are held for the user's review.".to_owned()));
        lines.extend(self.with_secrets.iter().map(|file| style::secret_warning(file.display())));
        let skipped = self.skipped.iter().take(SKIPS_SHOWN);
        lines.extend(skipped.map(|Skipped { what, why }| paint(AMBER, format!("Skipped {what}: {why}"))));
        let more = self.skipped.len().saturating_sub(SKIPS_SHOWN);
        lines.extend((more > 0).then(|| format!("Skipped {more} more, which --json lists.")));
        if !self.conflicts.is_empty() {
            let conflicts = text::count(self.conflicts.len(), "conflict", "conflicts");
            lines.push(format!("{conflicts}: this machine's version stays. Add --overwrite to take the imported one."));
        }
        if !self.missing.is_empty() {
            let names = printable(&Vec::from_iter(self.missing.iter().take(SKIPS_SHOWN).cloned()).join(", "));
            lines.push(format!(
                "An earlier export had {names}, and this one does not. `memlamp forget NAME` removes one."
            ));
        }
        lines.join("\n")
    }
}
