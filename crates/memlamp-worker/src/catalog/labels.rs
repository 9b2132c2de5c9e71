//! Why a memory may be out of date: a file that it names is gone or has changed, or its branch is not merged here.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memlamp_core::clock::Millis;
use memlamp_core::history::Origin;
use memlamp_core::memory::{Layer, Memory, Place};
use memlamp_core::project::{Checkout, Workspace};
use memlamp_core::{clock, text};
use parking_lot::Mutex;

use super::git::Ancestry;
use super::revision::Revision;
use crate::context::Context;

const MOST_NAMED_FILES: usize = 8;
const GROUNDS_KEPT: usize = 1_000;
/// Larger files are compared by their time alone.
const LARGEST_COMPARED_FILE: u64 = 1 << 20;
/// What was learned on these is not work in progress, even on a branch that is behind them.
const TRUNKS: [&str; 3] = ["main", "master", "trunk"];

/// Where the project stands as a memory with this text is written.
pub(crate) fn origin(workspace: &Workspace, text: &str, quote: Option<String>) -> Origin {
    let checkout = Checkout::containing(&workspace.worktree);
    let with_digest = |(name, _): (&str, bool)| Some((name.to_owned(), digest(&workspace.worktree.join(name))?));
    Origin {
        quote,
        agent: None,
        branch: checkout.branch(),
        commit: checkout.head(),
        files: named_files(text).filter_map(with_digest).collect(),
        ..Origin::default()
    }
}

fn digest(file: &Path) -> Option<String> {
    file.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= LARGEST_COMPARED_FILE)?;
    std::fs::read(file).ok().map(text::digest)
}

/// The words that look like a file inside the project, each with whether it stands in backticks.
fn named_files(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut seen = HashSet::new();
    let words = text.split(|c: char| c.is_whitespace() || "()[],;\"'".contains(c)).filter(|word| word.contains('.'));
    let files = words.filter_map(|word| {
        let bare = word.trim_end_matches(['.', ':', '*', '`', '!', '?']).trim_start_matches(['*', '`', '@']);
        let name = bare.split_once(':').map_or(bare, |(name, _line)| name).trim_start_matches("./");
        let (stem, extension) = name.rsplit_once('.')?;
        let is_file = (1..=8).contains(&extension.len())
            && extension.starts_with(|c: char| c.is_ascii_alphabetic())
            && extension.chars().all(|c| c.is_ascii_alphanumeric())
            && !stem.is_empty()
            && !name.starts_with(['/', '~'])
            && !name.contains(['*', '{', '<', '$', '\\', '`'])
            && !name.contains("..");
        is_file.then_some((name, word.starts_with('`')))
    });
    files.filter(move |(name, _)| seen.insert(*name)).take(MOST_NAMED_FILES)
}

/// Whether a word that names no file now ever did. `Next.js/Node.js` is not a file that went missing.
fn was_there(workspace: &Workspace, origin: &Origin, name: &str, in_backticks: bool) -> bool {
    let top = name.split_once('/').map(|(top, _)| top);
    origin.files.iter().any(|(own, _)| own == name)
        || top.is_some_and(|top| in_backticks || workspace.worktree.join(top).is_dir())
}

/// The project's files that a memory's text names.
#[derive(Default)]
pub(crate) struct NamedPaths {
    pub gone: Vec<String>,
    /// Whether it also names one that is there.
    pub has_others: bool,
}

/// What a memory's labels rest on, besides the project as it is now.
#[derive(Default)]
pub(crate) struct Grounds {
    /// The files that it names, each with whether it stands in backticks.
    named: Vec<(String, bool)>,
    /// Its branch is set only where that can bring a label.
    origin: Origin,
    written: Millis,
    is_shared: bool,
}

impl Grounds {
    /// Whether no state of the project could bring a label.
    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && self.origin.branch.is_none()
    }
}

/// The catalog's revision, and a memory's time and length.
type Version = (u64, Millis, usize);

pub(crate) struct Labeller {
    context: Arc<Context>,
    ancestry: Ancestry,
    revision: Revision,
    known: Mutex<HashMap<PathBuf, (Version, Arc<Grounds>)>>,
}

impl Labeller {
    pub fn new(context: Arc<Context>, revision: Revision) -> Self {
        Self { context, ancestry: Ancestry::default(), revision, known: Mutex::default() }
    }

    pub fn release(&self) {
        *self.known.lock() = HashMap::new();
    }

    /// When the memory's text was written, which is before its file's time if only a pin or the like has changed since.
    pub fn written(&self, memory: &Memory) -> Millis {
        let Ok(Some(known)) = self.context.db.look_up(|store| store.memory_at(&memory.path)) else {
            return memory.modified;
        };
        let last_seen = Memory::parse(&memory.path, memory.place, memory.modified, &known.bytes);
        let written = if last_seen == *memory {
            known.written
        } else {
            // The history has not taken this edit in yet.
            known.written.or(known.modified).filter(|_| memory.has_same_text_as(&last_seen))
        };
        written.unwrap_or(memory.modified).min(memory.modified)
    }

    /// A new text from outside has no origin, and makes the one before it obsolete.
    fn latest_origin(&self, memory: &Memory) -> Origin {
        let origins = self.context.db.look_up(|store| store.origins(&memory.path)).unwrap_or_default();
        origins.into_iter().next().unwrap_or_default()
    }

    pub fn labels(&self, workspace: &Workspace, memory: &Memory) -> Vec<String> {
        self.labels_on(workspace, &self.grounds(memory))
    }

    pub(super) fn grounds(&self, memory: &Memory) -> Arc<Grounds> {
        let version = (self.revision.number(), memory.modified, memory.body.len());
        if let Some((_, grounds)) = self.known.lock().get(&memory.path).filter(|(own, _)| *own == version) {
            return grounds.clone();
        }
        let grounds = Arc::new(self.grounds_in(memory, &memory.body));
        let mut known = self.known.lock();
        if known.len() >= GROUNDS_KEPT {
            known.clear();
        }
        known.insert(memory.path.clone(), (version, grounds.clone()));
        grounds
    }

    /// Only the files that `text` names count.
    pub(super) fn grounds_in(&self, memory: &Memory, text: &str) -> Grounds {
        if memory.place == Place::Global || memory.is_index() {
            return Grounds::default();
        }
        let mut origin = Origin { quote: None, ..self.latest_origin(memory) };
        // A shared memory travels with its branch, and a preference belongs to none.
        let has_branch = memory.place == Place::Personal && memory.layer != Layer::Preferences;
        origin.branch.take_if(|branch| !has_branch || TRUNKS.contains(&branch.as_str()));
        let named: Vec<_> = named_files(text).map(|(name, in_backticks)| (name.to_owned(), in_backticks)).collect();
        Grounds {
            written: if named.is_empty() { memory.modified } else { self.written(memory) },
            named,
            is_shared: memory.place == Place::Shared,
            origin,
        }
    }

    pub(super) fn labels_on(&self, workspace: &Workspace, grounds: &Grounds) -> Vec<String> {
        let Grounds { ref named, ref origin, written, is_shared } = *grounds;
        let file_label = |(name, in_backticks): (&str, bool)| {
            let (file, then) = (workspace.worktree.join(name), origin.files.iter().find(|(own, _)| own == name));
            let Ok(metadata) = file.metadata() else {
                return was_there(workspace, origin, name, in_backticks).then(|| format!("{name} is gone"));
            };
            let is_newer = metadata.modified().is_ok_and(|time| clock::from_system(time) > written);
            // A checkout writes a shared memory and the files around it in no particular order.
            let by_time_alone = || {
                !is_shared
                    || metadata.modified().is_ok_and(|time| clock::from_system(time) > written + 10 * clock::SECOND)
            };
            let has_changed =
                is_newer && then.map_or_else(by_time_alone, |(_, then)| digest(&file).as_ref() != Some(then));
            (metadata.is_file() && has_changed).then(|| format!("{name} has changed since"))
        };
        let files = named.iter().filter_map(|(name, in_backticks)| file_label((name, *in_backticks)));
        files.chain(self.branch_label(workspace, origin)).collect()
    }

    /// `None` for a memory from a branch that is not merged here, where its files may well be.
    pub fn named_paths(&self, workspace: &Workspace, memory: &Memory) -> Option<NamedPaths> {
        let (origin, mut named) = (self.latest_origin(memory), NamedPaths::default());
        for (name, in_backticks) in named_files(&memory.body) {
            if workspace.worktree.join(name).exists() {
                named.has_others = true;
            } else if was_there(workspace, &origin, name, in_backticks) {
                named.gone.push(name.to_owned());
            }
        }
        self.branch_label(workspace, &origin).is_none().then_some(named)
    }

    fn branch_label(&self, workspace: &Workspace, origin: &Origin) -> Option<String> {
        let branch = origin.branch.as_deref().filter(|branch| !TRUNKS.contains(branch))?;
        let here = Checkout::containing(&workspace.worktree);
        if here.branch().as_deref() == Some(branch) {
            return None;
        }
        let (head, work) = (here.head()?, here.tip(branch).or_else(|| origin.commit.clone())?);
        let is_merged = head == work || self.ancestry.contains(&workspace.worktree, &head, &work)?;
        (!is_merged).then(|| format!("learned on branch {branch}, which is not merged here"))
    }
}
