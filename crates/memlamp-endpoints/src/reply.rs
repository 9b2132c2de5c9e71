//! What an OpenAI-compatible server's reply means. Servers differ in its shape, so it is read leniently.

use memlamp_core::clock::SECOND;
use memlamp_core::model::{Answer, BlockKind, Blocked, Question};
use memlamp_core::price::{Price, Tokens};
use memlamp_core::text;
use serde_json::Value;

/// No model's context is smaller, so a lower count means that the server does not count all that it reads.
const SMALLEST_CONTEXT: i64 = 1_000;
/// Text has about four characters to a token, and no tokenizer gets as many as this from a whole request.
const MOST_CHARACTERS_PER_TOKEN: f64 = 6.0;
/// The same for a count that is just under a power of two, which is where contexts end.
const MOST_AT_A_ROUND_COUNT: f64 = 4.2;
const ROUND_COUNT_MARGIN: u64 = 8;

pub(crate) struct Reply {
    status: u16,
    retry_after_seconds: Option<u32>,
    body: Value,
}

impl Reply {
    pub fn new(status: u16, retry_after_seconds: Option<u32>, body: &str) -> Self {
        Self { status, retry_after_seconds, body: serde_json::from_str(body).unwrap_or_default() }
    }

    /// What the server said of a request that it did not accept.
    pub fn complaint(&self) -> Option<String> {
        matches!(self.status, 400 | 422).then(|| self.error_message().to_lowercase())
    }

    pub fn answer(&self, question: Question<'_>) -> Answer {
        let usage = &self.body["usage"];
        let count = |value: &Value| value.as_i64().unwrap_or(0).max(0);
        let read = count(&usage["prompt_tokens"]);
        let cache_read = count(&usage["prompt_tokens_details"]["cached_tokens"]).min(read);
        let tokens =
            Tokens { input: read - cache_read, cache_read, cache_write: 0, output: count(&usage["completion_tokens"]) };
        let model = self.body["model"].as_str().map(|model| text::one_line(model, 80));
        let price = Price::of(model.as_deref().unwrap_or(question.model)).unwrap_or(Price::FREE);
        let cost = usage["cost"].as_f64().unwrap_or_else(|| tokens.cost(price));
        let text = match self.error() {
            Some(blocked) => Err(blocked),
            None if was_cut(question, read) => {
                Err(BlockKind::TooLarge.with(format!("the server cut it, and read only {read} tokens")))
            }
            None => self.content(),
        };
        Answer { model, ..Answer::new(text, tokens, cost) }
    }

    fn error_message(&self) -> &str {
        let places = [&self.body["error"]["message"], &self.body["error"], &self.body["message"], &self.body["detail"]];
        places.into_iter().find_map(Value::as_str).unwrap_or_default()
    }

    /// An error may come with the status 200, and then its own code may be the real status.
    fn error(&self) -> Option<Blocked> {
        let (error, is_success) = (&self.body["error"], (200..300).contains(&self.status));
        if is_success && !error.is_object() && self.error_message().is_empty() {
            return None;
        }
        let own_status = error["code"].as_u64().and_then(|code| u16::try_from(code).ok()).filter(|_| is_success);
        let (status, message) = (own_status.unwrap_or(self.status), self.error_message());
        let kind = BlockKind::of_error(Some(status), &format!("{} {} {message}", error["code"], error["type"]));
        let retry_after = self.retry_after_seconds.map(|seconds| i64::from(seconds) * SECOND);
        Some(Blocked { retry_after, ..kind.with(format!("HTTP {status} {}", text::one_line(message, 200))) })
    }

    fn content(&self) -> Result<String, Blocked> {
        let choice = &self.body["choices"][0];
        let refusal = choice["message"]["refusal"].as_str().unwrap_or_default();
        match choice["finish_reason"].as_str() {
            Some("content_filter" | "refusal") => return Err(BlockKind::Refused.with(text::one_line(refusal, 200))),
            _ if !refusal.is_empty() => return Err(BlockKind::Refused.with(text::one_line(refusal, 200))),
            Some("length") => return Err(BlockKind::Nonsense.with("it was cut off at the limit of its length")),
            _ => {}
        }
        let content = match &choice["message"]["content"] {
            Value::Array(parts) => {
                let said = parts.iter().filter(|part| part["type"] != "thinking" && part["type"] != "reasoning");
                said.filter_map(|part| part["text"].as_str().or(part.as_str())).collect()
            }
            content => content.as_str().unwrap_or_default().to_owned(),
        };
        // Local reasoning models put their thinking in front of the answer.
        Ok(content.split_once("</think>").map_or(content.as_str(), |(_, answer)| answer).to_owned())
    }
}

/// A local server drops the start of a request that does not fit, instructions and all, and says nothing of it.
fn was_cut(question: Question<'_>, tokens_read: i64) -> bool {
    if tokens_read < SMALLEST_CONTEXT {
        return false;
    }
    // A run of one character, such as an indent or a rule, takes about one token.
    let (mut characters, mut previous) = (0_u32, None);
    for character in question.system.chars().chain(question.text.chars()) {
        characters += u32::from(previous.replace(character) != Some(character));
    }
    let is_round = (tokens_read as u64).next_power_of_two() - tokens_read as u64 <= ROUND_COUNT_MARGIN;
    f64::from(characters) / tokens_read as f64
        > if is_round { MOST_AT_A_ROUND_COUNT } else { MOST_CHARACTERS_PER_TOKEN }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn answer(status: u16, body: Value, text: &str) -> Answer {
        let question = Question { model: "local", system: "", text, max_tokens: 100 };
        Reply::new(status, Some(90), &body.to_string()).answer(question)
    }

    #[test]
    fn the_text_is_found_in_a_string_in_parts_and_after_thinking() {
        let parts = json!([{"type": "thinking", "text": "hm"}, {"type": "text", "text": "{"}, {"text": "}"}]);
        for content in [json!("{}"), parts, json!("<think>{hm}</think>{}")] {
            let body = json!({"choices": [{"message": {"content": content, "refusal": null}}], "error": null});
            assert_eq!(answer(200, body, "").text.unwrap(), "{}");
        }
    }

    #[test]
    fn a_failure_is_seen_whatever_its_status() {
        let finish = |reason| json!({"choices": [{"message": {"content": "{"}, "finish_reason": reason}]});
        for (status, body, kind) in [
            (200, json!({"error": "model is loading"}), BlockKind::Unavailable),
            (200, json!({"error": {"code": 429, "message": "slow down"}}), BlockKind::RateLimited),
            (400, json!({"error": {"code": "context_length_exceeded"}}), BlockKind::TooLarge),
            (200, json!({"choices": [{"message": {"refusal": "No."}}]}), BlockKind::Refused),
            (200, finish("content_filter"), BlockKind::Refused),
            (200, finish("length"), BlockKind::Nonsense),
        ] {
            assert_eq!(answer(status, body.clone(), "").text.unwrap_err().kind, kind, "{body}");
        }
        assert_eq!(answer(429, json!({}), "").text.unwrap_err().retry_after, Some(90 * SECOND));
    }

    #[test]
    fn a_count_of_tokens_far_below_the_request_shows_a_cut() {
        let prose = "The cart keeps its lines in order. ".repeat(600);
        let ruled = format!("{}{}", &prose[..6_000], " ".repeat(20_000));
        for (text, read, is_cut) in [
            (&prose, 4_096, true),
            (&prose, 2_500, true),
            (&prose, 4_700, false),
            (&prose, 12, false),
            (&ruled, 1_500, false),
        ] {
            let body = json!({"choices": [{"message": {"content": "{}"}}], "usage": {"prompt_tokens": read}});
            assert_eq!(answer(200, body, text).text.is_err(), is_cut, "{read}");
        }
    }
}
