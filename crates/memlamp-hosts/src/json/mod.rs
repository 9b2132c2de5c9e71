//! Foreign JSON of any size and depth. It is read where it lies, since a tree of it can take 25 times its size.

mod flatten;
mod leaves;

use serde::de::{DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

pub(crate) use self::flatten::{IMAGE, flatten};
pub(crate) use self::leaves::with_leaves;

/// A value that has not been parsed yet. One that is absent or of another type gives `None`, never an error.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct Json<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Json<'a> {
    /// False for `null` too.
    pub fn is_present(self) -> bool {
        self.0.is_some()
    }

    /// The JSON as it was written.
    pub fn raw(self) -> &'a str {
        self.0.map_or("null", RawValue::get)
    }

    pub fn parse<T: DeserializeOwned>(self) -> Option<T> {
        serde_json::from_str(self.0?.get()).ok()
    }

    pub fn text(self) -> Option<String> {
        self.parse()
    }

    /// Text that is short enough for an id or a name.
    pub fn name(self) -> Option<String> {
        self.text().filter(|name| name.len() <= memlamp_core::limits::NAME)
    }

    pub fn is_true(self) -> bool {
        self.raw() == "true"
    }

    /// Whether it is this word, which must need no escapes.
    pub fn is_text(self, word: &str) -> bool {
        self.raw().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) == Some(word)
    }

    /// One field of an object. Each call reads the whole object, so use [`Self::fields`] on one that may be large.
    pub fn get(self, key: &str) -> Self {
        let [field] = self.fields([key]);
        field
    }

    /// Several fields of an object, in one pass.
    pub fn fields<const N: usize>(self, keys: [&str; N]) -> [Self; N] {
        let mut found = [Self::default(); N];
        if self.raw().starts_with('{') {
            self.for_each(|key, value| {
                if let Some(position) = keys.iter().position(|wanted| *wanted == key) {
                    found[position] = value;
                }
            });
        }
        found
    }

    /// Visits each field of an object, or each item of a list under an empty key.
    pub fn for_each(self, visit: impl FnMut(&str, Self)) {
        // The only error is that this is neither, and then there is nothing to visit.
        let _ = serde_json::Deserializer::from_str(self.raw()).deserialize_any(Children(visit));
    }
}

struct Children<F>(F);

impl<'a, F: FnMut(&str, Json<'a>)> Visitor<'a> for Children<F> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object or a list")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut fields: A) -> Result<(), A::Error> {
        while let Some((key, value)) = fields.next_entry::<String, Json>()? {
            (self.0)(&key, value);
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            (self.0)("", item);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_found_beside_one_of_any_depth() {
        let text =
            format!(r#"{{"deep": {}{}, "p\u0061th": ".env", "n": 1}}"#, "[".repeat(100_000), "]".repeat(100_000));
        let json: Json = serde_json::from_str(&text).unwrap();
        let [path, number, missing] = json.fields(["path", "n", "missing"]);
        assert_eq!((path.text().as_deref(), number.text(), number.parse()), (Some(".env"), None, Some(1)));
        assert!(!missing.is_present() && !path.get("path").is_present());
    }
}
