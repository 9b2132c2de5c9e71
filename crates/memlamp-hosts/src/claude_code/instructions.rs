//! The instruction files that the client loads for a project, with what they import.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use memlamp_core::project::Workspace;
use memlamp_core::redact::is_secret_file;
use memlamp_core::{file_read, limits, paths, text};

const NAMES: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
/// How far the client follows imports.
const IMPORT_DEPTH: usize = 5;
/// The paths that are looked at, and the text that is gathered, in bytes.
const MOST_PATHS: usize = 2_000;
const MOST_TEXT: usize = 4 * limits::INSTRUCTION_FILE;

/// The project's own come first, then those of the folders above it, then the user's.
pub(super) fn read(workspace: &Workspace) -> String {
    let mut loader = Loader::default();
    for folder in workspace.worktree.ancestors().filter(|folder| folder.parent().is_some()) {
        // A link or an import that leaves the folder would let a repository send any file of the user's to the model.
        let boundary = Some(folder);
        let has_own = NAMES[..2].iter().any(|name| folder.join(name).exists());
        for name in NAMES.into_iter().chain((!has_own).then_some("AGENTS.md")) {
            loader.load(&folder.join(name), boundary, 0);
        }
        loader.load_rules(&folder.join(".claude").join("rules"), boundary);
    }
    loader.load(&workspace.config_dir.join("CLAUDE.md"), None, 0);
    loader.load_rules(&workspace.config_dir.join("rules"), None);
    loader.text
}

#[derive(Default)]
struct Loader {
    text: String,
    seen: HashSet<PathBuf>,
    paths_tried: usize,
}

impl Loader {
    /// The real path, unless it is outside the boundary, was met before, or is past the limits.
    fn admit(&mut self, path: &Path, boundary: Option<&Path>) -> Option<PathBuf> {
        self.paths_tried += 1;
        let has_room = self.paths_tried <= MOST_PATHS && self.text.len() < MOST_TEXT;
        let real = (has_room && path.exists()).then(|| paths::resolve(path))?;
        let is_allowed =
            boundary.is_none_or(|folder| real.starts_with(folder)) && !is_secret_file(&real.to_string_lossy());
        (is_allowed && self.seen.insert(real.clone())).then_some(real)
    }

    fn load(&mut self, file: &Path, boundary: Option<&Path>, depth: usize) {
        let Some(file) = self.admit(file, boundary) else { return };
        let Ok(bytes) = file_read::head(&file, limits::INSTRUCTION_FILE) else { return };
        let text = text::decode(&bytes);
        if text.contains('\0') {
            return;
        }
        self.text.extend([&text, "\n"]);
        for import in imports(&text).filter(|_| depth < IMPORT_DEPTH) {
            self.load(&file.with_file_name("").join(paths::expand_home(import)), boundary, depth + 1);
        }
    }

    fn load_rules(&mut self, folder: &Path, boundary: Option<&Path>) {
        let Some(entries) = self.admit(folder, boundary).and_then(|folder| folder.read_dir().ok()) else { return };
        let mut entries: Vec<PathBuf> = entries.flatten().take(MOST_PATHS).map(|entry| entry.path()).collect();
        entries.sort();
        for path in entries {
            if path.is_dir() {
                self.load_rules(&path, boundary);
            } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
                self.load(&path, boundary, 0);
            }
        }
    }
}

/// The paths after an `@` that begins a word, outside code.
fn imports(text: &str) -> impl Iterator<Item = &str> {
    let outside_code = text.split("```").step_by(2).flat_map(str::lines).flat_map(|line| line.split('`').step_by(2));
    let named = outside_code.flat_map(str::split_whitespace).filter_map(|word| word.strip_prefix('@'));
    named
        .filter_map(|name| name.trim_end_matches(['.', ',', ';', ':', ')']).split('#').next())
        .filter(|n| !n.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_rules_and_parents_are_read_and_a_repository_reaches_nothing_outside_itself() {
        let scratch = tempfile::tempdir().unwrap();
        let home = paths::resolve(scratch.path());
        for (name, text) in [
            ("work/shop/CLAUDE.md", "See @docs/a.md, not `@docs/code.md`, @.env or @../../diary.md"),
            ("work/shop/docs/a.md", "\u{feff}yes-import\r\n@b.md\r\n@../CLAUDE.md"),
            ("work/shop/docs/b.md", "yes-nested"),
            ("work/shop/docs/code.md", "no-code"),
            ("work/shop/.env", "no-secret"),
            ("work/shop/AGENTS.md", "no-shadowed"),
            ("work/shop/.claude/rules/api/style.MD", "yes-rule"),
            ("work/AGENTS.md", "yes-parent"),
            ("diary.md", "no-outside"),
            ("config/CLAUDE.md", "@../mine.md"),
            ("mine.md", "yes-user"),
        ] {
            std::fs::create_dir_all(home.join(name).parent().unwrap()).unwrap();
            std::fs::write(home.join(name), text).unwrap();
        }
        let (root, config_dir) = (home.join("work").join("shop"), home.join("config"));
        let text = read(&Workspace { worktree: root.clone(), root, config_dir, memory_dir: PathBuf::new() });
        let found: Vec<_> = text.lines().filter(|line| line.starts_with("yes-") || line.starts_with("no-")).collect();
        assert_eq!(found, ["yes-import", "yes-nested", "yes-rule", "yes-parent", "yes-user"]);
    }
}
