//! A draft is untrusted input. This turns it into a plan, and says whether the user must see that first.

mod agent_edit;
mod rules;
mod sources;

use std::path::Path;

use memlamp_core::memory::{Document, INDEX_NAME, Memory, MemoryName, Place};
use memlamp_core::redact::Redactor;
use memlamp_core::{limits, text};

pub use self::agent_edit::{AgentEdit, vet_agent_edit};
use self::rules::Candidate;
use self::sources::Sources;
use crate::replies::{Draft, Write};
use crate::{Case, Drafted, Edit, ExistingFile, MemoryFile, Plan, Target};

const MOST_FILES: usize = 30;
const QUOTE_LENGTH: usize = 600;

/// An error says what was wrong with the draft.
pub(crate) fn vet(redactor: &Redactor, case: &Case, draft: Draft) -> Result<Drafted, String> {
    let (mut writes, deletions) = (draft.write.unwrap_or_default(), draft.delete.unwrap_or_default());
    if writes.len() + deletions.len() > MOST_FILES {
        return Err(format!("it changed more than {MOST_FILES} files"));
    }
    let name_of = |name: &str| MemoryName::new(&redactor.redact(name)).map_err(|error| error.to_string());
    let is_index = |name: &str| name.eq_ignore_ascii_case(INDEX_NAME);
    let empties_index = writes.iter().any(|write| is_index(&write.name) && write.content.trim().is_empty());
    if empties_index || deletions.iter().any(|deletion| is_index(&deletion.name)) {
        return Err("it would have deleted or emptied MEMORY.md".to_owned());
    }
    // Code keeps the index in step with the other files, so the drafter's own attempt at that is not needed.
    if !deletions.is_empty() || writes.iter().any(|write| !is_index(&write.name)) {
        writes.retain(|write| !is_index(&write.name));
    }

    let sources = Sources::new(&case.session_events);
    let (mut plan, mut names, mut unread) = (Plan::default(), Vec::<MemoryName>::new(), Vec::new());
    for write in &writes {
        let name = name_of(&write.name)?;
        if names.iter().any(|other| other.as_str().eq_ignore_ascii_case(name.as_str())) {
            return Err(format!("it wrote {name} twice"));
        }
        let existing = find(case, &name);
        let earlier = existing.and_then(|existing| case.file(&existing.path));
        if let (Some(existing), None) = (existing, earlier) {
            unread.push(existing.path.clone());
        }
        let target = existing.cloned().map_or_else(|| Target::New(name.clone()), Target::Existing);
        add_write(&mut plan, Written { write, name: &name, target, earlier }, redactor, &sources)?;
        names.push(name);
    }
    let written = plan.edits.len();
    for deletion in &deletions {
        let Some(target) = find(case, &name_of(&deletion.name)?).cloned().map(Target::Existing) else { continue };
        if !plan.edits.iter().any(|edit| edit.target == target) {
            plan.edits.push(Edit { target, content: None, quote: None });
        }
    }
    if plan.edits.len() > written + 1 {
        plan.concerns.push(format!("it would delete {} files", plan.edits.len() - written));
    }
    Ok(if unread.is_empty() { Drafted::Plan(plan) } else { Drafted::NeedsFiles(unread) })
}

/// The file that has this name in any letter case. Only the personal folder has an index.
fn find<'a>(case: &'a Case, name: &MemoryName) -> Option<&'a ExistingFile> {
    let mut files = case.existing.iter().filter(|file| !name.is_index() || file.place == Place::Personal);
    files.find(|file| file.path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name.as_str())))
}

struct Written<'a> {
    write: &'a Write,
    name: &'a MemoryName,
    target: Target,
    earlier: Option<&'a MemoryFile>,
}

fn add_write(plan: &mut Plan, written: Written, redactor: &Redactor, sources: &Sources) -> Result<(), String> {
    let Written { write, name, target, earlier } = written;
    if write.content.len() > limits::MEMORY_FILE {
        return Err(format!("{name} is over the size limit for a memory"));
    }
    let mut document = Document::parse(&(redactor.redact(write.content.trim_end()).into_owned() + "\n"));
    let mut loses_unseen_text = false;
    if let Some(MemoryFile { path, bytes, .. }) = earlier {
        let earlier = text::decode(bytes);
        let restored = with_hidden_lines(&document.render(), &earlier, redactor);
        loses_unseen_text = !restored.has_all || text::decode_whole(path, bytes).is_err();
        document = Document::parse(&restored.text);
        document.keep_from(&Document::parse(&earlier));
    }
    let content = document.render();
    let parse = |bytes: &[u8]| Memory::parse(Path::new(name.as_str()), Place::Personal, 0, bytes);
    let (new, old) = (parse(content.as_bytes()), earlier.map(|file| parse(&file.bytes)));
    if matches!(target, Target::New(_)) && new.body.is_empty() && new.description.is_empty() {
        return Err(format!("{name} was empty"));
    }
    let quote = text::one_line(&redactor.redact(write.quote.as_deref().unwrap_or_default()), QUOTE_LENGTH);
    if earlier.is_none_or(|file| file.bytes != content.as_bytes()) {
        let is_blind = earlier.is_some_and(|file| !file.is_shown);
        let candidate =
            Candidate { loses_unseen_text, is_blind, ..Candidate::new(&new, old.as_ref(), &quote, sources) };
        plan.concerns.extend(candidate.concern().map(|concern| format!("{name} {concern}")));
    }
    plan.edits.push(Edit { target, content: Some(content), quote: Some(quote) });
    Ok(())
}

struct Restored {
    text: String,
    has_all: bool,
}

/// The drafter saw the earlier text redacted. This puts back each line that it copied in that form.
fn with_hidden_lines(draft: &str, earlier: &str, redactor: &Redactor) -> Restored {
    let (shown, mut text) = (redactor.redact(earlier), draft.to_owned());
    let hidden: Vec<&str> = earlier.lines().filter(|line| shown != earlier && !shown.contains(line)).collect();
    for line in &hidden {
        let as_shown = redactor.redact(line);
        if as_shown.contains(char::is_alphanumeric) {
            text = text.replacen(as_shown.trim(), line.trim(), 1);
        }
    }
    Restored { has_all: hidden.iter().all(|line| text.contains(line.trim())), text }
}

#[cfg(test)]
mod tests;
