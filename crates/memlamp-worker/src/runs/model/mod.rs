//! What answers a run's questions: the user's own client, or an OpenAI-compatible endpoint.

mod child;
mod client;
mod openai;

use std::time::Duration;

pub(crate) use child::hide_window;
pub(super) use client::OwnClient;
use memlamp_core::history::{Obstacle, Usage};
use memlamp_core::launch::Secrets;
use memlamp_core::paths::Paths;
pub(super) use openai::OpenAiCompatible;

use super::obstacles::Setback;

#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    pub model: &'a str,
    pub system: &'a str,
    pub text: &'a str,
}

pub(super) struct Answer {
    pub text: Result<String, Setback>,
    pub usage: Usage,
    pub cached_tokens: i64,
    /// The model's full name, if the provider gives it.
    pub model: Option<String>,
}

impl Answer {
    pub fn failure(obstacle: Obstacle, detail: String) -> Self {
        Self { text: Err(Setback(obstacle, detail)), usage: Usage::default(), cached_tokens: 0, model: None }
    }
}

pub(super) trait Model {
    /// The caller drops the future to cancel the call, and does so after `timeout` at the latest.
    async fn ask(&self, question: Question<'_>, secrets: &Secrets, paths: &Paths, timeout: Duration) -> Answer;
}
