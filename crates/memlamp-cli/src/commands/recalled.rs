//! `memlamp recalled`: what a session was given.

use anyhow::Result;
use memlamp_core::history::Use;
use memlamp_core::{clock, project};
use memlamp_ipc::ListUses;

use crate::here::Here;
use crate::style::{BOLD, DIM, paint, printable};

#[derive(clap::Args)]
pub struct Recalled {
    /// The session with this id. Without it, the current or latest one here
    #[arg(long, value_name = "ID")]
    session: Option<Option<String>>,
}

pub fn run(here: &Here, Recalled { session }: Recalled) -> Result<String> {
    let uses = here.call(ListUses { session: here.session(session.flatten().as_deref())? })?;
    let line = |Use { path, at, why }: &Use| {
        format!(
            "{} {}, because {}\n",
            paint(DIM, clock::display(*at)),
            paint(BOLD, project::name_of(path)),
            printable(why)
        )
    };
    here.show(&uses, |uses| match uses.is_empty() {
        true => "memlamp gave that session no memory.".to_owned(),
        false => uses.iter().map(line).collect(),
    })
}
