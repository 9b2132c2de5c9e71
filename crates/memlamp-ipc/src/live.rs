//! How a live session makes model calls for the worker.

use memlamp_core::model::{Answer, Fork, Question};
use serde::{Deserialize, Serialize};

/// Keeps the connection open for orders, for as long as the session can carry them out.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Serve {
    /// The host's process, as [`memlamp_core::launch::Launch::process`] names it.
    pub process: String,
    /// The session may exit as soon as its turn ends, so it is asked only if nothing else can be.
    pub is_brief: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Order {
    /// The first, which says that the worker has taken the session on.
    Wait,
    Ask(SessionCall),
    Cancel {
        id: String,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SessionCall {
    /// Only the session that is given it can know it.
    pub id: String,
    pub model: String,
    pub system: String,
    pub text: String,
    pub max_tokens: u32,
    pub fork: Option<Fork>,
}

impl SessionCall {
    pub fn question(&self) -> Question<'_> {
        Question { model: &self.model, system: &self.system, text: &self.text, max_tokens: self.max_tokens }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Answered {
    pub id: String,
    /// `None` if the session could not make the call.
    pub answer: Option<Answer>,
}
