//! `memlamp show`, `list`, `recall` and `search`.

use std::path::PathBuf;

use anyhow::Result;
use memlamp_core::memory::{Layer, Priority};
use memlamp_core::{clock, project, text};
use memlamp_ipc::{self as ipc, MemoryDetail, MemoryView};

use super::{Named, PlaceChoice, layer};
use crate::commands::checks;
use crate::here::Here;
use crate::style::{AMBER, BOLD, DIM, paint, printable, times};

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

pub fn show(here: &Here, memory: &Named) -> Result<String> {
    let detail = here.call(ipc::ShowMemory { memory: memory.reference(here) })?;
    let checks =
        if detail.view.memory.checks.is_empty() { Vec::new() } else { checks::list(here, Some(&memory.name))? };
    here.show(&detail, |detail| {
        let MemoryView { memory, labels, times_used, .. } = &detail.view;
        let MemoryDetail { quote, last_used, last_used_why, uses, .. } = detail;
        let because = last_used_why.as_ref().map(|why| format!(", because {why}")).unwrap_or_default();
        let used = last_used.map(|at| clock::display(at) + &because);
        let reasons: String =
            uses.iter().map(|one| format!("\n{:11}{} because {}", "", times(one.times), one.why)).collect();
        let facts = [
            ("File", memory.path.display().to_string()),
            ("Kind", format!("{}, {}, priority {}", memory.place, memory.layer, memory.priority)),
            ("Scope", memory.scope.join(", ")),
            ("Tags", memory.tags.join(", ")),
            ("By", memory.contributor.clone().unwrap_or_default()),
            ("From", quote.as_ref().map(|quote| format!("“{quote}”")).unwrap_or_default()),
            ("Repeated", if memory.repeated > 0 { times(memory.repeated) } else { String::new() }),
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
    let entry = |MemoryView { memory, project, labels, times_used, near_duplicates }: &MemoryView| {
        let place = match project.as_deref().filter(|root| *root != here.workspace.root) {
            Some(root) => format!("{} in {}", memory.place, project::name_of(root)),
            None => memory.place.to_string(),
        };
        let pinned = (memory.priority == Priority::Always).then(|| "always".to_owned());
        let traits = [place, memory.layer.to_string()].into_iter().chain(pinned).chain(memory.scope.clone());
        let traits = traits.chain((*times_used > 0).then(|| format!("recalled {}", times(*times_used))));
        let alike = (!near_duplicates.is_empty()).then(|| format!("much like {}", near_duplicates.join(", ")));
        let labels: String = labels.iter().chain(&alike).map(|label| paint(AMBER, format!(" [{label}]"))).collect();
        let traits = paint(DIM, traits.collect::<Vec<_>>().join(", "));
        format!("{}  {traits}\n    {}{labels}\n", paint(BOLD, &memory.name), text::one_line(&memory.description, 200))
    };
    here.show(views, |views| if views.is_empty() { if_none.to_owned() } else { views.iter().map(entry).collect() })
}
