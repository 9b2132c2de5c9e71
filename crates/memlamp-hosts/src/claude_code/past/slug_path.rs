//! From the client's name for a project back to its folder. The name has a dash for every slash, dot and space alike,
//! so the folders on disk have to tell which was which.

use std::path::{Path, PathBuf};

use crate::claude_code::folders::slug;

/// The folder with this name. If that is gone, a path with this name below the deepest folder that fits.
pub(super) fn likeliest(name: &str) -> Option<PathBuf> {
    let (top, rest) = if cfg!(windows) {
        let (drive, rest) = name.split_once("--").filter(|(drive, _)| drive.len() == 1)?;
        (PathBuf::from(format!("{drive}:\\")), rest)
    } else {
        (PathBuf::from("/"), name.strip_prefix('-')?)
    };
    let (deepest, rest) = descend(&top, rest);
    Some(if rest.is_empty() { deepest } else { deepest.join(rest) })
}

/// The folder below `folder` that accounts for the most of `rest`, and what is left of that.
fn descend<'a>(folder: &Path, rest: &'a str) -> (PathBuf, &'a str) {
    let mut best = (folder.to_owned(), rest);
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let Some(after) = rest.strip_prefix(&slug(Path::new(&entry.file_name()))) else { continue };
        // The client resolves links before it names a folder.
        if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            continue;
        }
        let found = match after.strip_prefix('-') {
            Some(below) if !below.is_empty() => descend(&entry.path(), below),
            None if after.is_empty() => return (entry.path(), ""),
            _ => continue,
        };
        if found.1.len() < best.1.len() {
            best = found;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_leads_to_its_folder_whatever_its_dashes_stood_for() {
        let scratch = tempfile::tempdir().unwrap();
        let top = memlamp_core::paths::resolve(scratch.path());
        let (real, gone) = (top.join("my-app/v1.2 语"), top.join("my-app").join("old-shop"));
        for folder in [&real, &top.join("my/app/v1")] {
            std::fs::create_dir_all(folder).unwrap();
        }
        assert_eq!(likeliest(&slug(&real)), Some(real));
        assert_eq!(likeliest(&slug(&gone)).map(|path| slug(&path)), Some(slug(&gone)));
        assert_eq!(likeliest("named-by-a-variable"), None);
    }
}
