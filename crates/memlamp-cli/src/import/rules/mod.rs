//! Markdown files of rules: a plain list, or a rule file of Claude Code, Cursor or Copilot.

mod blocks;
mod coverage;
mod split;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use memlamp_core::memory::{Document, Layer, MemoryName, Place};
use memlamp_core::project::{self, Workspace};
use memlamp_core::{AtPath, text};
use memlamp_ipc::ImportedFile;

use self::coverage::Coverage;
use self::split::Rule;
use super::delivery::Delivery;
use super::note::{Names, Note, plain};
use super::{LARGEST_TEXT, read_text};

/// Each tool's folder, and the folder in it that holds its rule files.
const RULE_FOLDERS: [(&str, &str); 3] = [(".claude", "rules"), (".cursor", "rules"), (".github", "instructions")];
const DEEPEST_FOLDER: usize = 16;

pub fn is_markdown(file: &Path) -> bool {
    file.extension().is_some_and(|own| own.eq_ignore_ascii_case("md") || own.eq_ignore_ascii_case("mdc"))
}

pub fn import_file(delivery: &mut Delivery, file: &Path, text: &str, place: Place) -> Result<()> {
    let name = project::name_of(file);
    let mut reader = Reader { delivery, place, names: Names::new(), names_files: false };
    let files = reader.read(file, text).with_context(|| format!("{name} was not imported"))?;
    delivery.memories(&delivery.here.workspace.clone(), &name, files)
}

/// Every rule file below a tool's folder. One that cannot be read is skipped.
pub fn import_folder(delivery: &mut Delivery, given: &Path, place: Place) -> Result<()> {
    let folder = match RULE_FOLDERS.iter().find(|(tool, _)| given.ends_with(tool)) {
        Some((_, rules)) => given.join(rules),
        None => given.to_owned(),
    };
    // Any other folder, such as a whole repository, has Markdown that is not rules.
    let holds_rules = |folder: &Path| RULE_FOLDERS.iter().any(|(_, rules)| folder.ends_with(rules));
    ensure!(
        folder.ancestors().take(3).any(holds_rules),
        "{} is a folder, and not one of rules such as .cursor/rules; give a file such as CLAUDE.md, or for aide's, run `memlamp import aide FOLDER`",
        given.display()
    );
    let mut found = Vec::new();
    find_files(&folder, DEEPEST_FOLDER, &mut found)?;
    found.sort();
    let (mut reader, mut files) = (Reader { delivery, place, names: Names::new(), names_files: true }, Vec::new());
    for file in &found {
        match reader.read_found(file) {
            Ok(rules) => files.extend(rules),
            Err(error) => reader.delivery.skip(project::name_of(file), error.to_string()),
        }
    }
    delivery.memories(&delivery.here.workspace.clone(), &project::name_of(given), files)
}

fn find_files(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) -> Result<()> {
    for entry in folder.read_dir().at(folder)?.flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) && depth > 0 {
            find_files(&entry.path(), depth - 1, found)?;
        } else if is_markdown(&entry.path()) {
            found.push(entry.path());
        }
    }
    Ok(())
}

struct Reader<'a, 'h> {
    delivery: &'a mut Delivery<'h>,
    place: Place,
    names: Names,
    /// Whether a skipped line needs its file's name, since there are several.
    names_files: bool,
}

impl Reader<'_, '_> {
    fn read_found(&mut self, file: &Path) -> Result<Vec<ImportedFile>> {
        // A repository is not trusted to point at the user's other files.
        ensure!(!file.is_symlink() && file.is_file(), "it is not a plain file");
        self.read(file, &read_text(file, LARGEST_TEXT)?)
    }

    fn read(&mut self, file: &Path, original: &str) -> Result<Vec<ImportedFile>> {
        let (text, workspace) = (plain(original), &self.delivery.here.workspace);
        let document = Document::parse(&text);
        let coverage = Coverage::of(file, &document, workspace)?;
        if is_a_memory(&document) {
            return Ok(vec![self.whole_memory(file, original, &document, &coverage)]);
        }
        let body = document.body();
        let parts = split::split(body, &titles_of(file, workspace));
        let lines_above = text.matches('\n').count() - body.matches('\n').count();
        for skipped in parts.skipped {
            let line = format!("line {}", lines_above + skipped.line);
            let what = if self.names_files { format!("{}, {line}", project::name_of(file)) } else { line };
            self.delivery.skip(what, skipped.why);
        }
        ensure!(!parts.rules.is_empty(), "it has no rules: neither a list nor a paragraph");

        let (name, description) = (document.text("name"), document.text("description"));
        // Prose that its author has described is one rule, and so is a file that is named and covers no paths.
        let is_one_rule = description.is_some() && (!parts.has_list || (name.is_some() && !coverage.is_stated));
        let notes = if is_one_rule {
            vec![Note { name, description, ..Note::new(body.to_owned(), Layer::Guidelines) }]
        } else {
            // With no paths, Cursor's and Copilot's description says when the rules apply.
            let condition = description.filter(|_| coverage.scope.is_empty() && !coverage.is_always);
            let note = |Rule { context, text, layer }| Note {
                context: condition.iter().cloned().chain(context).collect(),
                ..Note::new(text, layer)
            };
            parts.rules.into_iter().map(note).collect()
        };
        let (redactor, names) = (&self.delivery.redactor, &mut self.names);
        Ok(notes.into_iter().filter_map(|note| coverage.apply(note).into_file(self.place, redactor, names)).collect())
    }

    /// The file as its author wrote it, with the scope that its paths amount to.
    fn whole_memory(&self, file: &Path, original: &str, document: &Document, coverage: &Coverage) -> ImportedFile {
        let mut content = original.to_owned();
        if !coverage.scope.is_empty() && document.list("scope").is_empty() {
            let mut scoped = Document::parse(original);
            scoped.set_list("scope", &coverage.scope);
            content = scoped.render();
        }
        let own = MemoryName::new(&project::name_of(file)).ok().filter(|name| !name.is_index());
        let name = own.unwrap_or_else(|| MemoryName::from_text(&document.text("name").unwrap_or_default(), None));
        ImportedFile::new(self.place, name.to_string(), content)
    }
}

fn is_a_memory(document: &Document) -> bool {
    let has = |key| document.text(key).is_some();
    has("name") && (has("type") || has("layer"))
}

/// What a heading that only names the file or the project would say.
fn titles_of(file: &Path, workspace: &Workspace) -> Vec<String> {
    let name = project::name_of(file);
    let stem = name.split('.').next().unwrap_or_default().replace(['-', '_'], " ");
    [name, stem, workspace.name()].map(|title| text::one_line(&title, usize::MAX).to_lowercase()).to_vec()
}
