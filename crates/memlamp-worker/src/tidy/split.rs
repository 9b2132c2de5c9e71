//! Moves notes out of an index that has outgrown what a host loads, into memories of their own.

use std::collections::HashSet;

use memlamp_core::memory::{self, DESCRIPTION_LENGTH, Document, INDEX_NAME, MemoryName};
use memlamp_core::redact::Redactor;
use memlamp_core::suggestion::{FileEdit, SuggestedChange, SuggestionKind};
use memlamp_core::text;
use memlamp_folders::{Folder, index};

/// A heading begins a new section once the one before has this much text, in bytes or in lines.
const SMALLEST: Size = Size { bytes: 400, lines: 5 };
/// Without a heading, a section ends once it has this much.
const LARGEST: Size = Size { bytes: 6_000, lines: 60 };
/// What is left of the index has room for this many more memories.
const SPARE_LINES: usize = 20;
/// More sections than this have no room for their lines in the index.
const MOST_SECTIONS_MOVED: usize = 400;

#[derive(Default)]
struct Size {
    bytes: usize,
    lines: usize,
}

impl Size {
    fn reaches(&self, other: &Self) -> bool {
        self.bytes >= other.bytes || self.lines >= other.lines
    }
}

#[derive(Default)]
struct Section {
    whole: String,
    /// Its pointers, with their headings.
    staying: String,
    notes: String,
    size: Size,
}

/// The last sections go first, so that what a host loads today stays loaded.
pub(super) fn suggest(folder: &Folder, redactor: &Redactor) -> Option<SuggestedChange> {
    let bytes = folder.bytes(INDEX_NAME).ok()??;
    let before = text::decode_whole(&folder.path, &bytes).ok().filter(|text| !index::fits(text))?;
    let mut sections = sections(&before);
    let (mut new_files, mut names) = (Vec::new(), HashSet::new());
    let pointer = format!("{}\n", "-".repeat(DESCRIPTION_LENGTH));
    for at in (0..sections.len()).rev() {
        let room_for_pointers = pointer.repeat(new_files.len() + SPARE_LINES);
        let rest: String = sections.iter().map(|section| section.whole.as_str()).collect();
        if index::fits(&(rest + &room_for_pointers)) || new_files.len() >= MOST_SECTIONS_MOVED {
            break;
        }
        let section = &mut sections[at];
        if section.size.lines > 1 || section.size.reaches(&SMALLEST) {
            new_files.push(new_file(folder, &section.notes, redactor, &mut names));
            section.whole = std::mem::take(&mut section.staying);
        }
    }
    new_files.reverse();
    let after: String = sections.iter().map(|section| section.whole.as_str()).collect();
    let (lines, loaded) = (before.lines().count(), index::loaded_lines(&before).count());
    let index = FileEdit {
        place: folder.place,
        name: INDEX_NAME.to_owned(),
        before: Some(before.into_owned()),
        after: Some(after),
    };
    (!new_files.is_empty()).then(|| SuggestedChange {
        kind: SuggestionKind::Split,
        title: format!("Move notes out of {INDEX_NAME}, into {}", text::count(new_files.len(), "memory", "memories")),
        reason: format!("It has {lines} lines, and a session loads only the first {loaded}."),
        files: std::iter::once(index).chain(new_files).collect(),
    })
}

fn sections(index: &str) -> Vec<Section> {
    let lines: Vec<&str> = index.split_inclusive('\n').collect();
    let (mut all, mut section) = (Vec::new(), Section::default());
    let (mut is_in_code, mut follows_pointer) = (false, false);
    for (at, line) in lines.iter().enumerate() {
        let is_heading = !is_in_code && line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
        let continues = is_in_code || line.starts_with([' ', '\t', '|']);
        if section.size.reaches(if is_heading { &SMALLEST } else { &LARGEST }) && !continues {
            all.push(std::mem::take(&mut section));
        }
        follows_pointer = !is_in_code && (index::pointer(line).is_some() || (follows_pointer && continues));
        let next = || lines[at + 1..].iter().find(|line| !line.trim().is_empty());
        let is_title = at == 0 && line.starts_with("# ");
        section.whole.push_str(line);
        if follows_pointer || is_title || (is_heading && next().is_some_and(|next| index::pointer(next).is_some())) {
            section.staying.push_str(line);
        } else {
            section.notes.push_str(line);
            section.size.bytes += line.len();
            section.size.lines += usize::from(!line.trim().is_empty());
        }
        is_in_code ^= line.trim_start().starts_with("```");
    }
    all.push(section);
    all
}

fn new_file(folder: &Folder, notes: &str, redactor: &Redactor, taken: &mut HashSet<MemoryName>) -> FileEdit {
    let redacted = redactor.redact(notes);
    let first = memory::describe(&redacted);
    let plain =
        redacted.lines().map(|line| line.trim_start_matches(['#', '-', '*', ' '])).filter(|line| !line.is_empty());
    let description = text::one_line(&plain.take(LARGEST.lines).collect::<Vec<_>>().join("; "), DESCRIPTION_LENGTH);
    let mut name = MemoryName::from_text(&first, None);
    for number in 2.. {
        if !folder.path_of(name.as_str()).exists() && taken.insert(name.clone()) {
            break;
        }
        name = MemoryName::from_text(&first, Some(&number.to_string()));
    }
    let mut document = Document::default();
    document.set_text("name", Some(name.stem()));
    document.set_text("description", Some(&description));
    document.set_text("type", Some("project"));
    document.set_body(notes);
    FileEdit { place: folder.place, name: name.to_string(), before: None, after: Some(document.render()) }
}
