//! The types that a setting can have. Each also accepts its value as text, which is how a command line gives it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::{quotes, rules};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SettingKind {
    Switch,
    Whole,
    Amount,
    Text,
    Choice,
    List,
}

/// The error says what a valid value looks like.
pub(super) trait SettingValue: Sized {
    const KIND: SettingKind;
    const CHOICES: &'static [&'static str] = &[];
    fn from_json(value: &Value) -> Result<Self, String>;
    fn to_json(&self) -> Value;
}

pub(super) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), quotes::unquoted)
}

macro_rules! choice {
    ($name:ident { $($variant:ident),+ }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
        #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
        pub enum $name { $($variant),+ }

        impl SettingValue for $name {
            const KIND: super::SettingKind = super::SettingKind::Choice;
            const CHOICES: &'static [&'static str] = <Self as strum::VariantNames>::VARIANTS;

            fn from_json(value: &Value) -> Result<Self, String> {
                let text = super::values::as_text(value).replace(['-', ' '], "_");
                text.parse().map_err(|_| format!("must be one of {}", Self::CHOICES.join(", ")))
            }

            fn to_json(&self) -> Value {
                self.to_string().into()
            }
        }
    };
}
pub(super) use choice;

impl SettingValue for bool {
    const KIND: SettingKind = SettingKind::Switch;

    fn from_json(value: &Value) -> Result<Self, String> {
        match as_text(value).to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err("must be true or false".to_owned()),
        }
    }

    fn to_json(&self) -> Value {
        (*self).into()
    }
}

impl SettingValue for u32 {
    const KIND: SettingKind = SettingKind::Whole;

    fn from_json(value: &Value) -> Result<Self, String> {
        as_text(value).parse().map_err(|_| "must be a whole number, 0 or more, in digits alone".to_owned())
    }

    fn to_json(&self) -> Value {
        (*self).into()
    }
}

impl SettingValue for f64 {
    const KIND: SettingKind = SettingKind::Amount;

    fn from_json(value: &Value) -> Result<Self, String> {
        let amount = value
            .as_f64()
            .or_else(|| as_text(value).parse().ok())
            .filter(|amount: &f64| amount.is_finite() && *amount >= 0.0);
        amount.ok_or_else(|| "must be a number such as 2.5, 0 or more".to_owned())
    }

    fn to_json(&self) -> Value {
        (*self).into()
    }
}

impl SettingValue for String {
    const KIND: SettingKind = SettingKind::Text;

    fn from_json(value: &Value) -> Result<Self, String> {
        value.as_str().map(quotes::unquoted).ok_or_else(|| "must be text in quotes".to_owned())
    }

    fn to_json(&self) -> Value {
        self.as_str().into()
    }
}

impl SettingValue for Vec<String> {
    const KIND: SettingKind = SettingKind::List;

    fn from_json(value: &Value) -> Result<Self, String> {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let items: Option<Self> = items.iter().map(|item| item.as_str().map(str::to_owned)).collect();
        let items = items.ok_or_else(|| "must be a list of texts in quotes".to_owned())?;
        Ok(items.into_iter().filter(|item| !item.trim().is_empty()).collect())
    }

    fn to_json(&self) -> Value {
        self.as_slice().into()
    }
}

/// Folders that mean the same wherever a hook runs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Folders(pub Vec<String>);

impl SettingValue for Folders {
    const KIND: SettingKind = SettingKind::List;

    fn from_json(value: &Value) -> Result<Self, String> {
        let items = Vec::<String>::from_json(value)?.into_iter();
        let folders: Vec<_> = items.flat_map(|item| quotes::list(&item).unwrap_or_else(|| vec![item])).collect();
        let are_whole = folders.iter().all(|folder| crate::paths::expand_home(folder).is_absolute());
        are_whole.then_some(Self(folders)).ok_or_else(|| "must hold whole paths, or ones that begin with ~".to_owned())
    }

    fn to_json(&self) -> Value {
        self.0.to_json()
    }
}

/// An HTTP address, or empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Url(pub String);

impl SettingValue for Url {
    const KIND: SettingKind = SettingKind::Text;

    fn from_json(value: &Value) -> Result<Self, String> {
        rules::url(&String::from_json(value)?).map(Self)
    }

    fn to_json(&self) -> Value {
        self.0.to_json()
    }
}

/// Steps of "every so many turns", each up to some turn or without end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Schedule(Vec<(u32, Option<u32>)>);

impl Default for Schedule {
    fn default() -> Self {
        Self(vec![(3, Some(9)), (5, Some(29)), (10, None)])
    }
}

impl Schedule {
    /// Whether every step can be reached.
    pub(super) fn is_in_order(&self) -> bool {
        self.0.windows(2).all(|pair| pair[0].1.is_some_and(|end| pair[1].1.is_none_or(|next| end < next)))
    }

    /// Whether a checkpoint follows this turn, counted from 1.
    pub fn is_due(&self, turn: u32) -> bool {
        let mut start = 0;
        for (every, until) in &self.0 {
            match until {
                Some(until) if turn > *until => start = start.max(*until),
                _ => return turn > start && (turn - start).is_multiple_of(*every),
            }
        }
        false
    }
}

impl SettingValue for Schedule {
    const KIND: SettingKind = SettingKind::Text;

    fn from_json(value: &Value) -> Result<Self, String> {
        let number = |text: &str| text.trim().parse().ok().filter(|number| *number > 0);
        let step = |step: &str| match step.split_once(':') {
            Some((every, until)) => Some((number(every)?, Some(number(until)?))),
            None => Some((number(step)?, None)),
        };
        let steps: Option<_> = as_text(value).split(',').map(step).collect();
        steps.map(Self).ok_or_else(|| "must look like \"3:9, 5:29, 10\"".to_owned())
    }

    fn to_json(&self) -> Value {
        let step = |(every, until): &(u32, Option<u32>)| until.map_or(every.to_string(), |u| format!("{every}:{u}"));
        self.0.iter().map(step).collect::<Vec<_>>().join(", ").into()
    }
}
