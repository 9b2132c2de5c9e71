//! Keeps the index in step with the memories, within what a host loads.

use std::collections::HashMap;

use memlamp_core::memory::Memory;

use super::lines::{self, Row};
use super::{LOADED_CHARACTERS, LOADED_LINES, fits, hook, line_to, links, pointer};

/// A memory that was written or deleted, as it was and as it is.
pub struct MemoryChange {
    /// Its file's name in the folder's listing.
    pub name: String,
    pub before: Option<Memory>,
    pub after: Option<Memory>,
}

/// How much a memory needs its line. A scoped one comes with its files anyway, and a rule must always be known.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    ScopedNote,
    Note,
    ScopedRule,
    Rule,
}

/// The line that code writes for a memory.
struct Generated {
    line: String,
    need: Need,
}

impl Generated {
    fn new(name: &str, memory: &Memory) -> Self {
        let need = match (memory.is_rule(), memory.scope.is_empty()) {
            (false, false) => Need::ScopedNote,
            (false, true) => Need::Note,
            (true, false) => Need::ScopedRule,
            (true, true) => Need::Rule,
        };
        Self { line: line_to(name, memory), need }
    }
}

/// `index` after `changes`. `on_disk` reads the memory that has a name.
///
/// To make room for a line, lines that code wrote itself give way: the least needed first, then the oldest, and none
/// that is needed more. If there is no room even so, the memory gets no line. Recall reaches it either way.
pub fn update(index: &str, changes: &[MemoryChange], on_disk: impl Fn(&str) -> Option<Memory>) -> String {
    if index.contains('\r') && !index.contains('\n') {
        return update(&index.replace('\r', "\n"), changes, on_disk).replace('\n', "\r");
    }
    let newline = if index.contains("\r\n") { "\r\n" } else { "\n" };
    let (mark, index) = index.split_at(index.len() - index.trim_start_matches('\u{feff}').len());
    let was_too_long = !fits(index);
    let mut entries: Vec<Entry> = lines::entries(index).into_iter().map(|text| Entry::new(text.to_owned())).collect();
    // Each file is read once at most.
    let mut generated: HashMap<String, Option<Generated>> = HashMap::new();
    for MemoryChange { name, after, .. } in changes {
        generated.insert(name.clone(), after.as_ref().map(|memory| Generated::new(name, memory)));
    }
    for MemoryChange { name, before, after } in changes {
        let points_here = |entry: &Entry| entry.pointer.as_ref() == Some(name);
        let Some(after) = after else {
            entries.retain(|entry| !points_here(entry));
            rewrite_rows(&mut entries, name, None);
            continue;
        };
        let is_reworded = before.as_ref().is_none_or(|before| before.description != after.description);
        if is_reworded {
            rewrite_rows(&mut entries, name, Some(&hook(after)));
        }
        let new = Generated::new(name, after);
        match entries.iter().position(points_here) {
            Some(_) if !is_reworded => continue,
            Some(position) => {
                let old = lines::first_line(&entries[position].text);
                let in_its_form = lines::with_hook(old, &hook(after)).filter(|_| !old.starts_with("- ["));
                entries[position] = Entry::new(in_its_form.unwrap_or(new.line) + newline);
                // The index was too long already, and this does not make it longer.
                if was_too_long {
                    continue;
                }
            }
            None if entries.iter().any(|entry| entry.links.contains(name)) => continue,
            None => entries.push(Entry::new(new.line + newline)),
        }
        let need = |entry: &Entry| {
            let file = entry.pointer.as_ref().filter(|file| *file != name)?;
            let read = || Some(Generated::new(file, &on_disk(file)?));
            let own = generated.entry(file.clone()).or_insert_with(read).as_ref()?;
            (own.line == entry.text.trim_end()).then_some(own.need)
        };
        if !make_room(&mut entries, new.need, need) {
            // An old line goes too, since it says something that is no longer true.
            entries.retain(|entry| !points_here(entry));
        }
    }
    let mut updated = mark.to_owned();
    for entry in entries {
        if updated.len() > mark.len() && !updated.ends_with('\n') {
            updated.push_str(newline);
        }
        updated.push_str(&entry.text);
    }
    updated
}

fn rewrite_rows(entries: &mut Vec<Entry>, file: &str, hook: Option<&str>) {
    for entry in entries.iter_mut().filter(|entry| entry.links.iter().any(|link| link == file)) {
        if let Some(row) = Row::parse(&entry.text) {
            *entry = Entry::new(row.rewritten(file, hook));
        }
    }
    entries.retain(|entry| !entry.text.is_empty());
}

/// A line of the index, or a pointer that is wrapped over several.
struct Entry {
    text: String,
    links: Vec<String>,
    pointer: Option<String>,
    lines: usize,
    characters: usize,
}

impl Entry {
    fn new(text: String) -> Self {
        // The last line gets an ending once another follows it.
        let ending = if text.ends_with('\n') { 0 } else { "\r\n".len() };
        let (lines, characters) = (text.lines().count(), text.encode_utf16().count() + ending);
        Self { links: links(&text).collect(), pointer: pointer(lines::first_line(&text)), lines, characters, text }
    }
}

/// Removes entries until a host loads all that is left. `need` is `None` for one that must stay. If that cannot be
/// reached, it removes none and returns false.
fn make_room(entries: &mut Vec<Entry>, most: Need, mut need: impl FnMut(&Entry) -> Option<Need>) -> bool {
    let mut lines: usize = entries.iter().map(|entry| entry.lines).sum();
    let mut characters: usize = entries.iter().map(|entry| entry.characters).sum();
    let is_over = |lines, characters| lines > LOADED_LINES || characters > LOADED_CHARACTERS;
    let mut goes = vec![false; entries.len()];
    for level in [Need::ScopedNote, Need::Note, Need::ScopedRule, Need::Rule].into_iter().filter(|level| *level <= most)
    {
        let mut staying = 0;
        for (entry, goes) in entries.iter().zip(&mut goes) {
            if !is_over(lines, characters) {
                break;
            }
            match need(entry).filter(|need| *need <= most) {
                Some(need) if need == level => {
                    (*goes, lines, characters) = (true, lines - entry.lines, characters - entry.characters);
                }
                Some(_) => {}
                None if staying == LOADED_LINES => return false,
                None => staying += 1,
            }
        }
    }
    if is_over(lines, characters) {
        return false;
    }
    let mut goes = goes.into_iter();
    entries.retain(|_| goes.next() != Some(true));
    true
}
