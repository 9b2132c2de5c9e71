//! `MEMORY.md`, the one file of a folder that a host may load by itself. Code keeps a line per memory there, and leaves all other text alone.

use std::collections::{HashMap, HashSet};

use memlamp_core::memory::{DESCRIPTION_LENGTH, Memory};
use memlamp_core::text;

/// A host loads this many lines, and about this many characters.
const LOADED_LINES: usize = 200;
const LOADED_CHARACTERS: usize = 25_000;
const TITLE_LENGTH: usize = 60;

/// The line that code writes for a memory.
pub fn line_for(memory: &Memory) -> String {
    let name = text::one_line(&memory.name.replace(['[', ']'], " "), TITLE_LENGTH);
    let spaced = if name.contains(' ') { name } else { name.replace(['-', '_'], " ") };
    let mut letters = spaced.chars();
    let title: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    let file = memory.file_name();
    let target = if file.contains([' ', '(', ')', '#']) { format!("<{file}>") } else { file };
    // A second link would make it the user's own text, and no pointer.
    let hook = text::one_line(&memory.description, DESCRIPTION_LENGTH).replace("](", "] (");
    format!("- [{title}]({target}) — {hook}")
}

/// The Markdown files that a line links to.
pub fn links(line: &str) -> impl Iterator<Item = String> {
    line.split("](").skip(1).filter_map(|rest| {
        let target = rest.strip_prefix('<').map_or_else(|| rest.split([')', '#']).next(), |r| r.split('>').next())?;
        let target = target.trim().trim_start_matches("./").replace("%20", " ");
        (target.to_lowercase().ends_with(".md") && !target.contains("://")).then_some(target)
    })
}

/// The file that a line points to, if the line is nothing but `- [Title](file.md) — hook`.
pub fn pointer(line: &str) -> Option<String> {
    let item = line.trim_start_matches('\u{feff}').trim_start().strip_prefix(['-', '*'])?.trim_start();
    let (title, _) = item.strip_prefix('[')?.split_once("](")?;
    // The first bracket was a checkbox or a tag, and the link comes later.
    if title.find(['[', ']']).is_some_and(|at| title[at..].starts_with(']')) {
        return None;
    }
    let mut links = links(line);
    links.next().filter(|_| links.next().is_none())
}

/// The text that is not pointers, unless that is only headings.
pub fn own_text(index: &str) -> Option<String> {
    let lines: Vec<_> = index.lines().filter(|line| pointer(line).is_none()).collect();
    let says_something = |line: &&str| !line.starts_with('#') && line.contains(char::is_alphanumeric);
    lines.iter().any(says_something).then(|| lines.join("\n"))
}

/// The index that is there, followed by the lines of the other that it lacks.
pub fn joined(own: Option<&[u8]>, other: &[u8]) -> Vec<u8> {
    let Some(own) = own else { return other.to_vec() };
    let (known, other) = (text::decode(own), text::decode(other));
    let identity = |line: &str| pointer(line).unwrap_or_else(|| line.trim().to_owned());
    let known: HashSet<_> = known.lines().map(identity).collect();
    let is_new = |line: &&str| !line.trim().is_empty() && !known.contains(&identity(line));
    let new: String = other.lines().filter(is_new).flat_map(|line| [line, "\n"]).collect();
    let gap = if new.is_empty() || own.is_empty() || own.ends_with(b"\n") { "" } else { "\n" };
    [own, gap.as_bytes(), new.as_bytes()].concat()
}

/// The lines that a host loads.
pub fn loaded_lines(index: &str) -> impl Iterator<Item = &str> {
    let mut characters = 0;
    index.split_inclusive('\n').take(LOADED_LINES).take_while(move |line| {
        characters += line.encode_utf16().count();
        characters <= LOADED_CHARACTERS
    })
}

pub fn fits(index: &str) -> bool {
    loaded_lines(index).map(str::len).sum::<usize>() == index.len()
}

/// `index` after the memories in `changes`, each as it was and as it is, were written or deleted.
///
/// To make room, the oldest lines that code wrote itself give way; `generated` gives that line for a file. If there is
/// no room even so, a new memory gets no line. Recall reaches a memory either way.
pub fn update(
    index: &str,
    changes: &[(Option<Memory>, Option<Memory>)],
    generated: impl Fn(&str) -> Option<String>,
) -> String {
    let newline = if index.contains("\r\n") { "\r\n" } else { "\n" };
    let was_too_long = !fits(index);
    let mut lines: Vec<Line> = index.split_inclusive('\n').map(|text| Line::new(text.to_owned())).collect();
    // `generated` reads a file, so it is asked once for each.
    let mut written_for: HashMap<String, Option<String>> = HashMap::new();
    for memory in changes.iter().filter_map(|(_, after)| after.as_ref()) {
        written_for.entry(memory.file_name()).or_insert_with(|| Some(line_for(memory)));
    }
    for (before, after) in changes {
        let Some(file) = after.as_ref().or(before.as_ref()).map(Memory::file_name) else { continue };
        let points_here = |line: &Line| line.pointer.as_ref() == Some(&file);
        let Some(after) = after else {
            lines.retain(|line| !points_here(line));
            continue;
        };
        let new = line_for(after) + newline;
        let position = match lines.iter().position(points_here) {
            Some(_) if before.as_ref().is_some_and(|before| before.description == after.description) => continue,
            Some(position) => {
                lines[position] = Line::new(new.clone());
                // The index was too long already, and this does not make it longer.
                if was_too_long {
                    continue;
                }
                position
            }
            None if lines.iter().any(|line| line.links.contains(&file)) => continue,
            None => {
                lines.push(Line::new(new.clone()));
                lines.len() - 1
            }
        };
        let is_ours = |line: &Line| {
            let Some(file) = line.pointer.as_ref().filter(|_| line.text != new) else { return false };
            let written = written_for.entry(file.clone()).or_insert_with(|| generated(file));
            written.as_deref() == Some(line.text.trim_end())
        };
        if !make_room(&mut lines, is_ours) {
            // An old line goes too, since it says something that is no longer true.
            lines.remove(position);
            lines.retain(|line| !points_here(line));
        }
    }
    let mut updated = String::new();
    for line in lines {
        if !updated.is_empty() && !updated.ends_with('\n') {
            updated.push_str(newline);
        }
        updated.push_str(&line.text);
    }
    updated
}

/// A line of the index, read once.
struct Line {
    text: String,
    links: Vec<String>,
    pointer: Option<String>,
    characters: usize,
}

impl Line {
    fn new(text: String) -> Self {
        // The last line gets an ending once another follows it.
        let ending = if text.ends_with('\n') { 0 } else { "\r\n".len() };
        let characters = text.encode_utf16().count() + ending;
        Self { links: links(&text).collect(), pointer: pointer(&text), characters, text }
    }
}

/// Removes the oldest lines that may go, until the client loads all that is left. If that cannot be reached, it removes
/// none and returns false.
fn make_room(lines: &mut Vec<Line>, mut may_go: impl FnMut(&Line) -> bool) -> bool {
    let mut characters: usize = lines.iter().map(|line| line.characters).sum();
    let (mut count, mut staying, mut goes) = (lines.len(), 0, Vec::new());
    while count > LOADED_LINES || characters > LOADED_CHARACTERS {
        let Some(line) = lines.get(goes.len()).filter(|_| staying <= LOADED_LINES) else { return false };
        let is_going = may_go(line);
        if is_going {
            count -= 1;
            characters -= line.characters;
        } else {
            staying += 1;
        }
        goes.push(is_going);
    }
    let mut goes = goes.into_iter();
    lines.retain(|_| goes.next() != Some(true));
    true
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use memlamp_core::memory::Place;

    use super::*;

    #[test]
    fn a_full_index_gives_up_its_oldest_generated_line_and_never_a_person_s() {
        let memory = |name: &str| Memory::parse(&Path::new("/m").join(name), Place::Personal, 0, b"A fact");
        let generated = |name: &str| Some(line_for(&memory(name)));
        let own = "# Notes\n- [Mine](0.md) — in my own words\n";
        let lines: String = (1..199).map(|n| generated(&format!("{n}.md")).unwrap() + "\n").collect();
        let new = [(None, Some(memory("new.md")))];

        let updated = update(&format!("{own}{lines}"), &new, generated);
        assert!(updated.starts_with(&format!("{own}- [2](2.md)")) && updated.ends_with("- [New](new.md) — A fact\n"));
        assert!(fits(&updated));

        let full_of_own_text = "A line of my own\n".repeat(200);
        assert_eq!(update(&full_of_own_text, &new, generated), full_of_own_text);
    }

    #[test]
    fn the_index_knows_its_own_lines_from_a_person_s() {
        let memory = |name: &str, text: &str| {
            Some(Memory::parse(&Path::new("/m").join(name), Place::Personal, 0, text.as_bytes()))
        };
        let own = "- [ ] Ask about [deploys](deploys.md)\n";
        for made in [memory("runbook.md", "See [the runbook](docs/deploy.md) first"), memory("c#-style.md", "A fact")] {
            let added = update(own, &[(None, made.clone())], |_| None);
            assert_eq!(added.lines().count(), 2);
            assert_eq!(update(&added, &[(made, None), (memory("deploys.md", "Gone"), None)], |_| None), own);
        }

        let too_long = |text: &str| format!("- [A](a.md) — {text}\n{}", "A line of my own\n".repeat(200));
        let change = [(memory("a.md", "Old"), memory("a.md", "New"))];
        assert_eq!(update(&too_long("Old"), &change, |_| None), too_long("New"));
    }

    #[test]
    fn a_huge_index_is_updated_with_one_read_of_each_file_at_most() {
        let memory = |name: &str| Memory::parse(&Path::new("/m").join(name), Place::Personal, 0, b"A fact");
        let reads = std::cell::Cell::new(0);
        let generated = |name: &str| {
            reads.set(reads.get() + 1);
            Some(line_for(&memory(name)))
        };
        let own = "- [Mine](0.md) — in my own words\n".repeat(100);
        let lines = "- [1](1.md) — A fact\n".repeat(40_000);
        let updated = update(&format!("{own}{lines}"), &[(None, Some(memory("new.md")))], generated);
        assert!(updated.starts_with(&own) && updated.ends_with("- [New](new.md) — A fact\n"));
        assert_eq!((updated.lines().count(), reads.get()), (200, 2));
    }
}
