//! The model's replies. Unknown keys are ignored. An error says what was wrong, and quotes nothing.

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
    #[serde(default)]
    pub declined: Value,
}

#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct Write {
    pub name: String,
    pub content: String,
    pub quote: Option<String>,
    #[serde(default)]
    pub place: Value,
}

#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct Deletion {
    pub name: String,
    pub quote: Option<String>,
}

/// The last JSON object in the reply that has one of these keys. Models put fences, thinking and other words around it,
/// whatever they are told. The parser's limit on depth keeps the time linear.
pub(crate) fn object(reply: &str, keys: &[&str]) -> Result<Value, &'static str> {
    let (mut found, mut from, mut has_object) = (None, 0, false);
    while let Some(start) = reply[from..].find('{').map(|offset| from + offset) {
        let mut values = serde_json::Deserializer::from_str(&reply[start..]).into_iter::<Value>();
        from = start + 1;
        let Some(Ok(object)) = values.next() else { continue };
        has_object = true;
        if keys.iter().any(|key| object.get(key).is_some()) {
            (found, from) = (Some(object), start + values.byte_offset());
        }
    }
    match found {
        Some(object) => Ok(object),
        None if has_object => Ok(Value::Null),
        None if reply.trim().is_empty() => Err("it was empty"),
        None => Err("it was not a JSON object"),
    }
}

pub(crate) fn verdict(reply: &str, redactor: &Redactor) -> Result<Verdict, &'static str> {
    let reply = object(reply, &["verdict"])?;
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
    match serde_json::from_value(object(reply, &["write", "delete", "declined"])?) {
        Ok(None | Some(Draft { write: None, delete: None, declined: Value::Null })) => {
            Err("it had neither \"write\" nor \"delete\"")
        }
        Ok(Some(draft)) => Ok(draft),
        Err(_) => Err("a write needs a name and content, and a deletion a name"),
    }
}

/// Why the user must see a draft, unless the vetting call plainly passed it.
pub(crate) fn objection(reply: &str, redactor: &Redactor) -> Option<String> {
    let reply = object(reply, &["supported"]).unwrap_or_default();
    let supported = &reply["supported"];
    let why = text::one_line(&redactor.redact(reply["why"].as_str().unwrap_or_default()), FIELD_LENGTH);
    match supported.as_bool().or_else(|| supported.as_str()?.to_lowercase().parse().ok()) {
        Some(true) => None,
        Some(false) if why.is_empty() => Some("it goes beyond what was said".to_owned()),
        Some(false) => Some(format!("it goes beyond what was said: {why}")),
        None => Some("the model gave no usable answer on whether it keeps to what was said".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_object_is_taken_out_of_whatever_surrounds_it() {
        let object = r#"{"verdict": "skip", "summary": {"learned": ["a ```", "{\"verdict\": 1}"]}, "observations": 3}"#;
        for form in [
            "Here:\n```json\n@\n```",
            "<think>Perhaps {\"verdict\": \"UPDATE\"}, or {not}.</think>@",
            "@\n\nNothing is worth keeping {really}, as in {\"a\": 1}.",
            "{\"result\": [@]}",
        ] {
            let parsed = verdict(&form.replace('@', object), &Redactor::default()).unwrap();
            assert_eq!((parsed.is_update, parsed.notes[0].text.as_str()), (false, "Learned: a ``` {\"verdict\": 1}"));
        }
    }

    #[test]
    fn a_reply_without_a_whole_object_is_refused_and_passes_no_draft() {
        let cut = r#"{"write": [{"name": "a.md", "content": "x"}, {"name": "#;
        for reply in ["", "UPDATE", "[]", "{\"verdict\": \"MAYBE\"}", "{\"write\": [1]}", "{\"supported\": 1}", cut] {
            assert!(verdict(reply, &Redactor::default()).is_err() && draft(reply).is_err(), "{reply}");
            assert!(objection(reply, &Redactor::default()).is_some(), "{reply}");
        }
    }
}
