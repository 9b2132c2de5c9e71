//! `MEMORY.md`, the one file that the client loads. Code keeps a line per memory there, and leaves all other text alone.

use super::Memory;
use crate::text;

/// The client loads this many lines, and about this many characters.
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
    let hook = text::one_line(&memory.description, super::DESCRIPTION_LENGTH).replace("](", "] (");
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

/// The lines that the client loads.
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
    let mut lines: Vec<String> = index.split_inclusive('\n').map(str::to_owned).collect();
    for (before, after) in changes {
        let Some(file) = after.as_ref().or(before.as_ref()).map(Memory::file_name) else { continue };
        let points_here = |line: &String| line.contains(".md") && pointer(line).is_some_and(|target| target == file);
        let Some(after) = after else {
            lines.retain(|line| !points_here(line));
            continue;
        };
        let mut changed = lines.clone();
        let line = line_for(after) + newline;
        match changed.iter().position(points_here) {
            Some(_) if before.as_ref().is_some_and(|before| before.description == after.description) => continue,
            // The index was too long already, and this does not make it longer.
            Some(position) if !fits(index) => {
                lines[position] = line;
                continue;
            }
            Some(position) => changed[position] = line.clone(),
            None if lines.iter().any(|line| links(line).any(|target| target == file)) => continue,
            None => {
                changed.last_mut().filter(|last| !last.ends_with('\n')).into_iter().for_each(|l| l.push_str(newline));
                changed.push(line.clone());
            }
        }
        let is_ours = |old: &String| {
            let written = |file: String| {
                let mut current = changes.iter().filter_map(|(_, after)| after.as_ref());
                current.find(|memory| memory.file_name() == file).map(line_for).or_else(|| generated(&file))
            };
            *old != line && pointer(old).and_then(written).is_some_and(|written| written == old.trim_end())
        };
        while !fits(&changed.concat()) {
            let Some(oldest) = changed.iter().position(is_ours) else { break };
            changed.remove(oldest);
        }
        if fits(&changed.concat()) {
            lines = changed;
        } else {
            // No room, and the old line says something that is no longer true.
            lines.retain(|line| !points_here(line));
        }
    }
    lines.concat()
}
