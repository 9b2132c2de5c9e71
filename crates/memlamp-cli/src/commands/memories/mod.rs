//! The commands that read and change memories, and the arguments that both kinds take. None needs a model or a host.

mod change;
mod read;

use anyhow::{Context, Result};
use memlamp_core::memory::{Layer, Place};
use memlamp_core::paths;
use memlamp_ipc::MemoryRef;

pub use self::change::{Forget, Remember, Share, Update, forget, remember, share, update};
pub use self::read::{List, Recall, Search, list, recall, search, show};
use crate::here::Here;

#[derive(clap::Args)]
pub struct Named {
    /// The memory's name, file name or path
    name: String,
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

impl PlaceChoice {
    fn place(&self) -> Option<Place> {
        let places = [(self.shared, Place::Shared), (self.personal, Place::Personal), (self.global, Place::Global)];
        places.into_iter().find_map(|(is_chosen, place)| is_chosen.then_some(place))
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
