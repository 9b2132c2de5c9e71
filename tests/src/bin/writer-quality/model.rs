//! Stands between the worker and the model: it plays stored replies, asks an endpoint, or notes what is unanswered.
//!
//! In the folder, `STEP-DIGEST.reply` answers `STEP-DIGEST.request`, whose system prompt is in `STEP.system`.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use memlamp_core::model::Question;
use memlamp_core::text;
use memlamp_endpoints::OpenAiCompatible;
use memlamp_writer::Step;
use serde_json::{Value, json};
use tiny_http::{Response, Server};

const TIMEOUT: Duration = Duration::from_secs(110);
/// Ends a run at any step without writing.
const NOTHING: &str = r#"{"verdict": "SKIP", "write": [], "supported": false}"#;

pub struct Replies {
    pub folder: Option<PathBuf>,
    pub endpoint: Option<OpenAiCompatible>,
}

/// The calls for one turn.
#[derive(Default)]
pub struct Calls {
    is_scored: bool,
    /// Such as `judge-0123abcd`.
    pub names: Vec<String>,
    pub is_unanswered: bool,
}

pub struct Relay {
    server: Arc<Server>,
    calls: Arc<Mutex<Calls>>,
}

impl Relay {
    pub fn start(replies: Replies) -> Self {
        let (server, calls) = (Arc::new(Server::http("127.0.0.1:0").unwrap()), Arc::<Mutex<Calls>>::default());
        let relay = Self { server: server.clone(), calls: calls.clone() };
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let field = |pointer| body.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
                let [model, system, text] = ["/model", "/messages/0/content", "/messages/1/content"].map(field);
                let max_tokens = body["max_tokens"].as_u64().unwrap_or_default() as u32;
                let content = replies.answer(Question { model, system, text, max_tokens }, &mut calls.lock().unwrap());
                let reply = json!({"choices": [{"message": {"content": content}}]});
                let _ = request.respond(Response::from_string(reply.to_string()));
            }
        });
        relay
    }

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.server.server_addr())
    }

    /// Returns the calls since it was last called.
    pub fn begin_turn(&self, is_scored: bool) -> Calls {
        std::mem::replace(&mut self.calls.lock().unwrap(), Calls { is_scored, ..Calls::default() })
    }
}

impl Replies {
    fn answer(&self, question: Question, calls: &mut Calls) -> String {
        // The revision of a check never decides whether its memory is written.
        if !calls.is_scored || question.system == Step::Revise.instructions() {
            return NOTHING.to_owned();
        }
        let step = [Step::Judge, Step::Draft, Step::Vet, Step::Learn]
            .into_iter()
            .find(|step| step.instructions() == question.system);
        let step = step.expect("memlamp and this program are built from the same prompts").name();
        let name = format!("{step}-{}", &text::digest([question.system, question.text].concat())[..8]);
        let reply = self.stored(&name).or_else(|| self.asked(&name, question));
        if reply.is_none() {
            self.keep(&format!("{step}.system"), question.system);
            self.keep(&format!("{name}.request"), question.text);
        }
        calls.is_unanswered |= reply.is_none();
        calls.names.push(name);
        reply.unwrap_or_else(|| NOTHING.to_owned())
    }

    fn stored(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.folder.as_ref()?.join(format!("{name}.reply"))).ok()
    }

    fn asked(&self, name: &str, question: Question) -> Option<String> {
        let reply = self.endpoint.as_ref()?.ask(question, TIMEOUT).text;
        let reply = reply.inspect_err(|blocked| eprintln!("{name}: {} {}", blocked.kind, blocked.detail)).ok()?;
        self.keep(&format!("{name}.reply"), &reply);
        Some(reply)
    }

    fn keep(&self, file: &str, text: &str) {
        if let Some(folder) = &self.folder {
            fs::create_dir_all(folder).and_then(|()| fs::write(folder.join(file), text)).unwrap();
        }
    }
}
