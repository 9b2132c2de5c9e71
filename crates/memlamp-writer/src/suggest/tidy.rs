//! Finds duplicates, contradictions and rules that lack checks or tags: the obvious ones by code, the rest by a model.

use std::collections::{BTreeMap, HashSet};

use memlamp_core::memory::likeness::{self, Likeness, Pair, WordSet};
use memlamp_core::memory::{self, Check, DESCRIPTION_LENGTH, Document, Place};
use memlamp_core::redact::{REDACTED, Redactor};
use memlamp_core::suggestion::{SuggestedChange, SuggestionKind};
use memlamp_core::{clock, text};
use serde_json::{Value, json};

use super::merge::{Rewording, is_clear, merge};
use super::{MOST_TAGS, MemoryText, add_checks, add_tags, addresses, items, number};
use crate::{Error, Model, Step, Writer, replies};

const MEMORIES_PER_CALL: usize = 150;
/// The room for their texts in one request, in bytes.
const TEXTS: usize = 70_000;
const LONGEST_TEXT: usize = 4_000;
const MOST_IN_A_MERGE: usize = 8;

fn alike_pairs(files: &[MemoryText]) -> Vec<Pair> {
    likeness::alike_memories(&files.iter().map(|file| &file.memory).collect::<Vec<_>>())
}

/// What needs no model. A memory is in one merge at most, but may be in a contradiction as well.
pub fn obvious_changes(files: &[MemoryText]) -> Vec<SuggestedChange> {
    let mut pairs = alike_pairs(files);
    pairs.retain(|pair| is_clear(pair.likeness, &files[pair.first], &files[pair.second]));
    let (mut changes, mut groups, mut grouped) =
        (Vec::new(), BTreeMap::<usize, Vec<&MemoryText>>::new(), HashSet::new());
    for Pair { first, second, likeness } in pairs {
        if likeness == Likeness::Opposite {
            changes.extend(settle(&files[first], &files[second], &[]));
        } else if !grouped.contains(&first) && !grouped.contains(&second) {
            let group = groups.entry(first).or_insert_with(|| vec![&files[first]]);
            if group.len() < MOST_IN_A_MERGE {
                group.push(&files[second]);
                grouped.insert(second);
            }
        }
    }
    changes.extend(groups.values().filter_map(|group| merge(group, None)));
    changes
}

/// The memories of each call. Those that are alike stand together, so that one call sees them.
pub fn in_batches(files: &[MemoryText]) -> Vec<Vec<&MemoryText>> {
    let mut neighbours: Vec<usize> = (0..files.len()).collect();
    for Pair { first, second, .. } in alike_pairs(files) {
        neighbours[second] = neighbours[second].min(neighbours[first]);
    }
    let mut order: Vec<usize> = (0..files.len()).collect();
    order.sort_by_key(|at| (!files[neighbours[*at]].memory.is_rule(), neighbours[*at]));
    let size = files.len().div_ceil(files.len().div_ceil(MEMORIES_PER_CALL).max(1)).max(1);
    order.chunks(size).map(|batch| batch.iter().map(|at| &files[*at]).collect()).collect()
}

impl Writer<'_> {
    /// A part of the reply that cannot be used is left out.
    pub fn tidy<M: Model>(self, files: &[&MemoryText], model: &mut M) -> Result<Vec<SuggestedChange>, Error<M::Error>> {
        let reply = model.ask(Step::Tidy, &request(self.redactor, files)).map_err(Error::Model)?;
        let reply = replies::object(&reply, &["merge", "settle", "annotate"])
            .map_err(|fault| Error::BadReply(fault.to_owned()))?;
        let file = |id: &Value| files.get(number(id)?.checked_sub(1)?).copied();
        let group = |entry: &Value| {
            let group: Vec<&MemoryText> = items(&entry["ids"]).map(file).collect::<Option<_>>()?;
            let distinct: HashSet<_> = group.iter().map(|file| &file.memory.path).collect();
            ((2..=MOST_IN_A_MERGE).contains(&group.len()) && distinct.len() == group.len()).then_some(group)
        };
        let settled = items(&reply["settle"]).filter_map(|entry| {
            let outdated: Vec<&str> = items(&entry["outdated"]).filter_map(Value::as_str).collect();
            let [one, other] = group(entry)?[..] else { return None };
            settle(one, other, &outdated)
        });
        let merged = items(&reply["merge"]).filter_map(|entry| {
            let group = group(entry)?;
            merge(&group, rewording(self.redactor, entry, &group))
        });
        let annotated =
            items(&reply["annotate"]).filter_map(|entry| annotate(self.redactor, file(&entry["id"])?, entry));
        Ok(settled.chain(merged).chain(annotated).take(files.len()).collect())
    }
}

fn request(redactor: &Redactor, files: &[&MemoryText]) -> String {
    let room = text::fair_share(TEXTS, files.iter().map(|file| file.memory.body.len())).min(LONGEST_TEXT);
    let brief = |words: &str| text::one_line(&redactor.redact(words), 300);
    let mut request = "The memories.\n".to_owned();
    for (MemoryText { memory, .. }, id) in files.iter().copied().zip(1..) {
        let line = json!({
            "id": id,
            "kind": if memory.is_rule() { "rule" } else { "fact" },
            "place": memory.place,
            "changed": clock::display(memory.modified),
            "description": brief(&memory.description),
            "scope": brief(&memory.scope.join(", ")),
            "tags": brief(&memory.tags.join(", ")),
            "checks": memory.checks.len(),
            "text": text::head_and_tail(&redactor.redact(&memory.body), room),
        });
        request += &format!("{line}\n");
    }
    request + "Reply with the JSON object of your suggestions."
}

/// `None` if the model gave no text, or one with an address from nowhere.
fn rewording(redactor: &Redactor, entry: &Value, group: &[&MemoryText]) -> Option<Rewording> {
    // The model saw a line with a secret redacted. The merge brings that line back as its author wrote it.
    let written = redactor.redact(entry["text"].as_str()?);
    let text = written.lines().filter(|line| !line.contains(REDACTED)).collect::<Vec<_>>().join("\n");
    let given = entry["description"].as_str().map(|line| text::one_line(&redactor.redact(line), DESCRIPTION_LENGTH));
    let description = given.filter(|line| !line.is_empty()).unwrap_or_else(|| memory::describe(&text));
    let is_known = |address: &str| group.iter().any(|file| file.text.contains(address));
    let is_sound = !text.trim().is_empty() && addresses(&text).chain(addresses(&description)).all(is_known);
    is_sound.then_some(Rewording { description, text })
}

/// Takes the `outdated` passages out of the earlier memory, or all of it if there are none.
fn settle(one: &MemoryText, other: &MemoryText, outdated: &[&str]) -> Option<SuggestedChange> {
    let (earlier, later) = if one.memory.modified <= other.memory.modified { (one, other) } else { (other, one) };
    // One project, or one person, may have an exception to what holds for all.
    if earlier.memory.place != later.memory.place && earlier.memory.place != Place::Personal {
        return None;
    }
    let mut rest = if outdated.is_empty() { String::new() } else { earlier.memory.body.clone() };
    for passage in outdated.iter().map(|passage| passage.trim()) {
        let at = rest.find(passage).filter(|_| !passage.is_empty())?;
        rest.replace_range(at..at + passage.len(), "");
    }
    let after = rest.contains(char::is_alphanumeric).then(|| {
        let mut document = Document::parse(&earlier.text);
        let description = WordSet::of(&earlier.memory.description);
        if description.share_in(&WordSet::of_whole(&outdated.join("\n")))
            > description.share_in(&WordSet::of_whole(&rest))
        {
            // What the memory was mainly about is gone, and its checks would enforce that.
            document.set_text("description", Some(&memory::describe(&rest)));
            document.set_text("checks", None);
        }
        document.set_body(&rest);
        document.render()
    });
    let [then, since] = [earlier, later].map(|file| clock::day(file.memory.modified));
    Some(SuggestedChange {
        kind: SuggestionKind::Settle,
        title: format!("Let {} overrule {}", later.name, earlier.name),
        reason: format!("They disagree. {} is from {since}, and {} from {then}.", later.name, earlier.name),
        files: vec![earlier.edit(after), later.edit(Some(later.text.clone()))],
    })
}

/// Only the frontmatter changes.
fn annotate(redactor: &Redactor, file: &MemoryText, entry: &Value) -> Option<SuggestedChange> {
    let mut document = Document::parse(&file.text);
    let unchanged = document.render();
    if file.memory.tags.is_empty() {
        let is_harmless = |tag: &&str| !redactor.finds_secret(tag);
        add_tags(&mut document, items(&entry["tags"]).filter_map(Value::as_str).filter(is_harmless).take(MOST_TAGS));
    }
    if file.memory.checks.is_empty() && file.memory.is_rule() {
        let sources =
            items(&entry["checks"]).map(|check| check.as_str().map_or_else(|| check.to_string(), str::to_owned));
        add_checks(&mut document, sources.filter_map(|source| Check::parse(&redactor.redact(&source)).ok()).flatten());
    }
    let after = Some(document.render()).filter(|after| *after != unchanged)?;
    Some(SuggestedChange {
        kind: SuggestionKind::Annotate,
        title: format!("Bring {} back when it matters", file.name),
        reason: "Tags help a prompt to find it, and a check stops the agent before it breaks the rule.".to_owned(),
        files: vec![file.edit(Some(after))],
    })
}
