//! Which files a rule file covers, by its frontmatter and by where it lies.

use std::path::Path;

use anyhow::Result;
use memlamp_core::memory::{self, Document, scope};
use memlamp_core::project::{self, Workspace};

use super::RULE_FOLDERS;
use crate::import::note::Note;

/// Claude Code's key, Cursor's and Copilot's.
const PATH_KEYS: [&str; 3] = ["paths", CURSOR_KEY, "applyto"];
const CURSOR_KEY: &str = "globs";
/// These cover the folder that they are in.
const INSTRUCTION_FILES: [&str; 5] = ["claude.md", "claude.local.md", "agents.md", "gemini.md", ".cursorrules"];

pub struct Coverage {
    /// Empty for the whole project.
    pub scope: Vec<String>,
    /// The globs after a `!`, which a scope has no way to say.
    excluded: Vec<String>,
    /// Cursor gives the rule to every request, whatever its globs.
    pub is_always: bool,
    /// Whether the frontmatter says anything about this.
    pub is_stated: bool,
}

impl Coverage {
    /// A glob that cannot be used is an error, since without it the rule would cover other files than it did.
    pub fn of(file: &Path, document: &Document, workspace: &Workspace) -> Result<Self> {
        let always = document.text("alwaysapply");
        let is_always = always.as_ref().is_some_and(|value| value.eq_ignore_ascii_case("true"));
        let (mut globs, mut excluded) = (Vec::new(), Vec::new());
        for key in PATH_KEYS.into_iter().filter(|_| !is_always) {
            for glob in document.list(key).iter().flat_map(|item| memory::split_list(item)) {
                match glob.strip_prefix('!') {
                    Some(glob) => excluded.push(glob.to_owned()),
                    // Cursor finds `*.tsx` in any folder.
                    None if key == CURSOR_KEY && !glob.contains(['/', '\\']) && glob.contains(['*', '.']) => {
                        globs.push(if glob == "**" { glob } else { format!("**/{glob}") });
                    }
                    None => globs.push(glob),
                }
            }
        }
        let is_stated = always.is_some() || !globs.is_empty();
        // One glob for everything makes the others mean nothing.
        if globs.iter().any(|glob| glob != "project" && scope::normalize(glob).is_none()) {
            globs.clear();
        }
        let mut globs: Vec<_> =
            globs.iter().map(|glob| scope::normalize(glob).unwrap_or(format!("{glob}/**"))).collect();
        if let Some(folder) = covered_folder(file, workspace) {
            let inside =
                |glob: &String| if glob.starts_with(&folder) { glob.clone() } else { format!("{folder}{glob}") };
            globs = if globs.is_empty() { vec![format!("{folder}**")] } else { globs.iter().map(inside).collect() };
        }
        Ok(Self { scope: scope::checked(&globs)?, excluded, is_always, is_stated })
    }

    pub fn apply(&self, mut note: Note) -> Note {
        if !self.excluded.is_empty() {
            note.text = format!("{}\n\nThis does not apply to `{}`.", note.text.trim_end(), self.excluded.join("`, `"));
        }
        let is_pinned = self.is_always && self.scope.is_empty();
        Note { scope: self.scope.clone(), is_pinned, ..note }
    }
}

/// The part of the project that the file belongs to, with a slash at its end. `None` if that is all of it.
fn covered_folder(file: &Path, workspace: &Workspace) -> Option<String> {
    let path = workspace.relative(file)?;
    let folders: Vec<&str> = path.rsplit_once('/')?.0.split('/').collect();
    let tool_folder = folders.iter().position(|name| RULE_FOLDERS.iter().any(|(tool, _)| tool == name));
    let is_instruction_file = INSTRUCTION_FILES.contains(&project::name_of(file).to_lowercase().as_str());
    let depth = tool_folder.or(is_instruction_file.then_some(folders.len())).filter(|depth| *depth > 0)?;
    Some(folders[..depth].join("/") + "/")
}
