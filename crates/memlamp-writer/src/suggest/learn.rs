//! Asks what a user keeps saying, and keeps only what their own words bear out.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use memlamp_core::authorship::{self, Source};
use memlamp_core::memory::{Document, Memory, MemoryName, Place, scope};
use memlamp_core::redact::Redactor;
use memlamp_core::suggestion::UserMessage;
use memlamp_core::text;
use serde_json::{Value, json};

use super::{MOST_TAGS, add_checks, add_tags, addresses, items, number};
use crate::{Error, Model, Step, Writer, replies};

pub const MESSAGES_PER_CALL: usize = 150;
/// The room for each part of a request, in bytes.
const MESSAGES: usize = 90_000;
const LONGEST_MESSAGE: usize = 3_000;
const MEMORIES: usize = 10_000;
const TOPICS: usize = 20_000;
const INSTRUCTIONS: usize = 6_000;
const MOST_LESSONS: usize = 30;
const LONGEST_LESSON: usize = 4_000;
const QUOTE_LENGTH: usize = 400;
/// A shorter quotation than this, in bytes, would be found in messages that have nothing to do with it.
const SHORTEST_QUOTE: usize = 4;

/// One call's share of a project's messages.
#[derive(Debug, Clone, Default)]
pub struct LearnCase {
    pub project: String,
    /// Session by session.
    pub messages: Vec<UserMessage>,
    pub memories: Vec<Arc<Memory>>,
    /// The text of the instruction files that the host loads.
    pub instructions: String,
    /// The most important first.
    pub topics: Vec<Topic>,
}

/// Something that an earlier call noted.
#[derive(Debug, Clone)]
pub struct Topic {
    pub id: i64,
    pub title: String,
    pub is_declined: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Learned {
    pub lessons: Vec<Lesson>,
    /// The id of each topic that was said again, and where.
    pub again: Vec<(i64, Vec<Said>)>,
}

/// A memory that the user's words bear out.
#[derive(Debug, PartialEq)]
pub struct Lesson {
    pub name: MemoryName,
    pub content: String,
    /// Never empty.
    pub said: Vec<Said>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Said {
    pub row: i64,
    pub quote: String,
}

/// About how many tokens go into a call on messages of these lengths, and how many come out.
pub fn estimate_tokens(lengths: impl Iterator<Item = usize>) -> [i64; 2] {
    const BYTES_PER_TOKEN: f64 = 3.5;
    const BYTES_PER_LINE: usize = 30;
    const OUTPUT_PER_MESSAGE: usize = 20;
    let (count, bytes) =
        lengths.fold((0, 0), |(count, bytes), length| (count + 1, bytes + length.min(LONGEST_MESSAGE)));
    let around = Step::Learn.instructions().len() + (MEMORIES + TOPICS + INSTRUCTIONS) / 3 + count * BYTES_PER_LINE;
    [((bytes.min(MESSAGES) + around) as f64 / BYTES_PER_TOKEN) as i64, (200 + count * OUTPUT_PER_MESSAGE) as i64]
}

/// A message as the model sees it.
struct Shown<'a> {
    source: &'a UserMessage,
    text: String,
    /// Each stretch that the user typed, in the form in which quotations are compared.
    typed: Vec<String>,
}

impl Writer<'_> {
    pub fn learn<M: Model>(self, case: &LearnCase, model: &mut M) -> Result<Learned, Error<M::Error>> {
        let shown: Vec<Shown> = case.messages.iter().filter_map(|message| show(self.redactor, message)).collect();
        if shown.is_empty() {
            return Ok(Learned::default());
        }
        let reply = model.ask(Step::Learn, &request(self.redactor, case, &shown)).map_err(Error::Model)?;
        let reply = replies::object(&reply, &["write", "again"]).map_err(|fault| Error::BadReply(fault.to_owned()))?;
        if !reply["write"].is_array() && !reply["again"].is_array() {
            return Err(Error::BadReply("it had neither \"write\" nor \"again\"".to_owned()));
        }
        let again = |entry: &Value| {
            let topic = case.topics.get(number(&entry["topic"])?.checked_sub(1)?)?;
            Some((topic.id, evidence(entry, &shown))).filter(|(_, said)| !said.is_empty())
        };
        let lessons =
            items(&reply["write"]).take(MOST_LESSONS).filter_map(|entry| lesson(self.redactor, entry, &shown));
        Ok(Learned {
            lessons: lessons.collect(),
            again: items(&reply["again"]).take(TOPICS / 50).filter_map(again).collect(),
        })
    }
}

/// `None` if the user typed none of it.
fn show<'a>(redactor: &Redactor, source: &'a UserMessage) -> Option<Shown<'a>> {
    let (redacted, mut text, mut typed) = (redactor.redact(&source.text), String::new(), Vec::new());
    for part in authorship::parts(&redacted) {
        if part.source == Source::Typed {
            text.push_str(part.text);
            typed.push(comparable(part.text));
        } else {
            text.push_str("[pasted]");
        }
    }
    typed.iter().any(|words| words.contains(char::is_alphabetic)).then_some(Shown { source, text, typed })
}

fn comparable(words: &str) -> String {
    text::one_line(words, usize::MAX).to_lowercase().replace(['‘', '’'], "'").replace(['“', '”'], "\"")
}

/// It begins with our own words, since a host would take a leading `/` for a command.
fn request(redactor: &Redactor, case: &LearnCase, shown: &[Shown]) -> String {
    let mut request = format!("The user's messages in the project {}.\n", json!(case.project));
    let mut add = |lines: &mut dyn Iterator<Item = Value>, room: usize| {
        let end = request.len().saturating_add(room);
        for line in lines.map(|line| format!("{line}\n")) {
            if request.len() + line.len() > end {
                break;
            }
            request.push_str(&line);
        }
    };
    let brief = |words: &str| text::one_line(&redactor.redact(words), 200);
    let instructions = text::head_and_tail(redactor.redact(&case.instructions).trim(), INSTRUCTIONS).into_owned();
    add(&mut (!instructions.is_empty()).then(|| json!({"instructions": instructions})).into_iter(), usize::MAX);
    let memory = |memory: &Arc<Memory>| match memory.is_index() {
        true => json!({"memory": text::head_and_tail(&redactor.redact(&memory.body), MEMORIES / 3)}),
        false => json!({"memory": brief(&memory.description)}),
    };
    add(&mut case.memories.iter().map(memory), MEMORIES);
    let topic = |(topic, number): (&Topic, usize)| match topic.is_declined {
        true => json!({"topic": number, "declined": brief(&topic.title)}),
        false => json!({"topic": number, "noted": brief(&topic.title)}),
    };
    add(&mut case.topics.iter().zip(1..).map(topic), TOPICS);

    let room = text::fair_share(MESSAGES, shown.iter().map(|message| message.text.len())).min(LONGEST_MESSAGE);
    let mut numbers = 1..;
    for (session, number) in shown.chunk_by(|one, next| one.source.session == next.source.session).zip(1..) {
        let line = |(message, number): (&Shown, usize)| json!({"message": number, "text": text::head_and_tail(message.text.trim(), room)});
        let messages = session.iter().zip(&mut numbers).map(line);
        add(&mut std::iter::once(json!({"session": number})).chain(messages), usize::MAX);
    }
    request + "Reply with the JSON object of what the user keeps saying."
}

/// The entry's quotations that the user really typed. One without the right number counts wherever it is found.
fn evidence(entry: &Value, shown: &[Shown]) -> Vec<Said> {
    let (mut found, mut rows) = (Vec::new(), HashSet::new());
    for said in items(&entry["said"]).take(shown.len()).chain([entry]) {
        let quote = said["quote"].as_str().unwrap_or_default();
        let wanted = comparable(quote);
        if wanted.len() < SHORTEST_QUOTE {
            continue;
        }
        let has_it = |message: &&Shown| message.typed.iter().any(|typed| typed.contains(&wanted));
        let named = number(&said["message"]).and_then(|number| shown.get(number.checked_sub(1)?)).filter(has_it);
        for message in named.map_or(shown, std::slice::from_ref).iter().filter(has_it) {
            if rows.insert(message.source.row) {
                found.push(Said { row: message.source.row, quote: text::one_line(quote, QUOTE_LENGTH) });
            }
        }
    }
    found
}

/// The file is made afresh from the fields that a lesson may have. `None` if the entry cannot be used.
fn lesson(redactor: &Redactor, entry: &Value, shown: &[Shown]) -> Option<Lesson> {
    let written = redactor.redact(entry["content"].as_str().filter(|content| content.len() <= LONGEST_LESSON)?);
    let (draft, said) = (Memory::parse(Path::new("-"), Place::Personal, 0, written.as_bytes()), evidence(entry, shown));
    let quoted = || shown.iter().filter(|message| said.iter().any(|said| said.row == message.source.row));
    let is_typed = |address: &str| quoted().flat_map(|m| &m.typed).any(|typed| typed.contains(&comparable(address)));
    if said.is_empty() || draft.description.is_empty() || !addresses(&written).all(is_typed) {
        return None;
    }
    let given = MemoryName::new(&redactor.redact(entry["name"].as_str().unwrap_or_default())).ok();
    let name = given.filter(|name| !name.is_index()).unwrap_or_else(|| MemoryName::from_text(&draft.description, None));
    let mut document = Document::default();
    document.set_text("name", Some(name.stem()));
    document.set_text("description", Some(&draft.description));
    document.set_text("type", Some(draft.layer.client_type()));
    document.set_text("layer", Some(&draft.layer.to_string()));
    document.set_list("scope", &scope::checked(&draft.scope).unwrap_or_default());
    add_tags(&mut document, draft.tags.iter().map(String::as_str).take(MOST_TAGS));
    add_checks(&mut document, draft.checks);
    document.set_body(if draft.body.is_empty() { &draft.description } else { &draft.body });
    Some(Lesson { name, content: document.render(), said })
}
