//! `memlamp remember`, `update`, `forget` and `share`.

use std::path::Path;

use anyhow::{Context, Result, bail};
use memlamp_core::history::{RunKind, RunState};
use memlamp_core::memory::{self, Layer, Place, Priority};
use memlamp_core::redact::REDACTED;
use memlamp_core::{limits, text};
use memlamp_ipc::{self as ipc, MemoryFields, Saved};

use super::{Named, PlaceChoice, layer, reference};
use crate::here::Here;
use crate::style::{self, AMBER, BOLD, paint, printable};

#[derive(clap::Args)]
pub struct Remember {
    /// What to remember. A lone - reads it from standard input
    #[arg(required = true)]
    text: Vec<String>,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    place: PlaceChoice,
    #[command(flatten)]
    insist: Insist,
}

#[derive(clap::Args)]
pub struct Share {
    #[command(flatten)]
    memory: Named,
    #[command(flatten)]
    insist: Insist,
}

#[derive(clap::Args)]
struct Insist {
    /// Write it in the repository even if it seems to hold a secret
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub struct Update {
    #[command(flatten)]
    memory: Named,
    /// Its new text. A lone - reads it from standard input
    text: Vec<String>,
    /// Give this memory the same options. Repeat it for more
    #[arg(long, value_name = "NAME")]
    also: Vec<String>,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    place: PlaceChoice,
    #[command(flatten)]
    insist: Insist,
}

#[derive(clap::Args)]
pub struct Forget {
    #[command(flatten)]
    memory: Named,
    /// More memories, which one undo brings back with it
    #[arg(value_name = "NAME")]
    others: Vec<String>,
}

#[derive(clap::Args)]
struct Fields {
    /// preferences, guidelines, area_context or technical
    #[arg(long, value_parser = layer)]
    layer: Option<Layer>,
    /// The files that it is about, as globs from the top of the project. Repeat it, or use commas; "" clears it
    #[arg(long, value_name = "GLOB")]
    scope: Vec<String>,
    /// The reason behind it
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,
    /// With commas between them; "" clears them
    #[arg(long)]
    tags: Vec<String>,
    /// always, to give it to every session at its start, or normal
    #[arg(long, value_parser = priority)]
    priority: Option<Priority>,
    /// One line to find it by. Without this, the first line of its text
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// When to stop the agent, such as "on: command, match: 'git push'". Repeat it for up to four; "" clears them
    #[arg(long = "check", value_name = "CHECK", allow_hyphen_values = true)]
    checks: Vec<String>,
}

fn priority(text: &str) -> Result<Priority> {
    text.parse().ok().context("the priorities are always and normal")
}

impl Fields {
    fn with_text(self, here: &Here, words: &[String]) -> Result<MemoryFields> {
        let text = match words {
            [] => None,
            [dash] if dash == "-" => {
                let mut bytes = Vec::new();
                std::io::Read::read_to_end(
                    &mut std::io::Read::take(std::io::stdin(), limits::MEMORY_FILE as u64 + 1),
                    &mut bytes,
                )?;
                anyhow::ensure!(
                    bytes.len() <= limits::MEMORY_FILE,
                    "the text is over the limit of {} MB for a memory",
                    limits::MEMORY_FILE >> 20
                );
                Some(text::decode_whole(Path::new("standard input"), &bytes)?.into_owned())
            }
            words => Some(words.join(" ")),
        };
        let list = |given: Vec<String>| (!given.is_empty()).then(|| memory::split_list(&given.join(",")));
        let Self { layer, scope, why, tags, priority, description, checks } = self;
        // A path that was pasted whole, perhaps with its drive letter.
        let inside = |glob: String| {
            here.workspace.relative(glob.as_ref()).filter(|_| Path::new(&glob).is_absolute()).unwrap_or(glob)
        };
        let scope = list(scope).map(|globs| globs.into_iter().map(inside).collect());
        let checks = (!checks.is_empty()).then_some(checks);
        Ok(MemoryFields { text, description, why, layer, scope, tags: list(tags), priority, checks })
    }
}

pub fn remember(here: &Here, Remember { text, fields, place, insist }: Remember) -> Result<String> {
    let (workspace, fields) = (here.workspace.clone(), fields.with_text(here, &text)?);
    report(here, &here.call(ipc::Remember { workspace, place: place.place(), fields, force: insist.force })?, "Saved")
}

pub fn update(here: &Here, Update { memory, text, also, fields, place, insist }: Update) -> Result<String> {
    let fields = fields.with_text(here, &text)?;
    if fields == MemoryFields::default() && place.place().is_none() {
        bail!("there is nothing to change; give a new text, or an option such as --scope");
    }
    if !also.is_empty() {
        anyhow::ensure!(place.place().is_none(), "memories are moved one at a time, so leave out --also");
        return change_several(here, &memory, &also, Some(fields), insist.force);
    }
    let request = ipc::UpdateMemory {
        memory: memory.reference(here),
        fields,
        place: place.place(),
        unchanged_from: None,
        force: insist.force,
    };
    report(here, &here.call(request)?, "Updated")
}

fn change_several(
    here: &Here,
    first: &Named,
    others: &[String],
    fields: Option<MemoryFields>,
    force: bool,
) -> Result<String> {
    let names = std::iter::once(&first.name).chain(others).map(|name| reference(here, name).name);
    let request =
        ipc::ChangeMemories { workspace: Some(here.workspace.clone()), names: names.collect(), fields, force };
    here.show(&here.call(request)?, |run| match run {
        Some(run) => {
            format!("{} ({}).\n`memlamp undo {}` takes it back.", run.reason, style::lines_changed(run.lines()), run.id)
        }
        None => "Nothing changed: they say that already.".to_owned(),
    })
}

pub fn forget(here: &Here, Forget { memory, others }: &Forget) -> Result<String> {
    if !others.is_empty() {
        return change_several(here, memory, others, None, false);
    }
    report(here, &here.call(ipc::Forget { memory: memory.reference(here) })?, "Deleted")
}

pub fn share(here: &Here, Share { memory, insist }: &Share) -> Result<String> {
    report(here, &here.call(ipc::Share { memory: memory.reference(here), force: insist.force })?, "Moved to")
}

fn report(here: &Here, saved: &Saved, verb: &str) -> Result<String> {
    here.show(saved, |Saved { memory, run, remains, near_duplicates }| {
        let path = paint(BOLD, memory.path.display());
        let Some(run) = run else { return format!("Nothing changed: {path} says that already.") };
        if run.state == RunState::Held {
            return format!("Held for the user's review: {}.", printable(&run.reason));
        }
        let is_redacted = here.actor.is_agent() && run.kind != RunKind::Forget && memory.body.contains(REDACTED);
        // No index lists it, so it would surprise someone who meant a standing instruction.
        let waits_for_a_match = run.kind == RunKind::Remember
            && memory.place != Place::Personal
            && memory.scope.is_empty()
            && !memory.is_rule();
        let notes = [
            (memory.place == Place::Shared, " Commit that for the team to get it."),
            (memory.place == Place::Global && run.kind != RunKind::Forget, " It applies to every project."),
            (
                waits_for_a_match,
                " As a fact, it comes when a prompt fits it; a rule needs --layer guidelines or preferences.",
            ),
            (is_redacted, " What looked like a secret was redacted."),
        ];
        let mut notes: String = notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect();
        notes.extend(remains.as_ref().map(|remains| format!(" {}", printable(remains))));
        let alike = match near_duplicates.is_empty() {
            true => String::new(),
            false => format!(
                "It is much like {}; `memlamp tidy` suggests what to do about that. ",
                near_duplicates.join(", ")
            ),
        };
        let undo = here.hint(format_args!("{}`memlamp undo {}` takes it back.", paint(AMBER, alike), run.id));
        format!("{verb} {path} ({}).{notes}{undo}", style::lines_changed(run.lines()))
    })
}
