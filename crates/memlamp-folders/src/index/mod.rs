//! `MEMORY.md`, the one file of a folder that a host may load by itself. Code keeps a line per memory there, and leaves all other text alone.

mod lines;
#[cfg(test)]
mod tests;
mod update;

use std::collections::HashSet;

use memlamp_core::memory::{DESCRIPTION_LENGTH, Memory};
use memlamp_core::text;

pub use self::lines::{links, pointer};
pub use self::update::{MemoryChange, update};

/// A host loads this many lines, and about this many characters.
const LOADED_LINES: usize = 200;
const LOADED_CHARACTERS: usize = 25_000;
const TITLE_LENGTH: usize = 60;

/// The line that code writes for the memory whose file has this name in the folder's listing.
pub fn line_to(file: &str, memory: &Memory) -> String {
    let name = text::one_line(&memory.name.replace(['[', ']'], " "), TITLE_LENGTH);
    let spaced = if name.contains(' ') { name } else { name.replace(['-', '_'], " ") };
    let mut letters = spaced.chars();
    let title: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    let target = if file.contains([' ', '(', ')', '#']) { format!("<{file}>") } else { file.to_owned() };
    format!("- [{title}]({target}) — {}", hook(memory))
}

fn hook(memory: &Memory) -> String {
    // A second link would make it the user's own text, and no pointer.
    text::one_line(&memory.description, DESCRIPTION_LENGTH).replace("](", "] (")
}

/// The number of the first line that names this file, by a link or in words.
pub fn mention(index: &str, file: &str) -> Option<usize> {
    let wiki_link = format!("[[{}]]", file.strip_suffix(".md").unwrap_or(file));
    let names_it = |line: &str| {
        let mut words = line.split(|c: char| !c.is_alphanumeric() && !"-_./".contains(c));
        links(line).any(|link| link == file)
            || line.contains(&wiki_link)
            || words.any(|word| word.trim_start_matches("./").trim_end_matches('.') == file)
    };
    text::with_line_feeds(index).lines().position(names_it).map(|position| position + 1)
}

/// The text that is not pointers, unless that is only headings.
pub fn own_text(index: &str) -> Option<String> {
    let entries = lines::entries(index).into_iter().filter(|entry| pointer(lines::first_line(entry)).is_none());
    let lines: Vec<_> = entries.flat_map(str::lines).filter(|line| lines::Row::parse(line).is_none()).collect();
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

/// Whether a host would not load one more line.
pub fn is_full(index: &str) -> bool {
    let longest_line = 2 * TITLE_LENGTH + DESCRIPTION_LENGTH;
    index.lines().count() >= LOADED_LINES || index.encode_utf16().count() + longest_line > LOADED_CHARACTERS
}
