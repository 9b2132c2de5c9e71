//! The commands that read and change memories. None needs a model or Claude Code.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use memlamp_core::history::{RunKind, RunState};
use memlamp_core::memory::{self, Layer, Place, Priority};
use memlamp_core::redact::REDACTED;
use memlamp_core::{clock, limits, paths, text};
use memlamp_ipc::{self as ipc, MemoryDetail, MemoryFields, MemoryRef, MemoryView, Saved};

use super::checks;
use crate::here::Here;
use crate::style::{self, AMBER, BOLD, DIM, paint, printable};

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
pub struct Named {
    /// The memory's name, file name or path
    name: String,
}

#[derive(clap::Args)]
pub struct List {
    /// Only this layer
    #[arg(long, value_parser = layer)]
    layer: Option<Layer>,
    /// Only memories with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Only memories that may be out of date
    #[arg(long)]
    stale: bool,
    /// Only memories that memlamp has never given to an agent
    #[arg(long, alias = "unused")]
    never_used: bool,
    /// Only memories that are much like another
    #[arg(long, aliases = ["near-duplicates", "duplicates"])]
    near_duplicate: bool,
    #[command(flatten)]
    place: PlaceChoice,
    /// Those of every project, and not only this one
    #[arg(long)]
    all: bool,
}

#[derive(clap::Args)]
pub struct Recall {
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Search {
    #[arg(required = true)]
    words: Vec<String>,
    /// At most this many
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: u32,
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

#[derive(clap::Args)]
#[group(multiple = false)]
struct PlaceChoice {
    /// In the repository, for the team
    #[arg(long)]
    shared: bool,
    /// In Claude Code's memory folder for this project
    #[arg(long)]
    personal: bool,
    /// For every project
    #[arg(long)]
    global: bool,
}

fn layer(text: &str) -> Result<Layer> {
    Layer::from_loose(text).context("the layers are preferences, guidelines, area_context and technical")
}

fn priority(text: &str) -> Result<Priority> {
    text.parse().ok().context("the priorities are always and normal")
}

impl PlaceChoice {
    fn place(&self) -> Option<Place> {
        let places = [(self.shared, Place::Shared), (self.personal, Place::Personal), (self.global, Place::Global)];
        places.into_iter().find_map(|(is_chosen, place)| is_chosen.then_some(place))
    }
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
                Some(text::decode(&bytes).into_owned())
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

impl Named {
    fn reference(&self, here: &Here) -> MemoryRef {
        reference(here, &self.name)
    }
}

/// The memory that a name, a file name or a path means.
pub fn reference(here: &Here, name: &str) -> MemoryRef {
    let path = here.absolute(name.as_ref());
    // The file itself may be a symlink, and the memory is known by the link's path.
    let resolved = path.parent().zip(path.file_name()).map(|(folder, name)| paths::resolve(folder).join(name));
    let as_path = resolved.filter(|_| name.contains(['/', '\\']) && path.exists());
    let name = as_path.map_or(name.to_owned(), |path| path.to_string_lossy().into_owned());
    MemoryRef { workspace: Some(here.workspace.clone()), name }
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
    let names =
        std::iter::once(&first.name).chain(others).map(|name| Named { name: name.clone() }.reference(here).name);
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
        let notes = [
            (memory.place == Place::Shared, " Commit that for the team to get it."),
            (memory.place == Place::Global && run.kind != RunKind::Forget, " It applies to every project."),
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

pub fn show(here: &Here, memory: &Named) -> Result<String> {
    let detail = here.call(ipc::ShowMemory { memory: memory.reference(here) })?;
    let checks =
        if detail.view.memory.checks.is_empty() { Vec::new() } else { checks::list(here, Some(&memory.name))? };
    here.show(&detail, |detail| {
        let MemoryView { memory, labels, times_used, .. } = &detail.view;
        let MemoryDetail { quote, last_used, last_used_why, uses, .. } = detail;
        let because = last_used_why.as_ref().map(|why| format!(", because {why}")).unwrap_or_default();
        let used = last_used.map(|at| clock::display(at) + &because);
        let times = |times: u32| text::count(times as usize, "time", "times");
        let reasons: String =
            uses.iter().map(|one| format!("\n{:11}{} because {}", "", times(one.times), one.why)).collect();
        let facts = [
            ("File", memory.path.display().to_string()),
            ("Kind", format!("{}, {}, priority {}", memory.place, memory.layer, memory.priority)),
            ("Scope", memory.scope.join(", ")),
            ("Tags", memory.tags.join(", ")),
            ("By", memory.contributor.clone().unwrap_or_default()),
            ("From", quote.as_ref().map(|quote| format!("“{quote}”")).unwrap_or_default()),
            ("Repeated", if memory.repeated > 0 { checks::times(memory.repeated) } else { String::new() }),
            ("Changed", clock::display(memory.modified)),
            ("Recalled", if *times_used > 0 { times(*times_used) + &reasons } else { String::new() }),
            ("Last used", used.unwrap_or_else(|| "not yet".to_owned())),
            ("Stale", labels.join("; ")),
        ];
        let facts = facts.iter().filter(|(_, fact)| !fact.is_empty());
        let facts: String =
            facts.map(|(name, fact)| format!("{} {}\n", paint(DIM, format!("{name:<10}")), printable(fact))).collect();
        let checks: String = checks.iter().map(|view| checks::entry(view) + "\n").collect();
        let facts = if checks.is_empty() { facts } else { format!("{facts}{}\n{checks}", paint(DIM, "Checks")) };
        format!("{}: {}\n{facts}\n{}", paint(BOLD, &memory.name), memory.description, printable(&memory.body))
    })
}

pub fn list(here: &Here, List { layer, tag, stale, never_used, near_duplicate, place, all }: &List) -> Result<String> {
    let labels = *stale || *near_duplicate;
    let mut views = here.call(ipc::ListMemories { workspace: (!all).then(|| here.workspace.clone()), labels })?;
    let if_none = if views.is_empty() {
        "No memories here yet. `memlamp remember TEXT` saves one."
    } else {
        "No memory matches."
    };
    views.retain(|view| {
        let memory = &view.memory;
        layer.is_none_or(|layer| memory.layer == layer)
            && (!stale || view.is_stale())
            && (!never_used || view.is_never_used())
            && (!near_duplicate || view.is_near_duplicate())
            && place.place().is_none_or(|place| memory.place == place)
            && tag.as_ref().is_none_or(|tag| memory.tags.iter().any(|own| own.eq_ignore_ascii_case(tag)))
    });
    listing(here, &views, if_none)
}

pub fn recall(here: &Here, Recall { paths }: &Recall) -> Result<String> {
    let paths = paths.iter().map(|path| here.absolute(path)).collect();
    let request = ipc::Recall { workspace: Some(here.workspace.clone()), paths, ..Default::default() };
    listing(here, &here.call(request)?, "No memory is scoped to that.")
}

pub fn search(here: &Here, Search { words, limit }: &Search) -> Result<String> {
    let (workspace, query) = (Some(here.workspace.clone()), Some(words.join(" ")));
    listing(
        here,
        &here.call(ipc::Recall { workspace, query, limit: Some(*limit), ..Default::default() })?,
        "No memory matches.",
    )
}

fn listing(here: &Here, views: &Vec<MemoryView>, if_none: &str) -> Result<String> {
    let entry = |MemoryView { memory, labels, times_used, near_duplicates, .. }: &MemoryView| {
        let pinned = (memory.priority == Priority::Always).then(|| "always".to_owned());
        let traits =
            [memory.place.to_string(), memory.layer.to_string()].into_iter().chain(pinned).chain(memory.scope.clone());
        let traits = traits.chain(
            (*times_used > 0).then(|| format!("recalled {}", text::count(*times_used as usize, "time", "times"))),
        );
        let alike = (!near_duplicates.is_empty()).then(|| format!("much like {}", near_duplicates.join(", ")));
        let labels: String = labels.iter().chain(&alike).map(|label| paint(AMBER, format!(" [{label}]"))).collect();
        let traits = paint(DIM, traits.collect::<Vec<_>>().join(", "));
        format!("{}  {traits}\n    {}{labels}\n", paint(BOLD, &memory.name), text::one_line(&memory.description, 200))
    };
    here.show(views, |views| if views.is_empty() { if_none.to_owned() } else { views.iter().map(entry).collect() })
}
