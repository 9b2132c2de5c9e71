//! A scripted model on 127.0.0.1. It speaks the Messages API, chat completions and the Responses API.
//!
//! The judge, the drafter and the vetter each play a list of replies, whose last one repeats. In a session, a prompt with `@@name`
//! plays that script, one reply for each turn of the agent since the prompt.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::mock_openai;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Caller {
    Session,
    Judge,
    Drafter,
    Vetter,
    Learner,
    Tidier,
}

#[derive(Debug, Clone)]
pub enum Reply {
    Text(String),
    Tool(String, Value),
    /// An HTTP status, with these headers.
    Error(u16, Vec<(&'static str, String)>),
    /// The model declines to answer.
    Refusal,
    /// Is given only after [`MockApi::release`].
    Held(Box<Reply>),
}

impl Reply {
    pub fn text(text: &str) -> Self {
        Self::Text(text.to_owned())
    }

    pub fn json(value: Value) -> Self {
        Self::Text(value.to_string())
    }

    pub fn tool(name: &str, input: Value) -> Self {
        Self::Tool(name.to_owned(), input)
    }

    pub fn error(status: u16) -> Self {
        Self::Error(status, Vec::new())
    }

    pub fn skip() -> Self {
        Self::json(json!({"verdict": "SKIP"}))
    }

    pub fn update(save: &str) -> Self {
        Self::json(json!({"verdict": "UPDATE", "save": save}))
    }

    /// A draft of one memory of this type, whose body is its description and a reason.
    pub fn write(name: &str, kind: &str, description: &str, quote: &str) -> Self {
        let content = format!(
            "---\nname: {name}\ndescription: {description}\nmetadata:\n  type: {kind}\n---\n{description}.\n\n**Why:** it came up.\n"
        );
        Self::json(json!({"write": [{"name": format!("{name}.md"), "content": content, "quote": quote}]}))
    }

    pub fn held(self) -> Self {
        Self::Held(Box::new(self))
    }
}

#[derive(Debug, Clone)]
pub struct Received {
    pub caller: Caller,
    pub key: String,
    pub raw: String,
    pub body: Value,
}

impl Received {
    /// The text of the messages, without the system prompt.
    pub fn text(&self) -> String {
        let messages = self.body["messages"].as_array().into_iter().flatten();
        messages.filter(|message| message["role"] != "system").map(message_text).collect::<Vec<_>>().join("\n")
    }

    /// Whether a drafter's request is a fork of the session, which offers the session's tools.
    pub fn is_fork(&self) -> bool {
        self.caller == Caller::Drafter && self.body["tools"].as_array().is_some_and(|tools| !tools.is_empty())
    }
}

#[derive(Default)]
struct State {
    replies: HashMap<Caller, VecDeque<Reply>>,
    scripts: HashMap<String, Vec<Reply>>,
    received: Vec<Received>,
    released: bool,
    cache_is_cold: bool,
    /// Replies to our requests that hold some words, whatever else is scripted.
    triggers: Vec<(String, Reply)>,
}

pub struct MockApi {
    server: Arc<Server>,
    state: Arc<(Mutex<State>, Condvar)>,
}

impl MockApi {
    pub fn start() -> Self {
        let (server, state) =
            (Arc::new(Server::http("127.0.0.1:0").unwrap()), Arc::<(Mutex<State>, Condvar)>::default());
        let api = Self { server: server.clone(), state: state.clone() };
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let state = state.clone();
                std::thread::spawn(move || serve(request, &state));
            }
        });
        api.judge([Reply::skip()]).drafter([Reply::json(json!({"write": []}))]);
        api.vetter([Reply::json(json!({"supported": true}))]);
        api.learner([Reply::json(json!({"write": []}))]).tidier([Reply::json(json!({}))]);
        api
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    fn change(&self, change: impl FnOnce(&mut State)) -> &Self {
        change(&mut self.state.0.lock().unwrap());
        self.state.1.notify_all();
        self
    }

    pub fn judge(&self, replies: impl IntoIterator<Item = Reply>) -> &Self {
        self.change(|state| drop(state.replies.insert(Caller::Judge, replies.into_iter().collect())))
    }

    pub fn drafter(&self, replies: impl IntoIterator<Item = Reply>) -> &Self {
        self.change(|state| drop(state.replies.insert(Caller::Drafter, replies.into_iter().collect())))
    }

    pub fn vetter(&self, replies: impl IntoIterator<Item = Reply>) -> &Self {
        self.change(|state| drop(state.replies.insert(Caller::Vetter, replies.into_iter().collect())))
    }

    pub fn learner(&self, replies: impl IntoIterator<Item = Reply>) -> &Self {
        self.change(|state| drop(state.replies.insert(Caller::Learner, replies.into_iter().collect())))
    }

    pub fn tidier(&self, replies: impl IntoIterator<Item = Reply>) -> &Self {
        self.change(|state| drop(state.replies.insert(Caller::Tidier, replies.into_iter().collect())))
    }

    pub fn script(&self, name: &str, replies: impl IntoIterator<Item = Reply>) -> &Self {
        self.change(|state| drop(state.scripts.insert(name.to_owned(), replies.into_iter().collect())))
    }

    /// Gives this reply to each of memlamp's requests whose JSON holds these words.
    pub fn whenever(&self, words: &str, reply: Reply) -> &Self {
        self.change(|state| state.triggers.push((words.to_owned(), reply)))
    }

    /// Lets held replies go, now and later.
    pub fn release(&self) -> &Self {
        self.change(|state| state.released = true)
    }

    /// From now on, forks are told that they missed the prompt cache.
    pub fn cool_cache(&self) -> &Self {
        self.change(|state| state.cache_is_cold = true)
    }

    pub fn forget_requests(&self) -> &Self {
        self.change(|state| state.received.clear())
    }

    pub fn received(&self) -> Vec<Received> {
        self.state.0.lock().unwrap().received.clone()
    }

    pub fn from(&self, caller: Caller) -> Vec<Received> {
        self.received().into_iter().filter(|request| request.caller == caller).collect()
    }

    /// The requests that memlamp made, as opposed to a session.
    pub fn ours(&self) -> Vec<Received> {
        self.received().into_iter().filter(|request| request.caller != Caller::Session).collect()
    }
}

impl Drop for MockApi {
    fn drop(&mut self) {
        self.release();
        self.server.unblock();
    }
}

fn message_text(message: &Value) -> String {
    let blocks = || message["content"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
    message["content"].as_str().map_or_else(|| blocks().collect::<Vec<_>>().join("\n"), str::to_owned)
}

fn session_reply(state: &State, body: &Value) -> Option<Reply> {
    let mut turns = 0;
    for message in body["messages"].as_array()?.iter().rev() {
        turns += usize::from(message["role"] == "assistant");
        if let Some((_, rest)) = message_text(message).rsplit_once("@@").filter(|_| message["role"] == "user") {
            let name = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
            // A request for the session's title quotes the prompt, and offers no tools.
            let has_tools = body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
            return state.scripts.get(name)?.get(turns).cloned().filter(|_| has_tools);
        }
    }
    None
}

fn serve(mut request: tiny_http::Request, (state, changed): &(Mutex<State>, Condvar)) {
    let raw = std::io::read_to_string(request.as_reader()).unwrap_or_default();
    let (mut body, url): (Value, _) = (serde_json::from_str(&raw).unwrap_or_default(), request.url().to_owned());
    let (is_chat, is_responses) = (url.ends_with("/chat/completions"), url.ends_with("/responses"));
    if *request.method() == tiny_http::Method::Connect {
        return drop(request.respond(Response::empty(403)));
    }
    mock_openai::add_messages(&mut body);
    if !is_chat && !is_responses && (!url.starts_with("/v1/messages") || url.contains("count_tokens")) {
        return drop(request.respond(Response::from_string(r#"{"input_tokens": 1}"#)));
    }
    let roles = [
        ("You are the judge for memlamp", Caller::Judge),
        ("You are the drafter for memlamp", Caller::Drafter),
        ("You are the vetter for memlamp", Caller::Vetter),
        ("You are the learner for memlamp", Caller::Learner),
        ("You are the tidier for memlamp", Caller::Tidier),
    ];
    let caller = roles.into_iter().find(|(words, _)| raw.contains(words)).map_or(Caller::Session, |(_, caller)| caller);
    let key =
        request.headers().iter().find(|header| header.field.equiv("x-api-key") || header.field.equiv("authorization"));
    let received =
        Received { caller, key: key.map(|key| key.value.to_string()).unwrap_or_default(), raw, body: body.clone() };

    let mut state = state.lock().unwrap();
    let tokens = received.raw.len() / 4;
    let cached = if received.is_fork() && !state.cache_is_cold { tokens * 3 / 4 } else { 0 };
    let triggered = state.triggers.iter().find(|(words, _)| received.raw.contains(words)).map(|(_, own)| own.clone());
    state.received.push(received);
    let mut reply = match state.replies.get_mut(&caller) {
        Some(_) if triggered.is_some() => triggered,
        Some(replies) if replies.len() > 1 => replies.pop_front(),
        Some(replies) => replies.front().cloned(),
        None => session_reply(&state, &body),
    };
    if let Some(Reply::Held(held)) = reply {
        state = changed.wait_while(state, |state| !state.released).unwrap();
        reply = Some(*held);
    }
    let id = format!("{:024}", state.received.len());
    drop(state);

    let usage = json!({"input_tokens": tokens - cached, "cache_read_input_tokens": cached, "output_tokens": 10});
    let (status, mut headers, text) = match reply.unwrap_or_else(|| Reply::text("OK")) {
        Reply::Error(status, headers) => {
            let kind = if status == 429 { "rate_limit_error" } else { "api_error" };
            (status, headers, json!({"type": "error", "error": {"type": kind, "message": "mock failure"}}).to_string())
        }
        reply if is_responses => (200, Vec::new(), mock_openai::response(&id, &reply, tokens)),
        reply if is_chat && body["stream"] == true => (200, Vec::new(), mock_openai::chat_stream(&id, &reply, tokens)),
        Reply::Refusal if is_chat => {
            (200, Vec::new(), json!({"choices": [{"finish_reason": "content_filter"}]}).to_string())
        }
        Reply::Text(text) if is_chat => {
            let usage = json!({"prompt_tokens": tokens, "completion_tokens": 10, "cost": 0.002});
            let choices = json!([{"message": {"role": "assistant", "content": text}}]);
            (200, Vec::new(), json!({"model": body["model"], "choices": choices, "usage": usage}).to_string())
        }
        reply => (200, Vec::new(), message(&body, &id, &reply, usage)),
    };
    let is_stream = status == 200 && body["stream"] == true;
    headers.push(("content-type", if is_stream { "text/event-stream" } else { "application/json" }.to_owned()));
    let response = Response::from_string(text).with_status_code(status);
    let with_header = |response: Response<_>, (name, value): (&str, String)| {
        response.with_header(Header::from_bytes(name, value).unwrap())
    };
    let _ = request.respond(headers.into_iter().fold(response, with_header));
}

fn message(request: &Value, id: &str, reply: &Reply, usage: Value) -> String {
    let (block, start, delta, stop) = match reply {
        Reply::Tool(name, input) => {
            let block =
                |input: &Value| json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": input});
            (
                block(input),
                block(&json!({})),
                json!({"type": "input_json_delta", "partial_json": input.to_string()}),
                "tool_use",
            )
        }
        Reply::Text(text) => {
            let block = |text: &str| json!({"type": "text", "text": text});
            (block(text), block(""), json!({"type": "text_delta", "text": text}), "end_turn")
        }
        Reply::Refusal => {
            let block = json!({"type": "text", "text": ""});
            (block.clone(), block, json!({"type": "text_delta", "text": ""}), "refusal")
        }
        other => panic!("{other:?} is not a message"),
    };
    let message = |content: Value, stop: Option<&str>| {
        json!({"id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": request["model"],
            "content": content, "stop_reason": stop, "stop_sequence": null, "usage": usage})
    };
    if request["stream"] != true {
        return message(json!([block]), Some(stop)).to_string();
    }
    let events = [
        json!({"type": "message_start", "message": message(json!([]), None)}),
        json!({"type": "content_block_start", "index": 0, "content_block": start}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop, "stop_sequence": null}, "usage": {"output_tokens": 10}}),
        json!({"type": "message_stop"}),
    ];
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).collect()
}
