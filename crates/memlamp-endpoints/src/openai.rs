//! An OpenAI-compatible endpoint: a local model, or a provider with an API key.

use std::time::{Duration, Instant};

use memlamp_core::launch::Variables;
use memlamp_core::model::{Answer, BlockKind, Question};
use serde_json::json;
use ureq::{Proxy, ProxyBuilder, ProxyProtocol};

use crate::http;
use crate::reply::Reply;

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
        if !self.key_variable.is_empty() && !self.variables.contains_key(&self.key_variable) {
            return BlockKind::LoggedOut.with(format!("{} was not set for the session", self.key_variable)).into();
        }
        let start = Instant::now();
        let post = |bound| self.post(question, bound, timeout.saturating_sub(start.elapsed()));
        let reply = post(Some("max_tokens")).and_then(|reply| match reply.complaint() {
            Some(words) if words.contains("max_completion_tokens") && words.contains("support") => {
                post(Some("max_completion_tokens"))
            }
            // The server has less room than the bound asks for, and so bounds the reply itself.
            Some(words) if words.contains("max_tokens") || words.contains("in the completion") => post(None),
            _ => Ok(reply),
        });
        match reply {
            Ok(reply) => reply.answer(question),
            Err(ureq::Error::Timeout(_)) => BlockKind::Hung.with("").into(),
            Err(error) => BlockKind::Unavailable.with(error.to_string()).into(),
        }
    }

    /// `bound` is the server's name for the longest reply.
    fn post(&self, question: Question<'_>, bound: Option<&str>, timeout: Duration) -> Result<Reply, ureq::Error> {
        let url = format!("{}/chat/completions", self.url.trim_end_matches('/').trim_end_matches("/chat/completions"));
        let messages =
            json!([{"role": "system", "content": question.system}, {"role": "user", "content": question.text}]);
        let mut body = json!({"model": question.model, "messages": messages, "stream": false});
        if let Some(bound) = bound {
            body[bound] = question.max_tokens.into();
        }
        let mut request = http::agent(timeout, self.proxy(&url)).post(&url).content_type("application/json");
        if let Some(key) = self.variables.get(&self.key_variable) {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = request.send(body.to_string())?;
        let retry_after = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        Ok(Reply::new(response.status().as_u16(), retry_after, &response.body_mut().read_to_string()?))
    }

    /// The session's proxy for `url`. A plain http address is a model on this machine or network, and has none.
    fn proxy(&self, url: &str) -> Option<&str> {
        let variable = |wanted: &str| {
            self.variables.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.as_str())
        };
        let hosts = variable("NO_PROXY").into_iter().flat_map(|hosts| hosts.split(',')).map(str::trim);
        let exemptions = hosts.fold(Proxy::builder(ProxyProtocol::Http), ProxyBuilder::no_proxy).build().ok()?;
        variable("HTTPS_PROXY")
            .or_else(|| variable("ALL_PROXY"))
            .filter(|_| url.starts_with("https:") && url.parse().is_ok_and(|url| !exemptions.is_no_proxy(&url)))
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
