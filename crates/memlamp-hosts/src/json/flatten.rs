//! JSON as lines that a person would read. Unlike JSON they have no escapes to hide a secret behind.

use memlamp_core::limits;
use serde::Deserializer;
use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::Json;

pub(crate) const IMAGE: &str = "[image left out]";
const MEDIA_TYPES: [&str; 4] = ["image", "pdf", "audio", "base64"];
const REST: &str = "[the rest of the JSON left out]";

/// A line of `key: text` for each text or number in `json`, less the fields at its top that `except` names.
pub(crate) fn flatten(json: Json, except: &[&str]) -> String {
    let mut lines = Lines { text: String::new(), room: limits::HOOK_PAYLOAD };
    let top = Node { lines: &mut lines, key: "", depth: 0, except };
    if top.deserialize(&mut serde_json::Deserializer::from_str(json.raw())).is_err() {
        return lines.text + REST;
    }
    lines.text.pop();
    lines.text
}

struct Lines {
    text: String,
    /// How much more may be written. A key is repeated for each item of its list, so the text can outgrow the JSON.
    room: usize,
}

impl Lines {
    fn push<E: Error>(&mut self, parts: &[&str]) -> Result<(), E> {
        let length = parts.iter().map(|part| part.len()).sum::<usize>() + 1;
        self.room = self.room.checked_sub(length).ok_or_else(|| E::custom("too much text"))?;
        for part in parts {
            self.text.push_str(part);
        }
        self.text.push('\n');
        Ok(())
    }
}

/// The value that is read next, and where it stands.
struct Node<'a> {
    lines: &'a mut Lines,
    key: &'a str,
    /// How many objects and lists are around it.
    depth: usize,
    except: &'a [&'a str],
}

impl Node<'_> {
    fn child<'b>(&'b mut self, key: &'b str) -> Node<'b> {
        Node { lines: self.lines, key, depth: self.depth + 1, except: &[] }
    }

    fn write<E: Error>(self, value: &str, quote: &str) -> Result<(), E> {
        match self.key {
            "" | "text" | "content" => self.lines.push(&[value]),
            key => self.lines.push(&[key, ": ", quote, value, quote]),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.depth <= limits::JSON_DEPTH {
            return deserializer.deserialize_any(self);
        }
        // The parser skips a value in a loop, however deep it is.
        deserializer.deserialize_ignored_any(IgnoredAny)?;
        if self.lines.text.ends_with(" deep left out]\n") {
            return Ok(());
        }
        self.lines.push(&[&format!("[JSON nested more than {} deep left out]", limits::JSON_DEPTH)])
    }
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("any JSON")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<(), A::Error> {
        let (start, mut is_media) = (self.lines.text.len(), false);
        while let Some(key) = fields.next_key::<String>()? {
            if key == "type" {
                is_media |= fields.next_value::<Json>()?.text().is_some_and(|kind| MEDIA_TYPES.contains(&&*kind));
            } else if is_media || self.except.contains(&key.as_str()) {
                fields.next_value::<IgnoredAny>()?;
            } else {
                fields.next_value_seed(self.child(&key))?;
            }
        }
        if is_media {
            // The type may come after the data.
            self.lines.text.truncate(start);
            self.lines.push(&[IMAGE])?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        let key = self.key;
        while items.next_element_seed(self.child(key))?.is_some() {}
        Ok(())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        // Quotes tell redaction that a lone word is a value and not code.
        self.write(text, if text.contains('\n') || text.contains('"') { "" } else { "\"" })
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<(), E> {
        self.write(&number.to_string(), "")
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<(), E> {
        self.write(&number.to_string(), "")
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<(), E> {
        self.write(&serde_json::Value::from(number).to_string(), "")
    }

    fn visit_bool<E: Error>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(json: &str, except: &[&str]) -> String {
        flatten(serde_json::from_str(json).unwrap(), except)
    }

    #[test]
    fn each_text_and_number_is_a_line_under_its_key() {
        let json =
            r#"{"path": "a", "rows": [{"id": -1, "path": "b", "ok": true}, 2.5, null], "text": "x", "log": "1\n2"}"#;
        assert_eq!(lines(json, &["path"]), "id: -1\npath: \"b\"\nrows: 2.5\nx\nlog: 1\n2");
        assert_eq!(lines("null", &[]), "");
    }

    #[test]
    fn an_image_is_left_out_wherever_its_type_stands() {
        let json =
            r#"[{"type": "text", "text": "a"}, {"data": "AAAA", "type": "image"}, {"type": "pdf", "data": "BB"}]"#;
        assert_eq!(lines(json, &[]), format!("a\n{IMAGE}\n{IMAGE}"));
    }

    #[test]
    fn what_is_too_deep_is_named_and_what_is_around_it_is_kept() {
        let nested = |depth: usize| {
            format!(r#"["before", {}"in", "side"{}, "after"]"#, "[".repeat(depth - 1), "]".repeat(depth - 1))
        };
        assert_eq!(lines(&nested(limits::JSON_DEPTH), &[]), "before\nin\nside\nafter");
        for depth in [limits::JSON_DEPTH + 1, 200, 100_000] {
            assert_eq!(lines(&nested(depth), &[]), "before\n[JSON nested more than 100 deep left out]\nafter");
        }
    }

    #[test]
    fn a_long_key_over_a_long_list_does_not_multiply() {
        let text = lines(&format!(r#"{{"{}": [{}1]}}"#, "k".repeat(1 << 20), "1,".repeat(1 << 20)), &[]);
        assert!(text.len() <= limits::HOOK_PAYLOAD + REST.len() && text.ends_with(REST));
    }

    #[test]
    fn a_number_that_cannot_be_read_does_not_cost_what_came_before() {
        assert_eq!(lines(r#"["kept", 1e999]"#, &[]), format!("kept\n{REST}"));
    }
}
