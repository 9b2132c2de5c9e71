//! Puts this program's folder on the user's PATH, or takes it off, for the Windows installer. NSIS's own strings end
//! at 1,024 characters, so it would cut a long PATH short.

use anyhow::{Context, Result};
use windows_registry::CURRENT_USER;

const VARIABLE: &str = "Path";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Change {
    Add,
    Remove,
}

pub fn run(change: Change) -> Result<String> {
    let program = memlamp_core::program::Program::Command.path()?;
    let folder = program.parent().and_then(|folder| folder.to_str()).context("the program's folder has no name")?;
    let environment = CURRENT_USER.create("Environment")?;
    let old = if environment.get_type(VARIABLE).is_ok() { environment.get_string(VARIABLE)? } else { String::new() };
    let is_ours = |entry: &&str| entry.trim_end_matches('\\').to_lowercase() == folder.to_lowercase();
    let others = old.split(';').filter(|entry| !old.is_empty() && !is_ours(entry));
    let new: Vec<_> = others.chain((change == Change::Add).then_some(folder)).collect();
    environment.set_expand_string(VARIABLE, new.join(";"))?;
    Ok(String::new())
}
