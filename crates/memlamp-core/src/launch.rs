//! How to reach the account that a session used.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub type Variables = BTreeMap<String, String>;

/// The part that may be stored.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    pub program: Option<PathBuf>,
    pub variables: Variables,
    /// Whether the session loads the personal folder's index by itself. It is found out only at a session's start.
    #[serde(default)]
    pub loads_index: bool,
    /// A fingerprint of the config folder, the endpoint and the secrets.
    pub account: String,
    /// Whether a call needs [`Secrets`] as well.
    pub needs_secrets: bool,
    /// Names the host's process that the session ran in, and no later one that has its number.
    #[serde(default)]
    pub process: Option<String>,
    /// What else decided which account the session used, in the host's own terms.
    #[serde(default)]
    pub signs: Vec<String>,
    /// A digest of what the user's settings of the host said about where requests go. A child reads them afresh.
    #[serde(default)]
    pub provider_settings: Option<String>,
    /// Why a child of the host would be on another account, if it would.
    #[serde(default)]
    pub needs_session: Option<String>,
    /// Why the host cannot serve as a model for the session at all, if it cannot.
    #[serde(default)]
    pub no_model: Option<String>,
}

impl Launch {
    pub fn is_same_account(&self, other: &Self) -> bool {
        (&self.account, &self.signs, &self.provider_settings)
            == (&other.account, &other.signs, &other.provider_settings)
    }
}

/// Variables that hold keys. They cross the socket and live in the worker's memory, and are never written down.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secrets(pub Variables);

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.0.keys()).finish()
    }
}
