//! The judge's and the drafter's replies. Unknown keys are ignored. An error says what was wrong, and quotes nothing.

use memlamp_core::log::LogKind;
use memlamp_core::redact::Redactor;
use memlamp_core::text;
use memlamp_core::turn::Note;
use serde::Deserialize;
use serde_json::Value;

use crate::Verdict;

const OBSERVATION_TYPES: [&str; 6] = ["bugfix", "feature", "refactor", "decision", "discovery", "change"];
const SUMMARY_FIELDS: [(&str, &str); 4] =
    [("request", "Request"), ("completed", "Completed"), ("next_steps", "Next"), ("learned", "Learned")];
const MOST_OBSERVATIONS: usize = 8;
const MOST_FACTS: usize = 6;
const FIELD_LENGTH: usize = 600;

#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct Draft {
    pub write: Option<Vec<Write>>,
    pub delete: Option<Vec<Deletion>>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct Write {
    pub name: String,
    pub content: String,
    pub quote: Option<String>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct Deletion {
    pub name: String,
}

/// The reply's JSON object. Models often put it in a code fence, whatever they are told.
fn object(reply: &str) -> Result<Value, &'static str> {
    let fenced = || {
        let inside = reply.split_once("```")?.1.trim_start_matches(char::is_alphabetic);
        serde_json::Deserializer::from_str(inside).into_iter().next()?.ok()
    };
    match serde_json::from_str(reply).ok().or_else(fenced) {
        Some(object @ Value::Object(_)) => Ok(object),
        _ if reply.trim().is_empty() => Err("it was empty"),
        _ => Err("it was not a JSON object"),
    }
}

pub(crate) fn verdict(reply: &str, redactor: &Redactor) -> Result<Verdict, &'static str> {
    let reply = object(reply)?;
    let line = |value: &Value| {
        let parts =
            value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str);
        Some(text::one_line(&redactor.redact(&parts.collect::<Vec<_>>().join(" ")), FIELD_LENGTH))
            .filter(|line| !line.is_empty())
    };
    let is_update = match reply["verdict"].as_str().map(|verdict| verdict.trim().to_uppercase()).as_deref() {
        Some("SKIP") => false,
        Some("UPDATE") => true,
        _ => return Err("its verdict was neither SKIP nor UPDATE"),
    };
    let fields =
        SUMMARY_FIELDS.iter().filter_map(|(key, title)| Some(format!("{title}: {}", line(&reply["summary"][key])?)));
    let summary =
        Some(fields.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty()).or_else(|| line(&reply["summary"]));
    let observation = |observation: &Value| {
        let given = observation["type"].as_str().unwrap_or_default();
        let label = OBSERVATION_TYPES.into_iter().find(|known| known.eq_ignore_ascii_case(given)).unwrap_or("change");
        let facts = observation["facts"].as_array().into_iter().flatten().filter_map(line).take(MOST_FACTS);
        let text = std::iter::once(line(&observation["title"])?).chain(facts).collect::<Vec<_>>().join("\n- ");
        Some(Note { kind: LogKind::Observation, label: Some(label.to_owned()), text })
    };
    let observations =
        reply["observations"].as_array().into_iter().flatten().filter_map(observation).take(MOST_OBSERVATIONS);
    let summary = summary.map(|text| Note { kind: LogKind::Summary, label: None, text });
    let to_save = line(&reply["save"]).filter(|_| is_update);
    Ok(Verdict { is_update, to_save, notes: observations.chain(summary).collect() })
}

pub(crate) fn draft(reply: &str) -> Result<Draft, &'static str> {
    match serde_json::from_value(object(reply)?) {
        Ok(Draft { write: None, delete: None }) => Err("it had neither \"write\" nor \"delete\""),
        Ok(draft) => Ok(draft),
        Err(_) => Err("a write needs a name and content, and a deletion a name"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fence_and_odd_optional_fields_are_forgiven_and_prose_is_not() {
        let reply = "Here:\n```json\n{\"verdict\": \"skip\", \"summary\": {\"learned\": [\"a ```\", \"b\"]}, \"observations\": 3}\n```";
        let parsed = verdict(reply, &Redactor::default()).unwrap();
        assert_eq!((parsed.is_update, parsed.notes[0].text.as_str()), (false, "Learned: a ``` b"));
        for reply in
            ["", "UPDATE", "I would say {\"verdict\": \"SKIP\"}", "[]", "{\"verdict\": \"MAYBE\"}", "{\"write\": [1]}"]
        {
            assert!(verdict(reply, &Redactor::default()).is_err() && draft(reply).is_err(), "{reply}");
        }
    }
}
