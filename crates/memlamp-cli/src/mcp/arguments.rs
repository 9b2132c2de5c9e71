//! The tools' arguments, as `tools.json` declares them. A model's small liberties with them are accepted.

use std::path::PathBuf;

use memlamp_core::log::LogKind;
use memlamp_core::memory::{self, Layer, Priority};
use memlamp_ipc::MemoryFields;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Recall {
    pub paths: List<PathBuf>,
    pub query: Option<String>,
    pub ids: List<Id>,
    pub only: Option<Only>,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "snake_case")]
pub enum Only {
    Stale,
    NeverUsed,
    NearDuplicate,
}

#[derive(Deserialize)]
pub struct Remember {
    #[serde(flatten)]
    pub fields: Fields,
    pub shared: Option<bool>,
    pub global: Option<bool>,
}

#[derive(Deserialize)]
pub struct Change {
    #[serde(alias = "name")]
    pub id: String,
    pub global: Option<bool>,
    #[serde(flatten)]
    pub fields: Fields,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Search {
    pub query: Option<String>,
    pub around: Option<Id>,
    pub ids: List<Id>,
    pub kind: List<LogKind>,
    pub file: Option<PathBuf>,
    pub since: Option<String>,
    pub limit: Option<u32>,
}

#[derive(Deserialize)]
pub struct Fields {
    text: Option<String>,
    description: Option<String>,
    why: Option<String>,
    layer: Option<Layer>,
    scope: Option<List<String>>,
    tags: Option<List<String>>,
    priority: Option<Priority>,
    /// Each is an object, or its text.
    #[serde(alias = "check")]
    checks: Option<List<Value>>,
}

impl From<Fields> for MemoryFields {
    fn from(Fields { text, description, why, layer, scope, tags, priority, checks }: Fields) -> Self {
        let as_text = |check: Value| check.as_str().map_or_else(|| check.to_string(), str::to_owned);
        let checks = checks.map(|list| list.0.into_iter().map(as_text).collect());
        Self {
            text,
            description,
            why,
            layer,
            scope: scope.map(|list| list.0),
            tags: tags.map(|list| list.0),
            priority,
            checks,
        }
    }
}

/// A list, its one item alone, or the list as text.
pub struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = match Value::deserialize(deserializer)? {
            Value::Array(items) => items,
            Value::Null => Vec::new(),
            Value::String(text) => serde_json::from_str(&text)
                .unwrap_or_else(|_| memory::split_list(&text).into_iter().map(Value::from).collect()),
            item => vec![item],
        };
        serde_json::from_value(items.into()).map(Self).map_err(D::Error::custom)
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an id must be a number or a string")]
pub enum Id {
    Number(i64),
    Text(String),
}

impl Id {
    /// The row of the log that it means, as `12`, `"12"` or `"#12"`, or else the name that it is.
    pub fn row(self) -> Result<i64, String> {
        match self {
            Self::Number(id) => Ok(id),
            Self::Text(text) => text.trim_start_matches('#').parse().map_err(|_| text),
        }
    }
}
