//! An OpenAI-compatible endpoint: a local model, or a provider with an API key.

use std::time::Duration;

use memlamp_core::history::Usage;
use memlamp_core::launch::Variables;
use memlamp_core::model::{Answer, BlockKind, Question};
use memlamp_core::text;
use serde_json::{Value, json};
use ureq::{Proxy, ProxyBuilder, ProxyProtocol};

use crate::http;

pub struct OpenAiCompatible {
    pub url: String,
    /// Names the variable that holds the key. Empty if none is needed.
    pub key_variable: String,
    /// The session's variables, secret ones included.
    pub variables: Variables,
}

impl OpenAiCompatible {
    /// Blocks for `timeout` at the longest.
    pub fn ask(&self, question: Question<'_>, timeout: Duration) -> Answer {
        let key = self.variables.get(&self.key_variable);
        if key.is_none() && !self.key_variable.is_empty() {
            return BlockKind::LoggedOut.with(format!("{} was not set for the session", self.key_variable)).into();
        }
        let url = format!("{}/chat/completions", self.url.trim_end_matches('/').trim_end_matches("/chat/completions"));
        let messages =
            json!([{"role": "system", "content": question.system}, {"role": "user", "content": question.text}]);
        let body = json!({"model": question.model, "messages": messages, "stream": false}).to_string();
        let mut request = http::agent(timeout, self.proxy(&url)).post(&url).content_type("application/json");
        if let Some(key) = key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        match request
            .send(&body)
            .and_then(|mut reply| Ok((reply.status().as_u16(), reply.body_mut().read_to_string()?)))
        {
            Ok((status, body)) => read(status, &body),
            Err(ureq::Error::Timeout(_)) => BlockKind::Hung.with("").into(),
            Err(error) => BlockKind::Unavailable.with(error.to_string()).into(),
        }
    }

    /// The session's proxy for `url`. A plain http address is a model on this machine or network, and has none.
    fn proxy(&self, url: &str) -> Option<&str> {
        let variable = |wanted: &str| {
            self.variables.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.as_str())
        };
        let hosts = variable("NO_PROXY").into_iter().flat_map(|hosts| hosts.split(',')).map(str::trim);
        let exemptions = hosts.fold(Proxy::builder(ProxyProtocol::Http), ProxyBuilder::no_proxy).build().ok()?;
        variable("HTTPS_PROXY")
            .filter(|_| url.starts_with("https:") && url.parse().is_ok_and(|url| !exemptions.is_no_proxy(&url)))
    }
}

fn read(status: u16, body: &str) -> Answer {
    let reply: Value = serde_json::from_str(body).unwrap_or_default();
    let failure = match status {
        200..300 => None,
        401 | 403 => Some(BlockKind::LoggedOut),
        _ if status == 402 || reply["error"]["code"] == "insufficient_quota" => Some(BlockKind::UsageLimit),
        429 | 529 => Some(BlockKind::RateLimited),
        _ => Some(BlockKind::Unavailable),
    };
    let detail =
        || format!("HTTP {status} {}", text::one_line(reply["error"]["message"].as_str().unwrap_or_default(), 200));
    let content = reply["choices"][0]["message"]["content"].as_str().unwrap_or_default();
    // Local reasoning models put their thinking in front of the answer.
    let content = content.split_once("</think>").map_or(content, |(_, answer)| answer);
    let count = |key: &str| reply["usage"][key].as_i64().unwrap_or(0);
    let cost_usd = reply["usage"]["cost"].as_f64().unwrap_or(0.0);
    Answer {
        text: failure.map_or_else(|| Ok(content.to_owned()), |kind| Err(kind.with(detail()))),
        usage: Usage {
            calls: 1,
            input_tokens: count("prompt_tokens"),
            output_tokens: count("completion_tokens"),
            cost_usd,
        },
        cached_tokens: 0,
        model: reply["model"].as_str().map(|model| text::one_line(model, 80)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sessions_proxy_is_used_except_for_its_exemptions_and_plain_http() {
        let variables = [("https_proxy", "http://proxy.test:3128"), ("NO_PROXY", "localhost, .corp.test")];
        let variables = variables.map(|(name, value)| (name.into(), value.into())).into();
        let model = OpenAiCompatible { url: String::new(), key_variable: String::new(), variables };
        assert_eq!(model.proxy("https://api.test/v1"), Some("http://proxy.test:3128"));
        assert_eq!(model.proxy("https://llm.corp.test/v1"), None);
        assert_eq!(model.proxy("http://api.test/v1"), None);
    }
}
