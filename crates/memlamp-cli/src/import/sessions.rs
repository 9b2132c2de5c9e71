//! `memlamp import sessions`. The worker reads the transcripts, a step at a time, so ending this command stops it.

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use memlamp_core::text;
use memlamp_ipc::{ImportSessions, LeftOut, PastCounts, SessionsImported};

use crate::here::Here;
use crate::style::printable;

pub fn run(here: &Here, all: bool, dry_run: bool) -> Result<String> {
    let style = ProgressStyle::with_template("Reading transcripts {bar:30} {human_pos}/{human_len} {eta}")?;
    let progress = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    progress.tick();
    let mut request = ImportSessions {
        workspace: (!all).then(|| here.workspace.clone()),
        config_dir: Some(here.workspace.config_dir.clone()),
        dry_run,
        in_steps: true,
        next: None,
    };
    let report = loop {
        let report = here.call(request.clone())?;
        progress.set_length(report.transcripts.into());
        progress.set_position(report.transcripts_read.into());
        if report.next.is_none() {
            break report;
        }
        request.next = report.next;
    };
    drop(progress);
    here.show(&report, |report| match report.transcripts {
        0 if all => "There are no transcripts to import.".to_owned(),
        0 => "This project has no transcripts to import. Add --all for those of every project.".to_owned(),
        _ if report.dry_run || report.total.prompts == 0 => in_words(report),
        _ => in_words(report) + &here.hint("`memlamp learn` suggests memories for what you kept saying in them."),
    })
}

fn in_words(report: &SessionsImported) -> String {
    let verb = if report.dry_run { "Would import" } else { "Imported" };
    let mut lines = vec![match report.total.sessions {
        0 => format!("{verb} nothing."),
        _ => format!("{verb} {}, as {}.", amounts(&report.total), count(report.total.log_rows, "log row")),
    }];
    for one in &report.projects {
        let host = memlamp_hosts::by_id(&one.host).name();
        lines.push(printable(&format!("  {} ({host}): {}", one.project.display(), amounts(&one.counts))));
    }
    for left_out in &report.left_out {
        lines.push(format!("Left out {}: {}.", count(left_out.sessions, "session"), reason(left_out.why)));
    }
    lines.join("\n")
}

fn amounts(counts: &PastCounts) -> String {
    format!("{} with {}", count(counts.sessions, "session"), count(counts.turns, "turn"))
}

fn count(number: u32, thing: &str) -> String {
    text::count(number as usize, thing, &format!("{thing}s"))
}

fn reason(why: LeftOut) -> &'static str {
    match why {
        LeftOut::Present => "imported before",
        LeftOut::NothingNew => "no turn to add",
        LeftOut::InLog => "in the log already",
        LeftOut::AfterConnecting => "begun after memlamp was first connected",
        LeftOut::MemlampRan => "memlamp has run there",
        LeftOut::Purged => "purged",
        LeftOut::Paused => "paused, or never recorded",
        LeftOut::Unreadable => "the transcript cannot be read",
    }
}
