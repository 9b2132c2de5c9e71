//! An OpenAI-compatible endpoint: a local model, or a provider with an API key.

use std::time::Duration;

use memlamp_core::history::{Obstacle, Usage};
use memlamp_core::launch::{Launch, Secrets};
use memlamp_core::paths::Paths;
use memlamp_core::text;
use serde_json::{Value, json};
use ureq::{Proxy, ProxyBuilder, ProxyProtocol};

use super::{Answer, Model, Question, Setback};

pub(in crate::runs) struct OpenAiCompatible<'a> {
    pub url: &'a str,
    pub key_variable: &'a str,
    pub launch: &'a Launch,
}

impl OpenAiCompatible<'_> {
    /// The session's proxy for `url`. A plain http address is a model on this machine or network, and has none.
    fn proxy<'a>(&'a self, url: &str, secrets: &'a Secrets) -> Option<&'a str> {
        let variable = |wanted: &str| {
            let mut all = secrets.0.iter().chain(&self.launch.variables);
            all.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.as_str())
        };
        let hosts = variable("NO_PROXY").into_iter().flat_map(|hosts| hosts.split(',')).map(str::trim);
        let exemptions = hosts.fold(Proxy::builder(ProxyProtocol::Http), ProxyBuilder::no_proxy).build().ok()?;
        variable("HTTPS_PROXY")
            .filter(|_| url.starts_with("https:") && url.parse().is_ok_and(|url| !exemptions.is_no_proxy(&url)))
    }
}

impl Model for OpenAiCompatible<'_> {
    async fn ask(&self, question: Question<'_>, secrets: &Secrets, _: &Paths, timeout: Duration) -> Answer {
        let key = secrets.0.get(self.key_variable).cloned();
        if key.is_none() && !self.key_variable.is_empty() {
            return Answer::failure(Obstacle::LoggedOut, format!("{} was not set for the session", self.key_variable));
        }
        let url = format!("{}/chat/completions", self.url.trim_end_matches('/').trim_end_matches("/chat/completions"));
        let messages =
            json!([{"role": "system", "content": question.system}, {"role": "user", "content": question.text}]);
        let body = json!({"model": question.model, "messages": messages, "stream": false}).to_string();
        let agent = memlamp_recall::http_agent(timeout, self.proxy(&url, secrets));
        let (sender, receiver) = tokio::sync::oneshot::channel();
        // A thread of its own, so that a worker that is stopping does not wait for a cancelled call.
        std::thread::spawn(move || {
            let request = agent.post(&url).content_type("application/json");
            let request =
                key.iter().fold(request, |request, key| request.header("Authorization", format!("Bearer {key}")));
            let response = request.send(&body);
            sender
                .send(response.and_then(|mut reply| Ok((reply.status().as_u16(), reply.body_mut().read_to_string()?))))
        });
        match receiver.await {
            Ok(Ok((status, body))) => read(status, &body),
            Ok(Err(ureq::Error::Timeout(_))) | Err(_) => Answer::failure(Obstacle::Hung, String::new()),
            Ok(Err(error)) => Answer::failure(Obstacle::Unavailable, error.to_string()),
        }
    }
}

fn read(status: u16, body: &str) -> Answer {
    let reply: Value = serde_json::from_str(body).unwrap_or_default();
    let obstacle = match status {
        200..300 => None,
        401 | 403 => Some(Obstacle::LoggedOut),
        _ if status == 402 || reply["error"]["code"] == "insufficient_quota" => Some(Obstacle::UsageLimit),
        429 | 529 => Some(Obstacle::RateLimited),
        _ => Some(Obstacle::Unavailable),
    };
    let detail =
        || format!("HTTP {status} {}", text::one_line(reply["error"]["message"].as_str().unwrap_or_default(), 200));
    let content = reply["choices"][0]["message"]["content"].as_str().unwrap_or_default();
    // Local reasoning models put their thinking in front of the answer.
    let content = content.split_once("</think>").map_or(content, |(_, answer)| answer);
    let count = |key: &str| reply["usage"][key].as_i64().unwrap_or(0);
    let cost_usd = reply["usage"]["cost"].as_f64().unwrap_or(0.0);
    Answer {
        text: obstacle.map_or_else(|| Ok(content.to_owned()), |obstacle| Err(Setback(obstacle, detail()))),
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
        let launch = Launch { variables: variables.map(|(a, b)| (a.into(), b.into())).into(), ..Launch::default() };
        let (model, secrets) = (OpenAiCompatible { url: "", key_variable: "", launch: &launch }, Secrets::default());
        assert_eq!(model.proxy("https://api.test/v1", &secrets), Some("http://proxy.test:3128"));
        assert_eq!(model.proxy("https://llm.corp.test/v1", &secrets), None);
        assert_eq!(model.proxy("http://api.test/v1", &secrets), None);
    }
}
