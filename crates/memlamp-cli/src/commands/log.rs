//! `memlamp log`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use memlamp_core::clock::{self, Millis};
use memlamp_core::log::{LogKind, LogQuery, LogRow};
use memlamp_core::{project, text};
use strum::VariantNames;

use crate::here::Here;
use crate::style::{CYAN, DIM, paint, printable};

#[derive(clap::Args)]
pub struct Log {
    /// Words to search for. Without them, the newest rows
    words: Vec<String>,
    /// At most this many
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: u32,
    #[command(flatten)]
    within: super::runs::Within,
    /// Only rows of these kinds, with commas between them
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(LogKind::VARIANTS).try_map(|kind| kind.parse::<LogKind>()))]
    kind: Vec<LogKind>,
    /// Only rows about this file or folder
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// From this date or time, or from this long ago: 2027-01-31, 2h
    #[arg(long, value_name = "TIME", value_parser = clock::parse_moment)]
    since: Option<Millis>,
    /// Up to this time, or to the end of this date
    #[arg(long, value_name = "TIME", value_parser = end_of)]
    until: Option<Millis>,
    /// These rows, in full
    #[arg(long, value_delimiter = ',', value_name = "ID")]
    id: Vec<i64>,
    /// What happened before and after this row
    #[arg(long, value_name = "ID", conflicts_with = "words")]
    around: Option<i64>,
}

fn end_of(text: &str) -> Result<Millis> {
    let moment = clock::parse_moment(text)?;
    Ok(if clock::day(moment) == text.trim() { clock::next_midnight(moment) } else { moment })
}

pub fn run(here: &Here, Log { words, limit, within, kind, file, since, until, id, around }: Log) -> Result<String> {
    let (workspace, session) = within.resolve(here)?;
    let inside = |file: PathBuf| {
        let project = workspace.as_ref().unwrap_or(&here.workspace);
        let as_typed = file.is_relative().then(|| file.to_string_lossy().replace('\\', "/"));
        project
            .relative(&here.absolute(&file))
            .or(as_typed)
            .with_context(|| format!("{} is outside the project", file.display()))
    };
    let file = file.map(inside).transpose()?.filter(|file| !file.is_empty());
    let (in_full, names_project, words) =
        (!id.is_empty(), workspace.is_none(), (!words.is_empty()).then(|| words.join(" ")));
    let query = LogQuery {
        run: None,
        workspace,
        words,
        kinds: kind,
        file,
        session,
        since,
        until,
        ids: id,
        around,
        before: None,
        limit: Some(limit),
    };
    let entry = |row: &LogRow| {
        let kind = row.label.as_ref().map_or(row.kind.to_string(), |label| format!("{} {label}", row.kind));
        let project = if names_project { format!(" {}", project::name_of(&row.project)) } else { String::new() };
        let heading = format!("{:>6} {}{project} {}", row.id, clock::display(row.at), row.host);
        let heading = paint(DIM, heading.trim_end());
        let text = if in_full {
            format!("\n{}\n", printable(&row.text))
        } else {
            format!(" {}", text::one_line(&row.text, 140))
        };
        format!("{heading} {}{text}\n", paint(CYAN, kind))
    };
    here.show(&here.call(query)?, |rows| {
        if rows.is_empty() { "Nothing in the log matches.".into() } else { rows.iter().map(entry).collect() }
    })
}
