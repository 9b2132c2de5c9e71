//! Turns a session, as `opencode export` prints it, into events. A subagent's session gives none.

use std::path::Path;

use memlamp_core::event::Ending;
use memlamp_core::{AtPath, Error, Result, text};
use serde_json::Value;

use super::hook::DIALECT;
use super::names;
use crate::json::Json;
use crate::transcript::{Outcome, Place};
use crate::{Transcript, TranscriptEvent, TranscriptPart};

const REFUSED: &str = "The user rejected permission";

/// `name` is the one that [`super::past`] gave the session.
pub(super) fn read(name: &Path, part: TranscriptPart) -> Result<Transcript> {
    let export = super::print(&["export", &super::past::id_of(name)]).at(name)?;
    let unknown = || Error::Invalid(format!("{} is not an OpenCode session", name.display()));
    Ok(Box::new(events(export, part).ok_or_else(unknown)?.into_iter()))
}

fn events(mut export: String, part: TranscriptPart) -> Option<Vec<TranscriptEvent>> {
    text::replace_lone_surrogates(&mut export);
    let [info, messages] = serde_json::from_str::<Json>(&export).ok()?.fields(["info", "messages"]);
    let [id, folder, parent] = info.fields(["id", "directory", "parentID"]);
    let mut place = Place { session: id.name()?, cwd: folder.text()?.into(), ..Place::default() };
    let mut events = Vec::new();
    if !parent.is_present() {
        messages.for_each(|_, message| add_message(message, part, &mut place, &mut events));
    }
    Some(events)
}

fn add_message(message: Json, wanted: TranscriptPart, place: &mut Place, events: &mut Vec<TranscriptEvent>) {
    let [info, parts] = message.fields(["info", "parts"]);
    let [id, role, time, finish, error, summary] = info.fields(["id", "role", "time", "finish", "error", "summary"]);
    let Some(id) = id.name().filter(|_| !summary.is_true()) else { return };
    place.at = time.get("created").parse().unwrap_or(place.at);
    let mut texts = Vec::new();
    parts.for_each(|_, part| {
        let [kind, text, synthetic, ignored] = part.fields(["type", "text", "synthetic", "ignored"]);
        if kind.is_text("text") && !synthetic.is_true() && !ignored.is_true() {
            texts.extend(text.text());
        } else if kind.is_text("tool") {
            events.extend(call(part, wanted, place));
        }
    });
    let text = texts.join("\n");
    place.id.clone_from(&id);
    if role.is_text("user") {
        if !text.trim().is_empty() {
            place.prompt_id = Some(id);
            events.push(place.prompt(&text, &DIALECT));
        }
    } else if error.is_present() {
        let is_interrupted = error.get("name").is_text("MessageAbortedError");
        events.push(place.turn_end(if is_interrupted { Ending::Interrupted } else { Ending::Failed }, &text, None));
    } else if finish.is_present() && !finish.is_text("tool-calls") {
        events.push(place.turn_end(Ending::Answered, &text, None));
    }
}

fn call(part: Json, wanted: TranscriptPart, place: &Place) -> Option<TranscriptEvent> {
    let [id, tool, state] = part.fields(["id", "tool", "state"]);
    let [input, output, error, metadata] = state.fields(["input", "output", "error", "metadata"]);
    let outcome = match error.text() {
        Some(error) if error.starts_with(REFUSED) => Outcome::Refused,
        Some(_) => Outcome::Failed,
        None if metadata.get("exit").parse::<i64>().is_some_and(|code| code != 0) => Outcome::Failed,
        None => Outcome::Done,
    };
    if wanted.without_tool_results && outcome != Outcome::Refused {
        return None;
    }
    let input: Value = input.parse().unwrap_or_default();
    let cwd = input["workdir"].as_str().map_or_else(|| place.cwd.clone(), |folder| place.cwd.join(folder));
    let (name, input) = names::renamed(&tool.text()?, input);
    let place = Place { id: id.name()?, cwd, ..place.clone() };
    place.call(&name, &place.id, &input.to_string(), if error.is_present() { error } else { output }, outcome)
}
