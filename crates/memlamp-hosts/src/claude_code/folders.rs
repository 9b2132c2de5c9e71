//! Where the client keeps things.

use std::path::{Path, PathBuf};

use memlamp_core::project::{Checkout, Workspace};
use memlamp_core::settings::SettingsFile;
use memlamp_core::{limits, paths};

use crate::Located;
use crate::claude_code::client_settings;

pub(crate) const CONFIG_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const LONGEST_SLUG: usize = 200;

/// The config folder that a client started from this environment would use.
pub fn config_dir() -> PathBuf {
    paths::resolve(&paths::path_variable(CONFIG_VARIABLE).unwrap_or_else(|| paths::expand_home("~/.claude")))
}

/// The project of a session that was launched in `folder`, under this environment's config folder.
pub fn locate(folder: &Path, settings: &SettingsFile) -> Located {
    locate_under(config_dir(), folder, settings)
}

pub fn locate_under(config_dir: PathBuf, folder: &Path, settings: &SettingsFile) -> Located {
    let Checkout { root, worktree, .. } = Checkout::containing(folder);
    locate_in(config_dir, folder, root, worktree, settings)
}

/// The project whose root is known. Its folder may be gone, and then `.git` would lead to a repository around it.
pub fn at_root(root: &Path, settings: &SettingsFile) -> Workspace {
    locate_in(config_dir(), root, root.to_owned(), root.to_owned(), settings).workspace
}

fn locate_in(config_dir: PathBuf, folder: &Path, root: PathBuf, worktree: PathBuf, settings: &SettingsFile) -> Located {
    let moved = |file: &PathBuf| {
        let path = paths::expand_home(client_settings::value(file, "autoMemoryDirectory")?.as_str()?);
        (path.is_absolute() && path.as_os_str().len() <= limits::PATH).then(|| paths::resolve(&path))
    };
    let folders = [folder, &worktree];
    let folders = &folders[..if folder == worktree { 1 } else { 2 }];
    let by_repository =
        folders.iter().flat_map(|folder| client_settings::project_files(folder)).find_map(|f| moved(&f));
    let is_inside = |path: &PathBuf| path.starts_with(&worktree) && !path.starts_with(worktree.join(".git"));
    let ours = Some(settings.for_project(&root).memory_folder).filter(|folder| !folder.is_empty());
    let memory_dir = (ours.map(|folder| paths::resolve(&root.join(paths::expand_home(&folder)))))
        .or_else(|| by_repository.clone().filter(is_inside))
        .or_else(|| moved(&client_settings::user_file(&config_dir)))
        .unwrap_or_else(|| usual_memory_dir(&config_dir, &root));
    let untrusted_memory_dir = by_repository.filter(|path| *path != memory_dir);
    Located { workspace: Workspace { root, worktree, config_dir, memory_dir }, untrusted_memory_dir }
}

/// Where the client keeps a project's memories unless a setting moves them.
pub fn usual_memory_dir(config_dir: &Path, root: &Path) -> PathBuf {
    let is_plain =
        |name: &String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    // The client heeds the name only beside a config folder that was chosen too.
    let chosen = paths::path_variable(CONFIG_VARIABLE).and(std::env::var("CLAUDE_CODE_PROJECT_DIR_NAME").ok());
    named_memory_dir(config_dir, &chosen.filter(is_plain).unwrap_or_else(|| slug(root)))
}

fn named_memory_dir(config_dir: &Path, name: &str) -> PathBuf {
    config_dir.join("projects").join(name).join("memory")
}

pub(super) fn is_usual_memory_dir(workspace: &Workspace) -> bool {
    workspace.memory_dir == named_memory_dir(&workspace.config_dir, &slug(&workspace.root))
}

/// The client's name for a project's folder. Two projects can share one: `a/b` and `a-b` do.
pub(super) fn slug(root: &Path) -> String {
    let units: Vec<u16> = root.to_string_lossy().encode_utf16().collect();
    let letter = |unit: &u16| char::from_u32(u32::from(*unit)).filter(char::is_ascii_alphanumeric).unwrap_or('-');
    let slug: String = units.iter().take(LONGEST_SLUG).map(letter).collect();
    if units.len() <= LONGEST_SLUG {
        return slug;
    }
    let hash = units.iter().fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(i32::from(*unit)));
    let digits = std::iter::successors(Some(hash.unsigned_abs()), |rest| Some(rest / 36).filter(|rest| *rest > 0));
    let base_36: Vec<char> = digits.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{slug}-{}", String::from_iter(base_36.iter().rev()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_counts_utf16_units() {
        assert_eq!(slug(Path::new("/home/o'neil/語 😀.x")), "-home-o-neil------x");
    }
}
