//! `memlamp inbox`, `accept` and `dismiss`.

use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use memlamp_core::history::Run;
use memlamp_core::memory::{self, Document};
use memlamp_core::suggestion::{SuggestedFile, Suggestion, SuggestionId};
use memlamp_core::{clock, paths, project, text};
use memlamp_ipc::{self as ipc, EditedFile, GetInbox};

use super::runs;
use crate::here::Here;
use crate::style::{self, AMBER, BOLD, CYAN, DIM, paint, printable};

const QUOTATIONS_IN_BRIEF: usize = 2;
const EMPTY: &str = "The inbox is empty.";

#[derive(clap::Args)]
pub struct Inbox {
    /// Show this suggestion, with its evidence and its diff
    id: Option<SuggestionId>,
    #[command(flatten)]
    within: Within,
}

#[derive(clap::Args)]
struct Within {
    /// One project's suggestions and the global ones: this project, or the one with this path or name
    #[arg(long, value_name = "PATH or NAME")]
    project: Option<Option<String>>,
}

#[derive(clap::Args)]
pub struct Chosen {
    #[arg(value_name = "ID", required_unless_present = "all")]
    ids: Vec<SuggestionId>,
    /// Every suggestion in the inbox
    #[arg(long, conflicts_with = "ids")]
    all: bool,
    #[command(flatten)]
    within: Within,
}

#[derive(clap::Args)]
pub struct Accept {
    #[command(flatten)]
    chosen: Chosen,
    /// Change each file in your editor first
    #[arg(long, conflicts_with = "all")]
    edit: bool,
    /// Give the memory this text instead
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["all", "edit"])]
    text: Option<String>,
    /// Write an edit in the repository even if it seems to hold a secret
    #[arg(long)]
    force: bool,
}

impl Within {
    fn inbox(&self, here: &Here) -> Result<ipc::Inbox> {
        let project = self.project.as_ref().map(|name| here.project(name.as_deref())).transpose()?;
        here.call(GetInbox { project: project.map(|found| found.root) })
    }
}

impl Chosen {
    fn suggestions(&self, here: &Here) -> Result<Vec<Suggestion>> {
        let mut waiting = self.within.inbox(here)?.suggestions;
        for id in &self.ids {
            find(&waiting, *id)?;
        }
        waiting.retain(|suggestion| self.all || self.ids.contains(&suggestion.id));
        Ok(waiting)
    }
}

fn find(waiting: &[Suggestion], id: SuggestionId) -> Result<&Suggestion> {
    let missing =
        || format!("there is no suggestion {id} in the inbox: it may have been decided, or its memory has changed");
    waiting.iter().find(|suggestion| suggestion.id == id).with_context(missing)
}

pub fn list(here: &Here, Inbox { id, within }: &Inbox) -> Result<String> {
    let inbox = within.inbox(here)?;
    let if_empty = "No suggestions. `memlamp learn` and `memlamp tidy` look for some.";
    let Some(id) = id else { return here.show(&inbox.suggestions, |_| in_words(here, &inbox, if_empty)) };
    let choice = here.hint(format_args!(
        "`memlamp accept {id}` writes this, with --edit in your words; `memlamp dismiss {id}` drops it."
    ));
    here.show(&[find(&inbox.suggestions, *id)?], |[suggestion]| in_full(suggestion) + &choice)
}

pub fn in_words(here: &Here, inbox: &ipc::Inbox, if_empty: &str) -> String {
    let mut words: String =
        inbox.suggestions.iter().map(|suggestion| heading(suggestion, QUOTATIONS_IN_BRIEF)).collect();
    words += &match inbox.suggestions.is_empty() {
        true => if_empty.to_owned(),
        false => {
            here.hint("`memlamp inbox ID` shows one's diff. Then `memlamp accept ID`, `dismiss ID` or `accept --all`.")
        }
    };
    if inbox.pending_runs > 0 {
        let left = text::count(inbox.pending_runs as usize, "run is", "runs are");
        let why = inbox.waiting_because.as_ref().map(|why| format!(" {}.", paint(AMBER, why))).unwrap_or_default();
        words += &format!("\n{left} still to come.{why}");
    }
    words
}

fn heading(suggestion: &Suggestion, quotations: usize) -> String {
    let Suggestion { id, kind, title, reason, project, evidence, .. } = suggestion;
    let place = project.as_deref().map_or_else(|| "all projects".to_owned(), project::name_of);
    let (kind, title) = (paint(CYAN, format!("{kind:<8}")), paint(BOLD, title));
    let mut words = format!("{id:>5} {kind} {title}  {}\n{:15}{}\n", paint(DIM, place), "", printable(reason));
    for said in evidence.iter().take(quotations) {
        words += &format!("{:15}{}\n", "", paint(DIM, format!("{} “{}”", clock::day(said.at), said.text)));
    }
    words
}

fn in_full(suggestion: &Suggestion) -> String {
    heading(suggestion, usize::MAX)
        + &suggestion.files.iter().map(|file| runs::file_in_full(&file.change)).collect::<String>()
}

pub fn accept(here: &Here, Accept { chosen, edit, text, force }: &Accept) -> Result<String> {
    ensure!(text.is_none() || chosen.ids.len() == 1, "--text is for one suggestion at a time");
    let (mut written, mut failures) = (Vec::<Run>::new(), Vec::new());
    for suggestion in chosen.suggestions(here)? {
        let edits = match text {
            Some(text) => with_text(here, &suggestion, text).map(|file| vec![file]),
            None if *edit => written_files(&suggestion).map(|file| in_editor(here, file)).collect(),
            None => Ok(Vec::new()),
        };
        let edits = match edits {
            Ok(edits) => edits,
            Err(error) => {
                failures.push(format!("suggestion {}: {error:#}", suggestion.id));
                break;
            }
        };
        match here.call(ipc::Accept { id: suggestion.id, edits: edits.clone(), force: *force }) {
            Ok(run) => written.push(run),
            Err(error) => {
                let own = edits.iter().filter(|_| *edit).map(|file| format!("\nYour text was:\n{}", file.content));
                failures.push(format!("suggestion {}: {error:#}{}", suggestion.id, own.collect::<String>()));
            }
        }
    }
    let line = |run: &Run| {
        let (reason, lines) = (printable(&run.reason), style::lines_changed(run.lines()));
        format!("{reason} ({lines}). `memlamp undo {}` takes it back.\n", run.id)
    };
    let report: String = written.iter().map(line).collect();
    if !failures.is_empty() {
        crate::print(&here.show(&written, |_| report)?)?;
        bail!(failures.join("\n"));
    }
    here.show(&written, |_| if report.is_empty() { EMPTY.to_owned() } else { report })
}

pub fn dismiss(here: &Here, chosen: &Chosen) -> Result<String> {
    let ids: Vec<SuggestionId> = chosen.suggestions(here)?.iter().map(|suggestion| suggestion.id).collect();
    for id in &ids {
        here.call(ipc::Dismiss { id: *id })?;
    }
    here.show(&ids, |ids| match ids.len() {
        0 => EMPTY.to_owned(),
        count => format!("Dismissed {} for good.", text::count(count, "suggestion", "suggestions")),
    })
}

/// Those that would be there afterwards, except an index whose notes only move.
fn written_files(suggestion: &Suggestion) -> impl Iterator<Item = &SuggestedFile> {
    suggestion.files.iter().filter(|file| file.content.is_some() && !memlamp_folders::is_index(&file.change.path))
}

fn with_text(here: &Here, suggestion: &Suggestion, text: &str) -> Result<EditedFile> {
    ensure!(!text.trim().is_empty(), "the text is empty");
    let [file] = written_files(suggestion).collect::<Vec<_>>()[..] else {
        bail!("--text needs a suggestion that writes one memory; try --edit");
    };
    let mut document = Document::parse(file.content.as_deref().unwrap_or_default());
    // Half a secret in the index would no longer be recognised.
    let redactor = memlamp_core::redact::Redactor::new(&here.settings.general.patterns.0);
    document.set_text("description", Some(&memory::describe(&redactor.redact(text))));
    document.set_body(text);
    Ok(EditedFile { path: file.change.path.clone(), content: document.render() })
}

fn in_editor(here: &Here, file: &SuggestedFile) -> Result<EditedFile> {
    let chosen =
        ["VISUAL", "EDITOR"].iter().find_map(|name| std::env::var(name).ok().filter(|value| !value.trim().is_empty()));
    let editor = chosen.unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.to_owned());
    // A path to a program may have spaces or backslashes, which are not a shell's then.
    let words =
        if std::path::Path::new(&editor).is_file() { Some(vec![editor.clone()]) } else { shlex::split(&editor) };
    let Some((program, arguments)) = words.as_deref().and_then(<[String]>::split_first) else {
        bail!("the editor {editor} is not a command");
    };
    paths::create_private(&here.paths.runtime())?;
    let folder = tempfile::tempdir_in(here.paths.runtime())?;
    let draft = folder.path().join(project::name_of(&file.change.path));
    std::fs::write(&draft, file.content.as_deref().unwrap_or_default())?;
    let status = Command::new(program)
        .args(arguments)
        .arg(&draft)
        .status()
        .with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "the editor failed, so the suggestion was not accepted");
    let content = text::decode_whole(&draft, &std::fs::read(&draft)?)?.into_owned();
    Ok(EditedFile { path: file.change.path.clone(), content })
}
