//! A draft is untrusted input. This turns it into a plan, and says whether the user must see that first.
//!
//! The tests in [`rules`] are exact. What they let through is then read for its meaning by a model.

mod agent_edit;
pub(crate) mod meaning;
mod paths;
mod rules;
mod sources;

use std::path::Path;

use memlamp_core::memory::{Document, INDEX_NAME, Memory, MemoryName, Place};
use memlamp_core::redact::Redactor;
use memlamp_core::{limits, text};

pub use self::agent_edit::{AgentEdit, vet_agent_edit};
use self::rules::{Candidate, Quotation};
use self::sources::Sources;
use crate::replies::{Deletion, Draft, Write};
use crate::{Case, Drafted, Edit, ExistingFile, MemoryFile, Plan, Target};

const MOST_FILES: usize = 30;
const QUOTE_LENGTH: usize = 600;

/// An error says what was wrong with the draft.
pub(crate) fn vet(redactor: &Redactor, case: &Case, draft: Draft) -> Result<Drafted, String> {
    let (mut writes, deletions) = (draft.write.unwrap_or_default(), draft.delete.unwrap_or_default());
    if writes.len() + deletions.len() > MOST_FILES {
        return Err(format!("it changed more than {MOST_FILES} files"));
    }
    let is_index = |name: &str| name.eq_ignore_ascii_case(INDEX_NAME);
    let empties_index = writes.iter().any(|write| is_index(&write.name) && write.content.trim().is_empty());
    if empties_index || deletions.iter().any(|deletion| is_index(&deletion.name)) {
        return Err("it would have deleted or emptied MEMORY.md".to_owned());
    }
    // Code keeps the index in step with the other files, so the drafter's own attempt at that is not needed.
    if !deletions.is_empty() || writes.iter().any(|write| !is_index(&write.name)) {
        writes.retain(|write| !is_index(&write.name));
    }

    let declined = draft.declined.as_str().map(|why| text::one_line(&redactor.redact(why), QUOTE_LENGTH));
    let plan = Plan { declined: declined.filter(|why| !why.is_empty()), ..Plan::default() };
    let mut planner = Planner { redactor, case, sources: Sources::of_case(case), plan, names: Vec::new() };
    writes.iter().try_for_each(|write| planner.write(write))?;
    let written = planner.plan.edits.len();
    deletions.iter().try_for_each(|deletion| planner.delete(deletion))?;
    let mut plan = planner.plan;
    if plan.edits.len() > written + 1 {
        plan.concerns.push(format!("it would delete {} files", plan.edits.len() - written));
    }
    let replaced = plan.edits[..written].iter().filter_map(|edit| edit.target.existing());
    let unread: Vec<_> =
        replaced.filter(|file| case.file(&file.path).is_none()).map(|file| file.path.clone()).collect();
    Ok(if unread.is_empty() { Drafted::Plan(plan) } else { Drafted::NeedsFiles(unread) })
}

struct Planner<'a> {
    redactor: &'a Redactor,
    case: &'a Case,
    sources: Sources,
    plan: Plan,
    /// Those that have been written.
    names: Vec<MemoryName>,
}

impl Planner<'_> {
    fn name(&self, name: &str) -> Result<MemoryName, String> {
        MemoryName::new(&self.redactor.redact(name)).map_err(|error| error.to_string())
    }

    fn quote(&self, quote: Option<&str>) -> String {
        text::one_line(&self.redactor.redact(quote.unwrap_or_default()), QUOTE_LENGTH)
    }

    /// The file that has this name in any letter case, in the first of these places that has one. Only the personal
    /// folder has an index.
    fn find(&self, name: &MemoryName, places: &[Place]) -> Option<ExistingFile> {
        let is_named =
            |file: &&ExistingFile| file.path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name.as_str()));
        let mut places = places.iter().filter(|place| !name.is_index() || **place == Place::Personal);
        places.find_map(|place| self.case.existing.iter().filter(is_named).find(|file| file.place == *place)).cloned()
    }

    /// Only a rule or a preference can leave its project.
    fn target(&self, write: &Write, name: &MemoryName) -> Target {
        let place = write.place.as_str().map(|place| place.trim().to_lowercase());
        let as_drafted = Memory::parse(Path::new(name.as_str()), Place::Personal, 0, write.content.as_bytes());
        let existing = match place.as_deref() {
            Some("global") if !name.is_index() => match self.find(name, &[Place::Global]) {
                None if as_drafted.is_rule() => {
                    return Target::NewGlobal { name: name.clone(), moved_from: self.find(name, &[Place::Personal]) };
                }
                global => global.or_else(|| self.find(name, &Place::ALL)),
            },
            Some("project" | "personal" | "shared") => self.find(name, &[Place::Personal, Place::Shared]),
            _ => self.find(name, &Place::ALL),
        };
        existing.map_or_else(|| Target::New(name.clone()), Target::Existing)
    }

    fn write(&mut self, write: &Write) -> Result<(), String> {
        let (name, redactor) = (self.name(&write.name)?, self.redactor);
        if self.names.iter().any(|other| other.as_str().eq_ignore_ascii_case(name.as_str())) {
            return Err(format!("it wrote {name} twice"));
        }
        if write.content.len() > limits::MEMORY_FILE {
            return Err(format!("{name} is over the size limit for a memory"));
        }
        let target = self.target(write, &name);
        let earlier = target.existing().and_then(|existing| self.case.file(&existing.path));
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
        if target.existing().is_none() && new.body.is_empty() && new.description.is_empty() {
            return Err(format!("{name} was empty"));
        }
        let quote = self.quote(write.quote.as_deref());
        let mut candidate = Candidate::new(&new, old.as_ref(), &quote, &self.sources);
        candidate.is_rule |= target.place() == Some(Place::Global);
        candidate.loses_unseen_text = loses_unseen_text;
        candidate.is_blind = earlier.is_some_and(|file| !file.is_shown);
        let is_same =
            matches!(target, Target::Existing(_)) && earlier.is_some_and(|file| file.bytes == content.as_bytes());
        if !is_same {
            self.plan.concerns.extend(candidate.concern().map(|concern| format!("{name} {concern}")));
            self.plan.edits.push(Edit {
                target,
                content: Some(content),
                quote: Some(quote),
                needs_user: candidate.is_rule,
            });
        }
        self.names.push(name);
        Ok(())
    }

    fn delete(&mut self, deletion: &Deletion) -> Result<(), String> {
        let name = self.name(&deletion.name)?;
        let is_written = self.names.iter().any(|other| other.as_str().eq_ignore_ascii_case(name.as_str()));
        let Some(file) = self.find(&name, &Place::ALL).filter(|_| !is_written) else { return Ok(()) };
        let is_rule =
            self.case.memory(&file.path).is_some_and(|memory| memory.is_rule() || sources::gives_orders(memory));
        let (needs_user, quote) = (is_rule || file.place == Place::Global, self.quote(deletion.quote.as_deref()));
        if needs_user && !Quotation::new(&quote, &self.sources).shows_user_s_wish() {
            self.plan.concerns.push(format!("{name} is a rule, and its deletion does not rest on your words"));
        }
        let quote = Some(quote).filter(|quote| !quote.is_empty());
        self.plan.edits.push(Edit { target: Target::Existing(file), content: None, quote, needs_user });
        self.names.push(name);
        Ok(())
    }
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
