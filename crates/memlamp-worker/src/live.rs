//! The live sessions that make model calls for us, and the calls that they have under way.
//!
//! No call delays a session's exit, so a run that needs an unattended session usually waits for the next one.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use memlamp_core::model::{Answer, Fork, Question};
use memlamp_ipc::{Answered, Order, Serve, SessionCall};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

/// How long a session that failed to make a call is passed over, where there is another way.
const DOUBTED_FOR: Duration = Duration::from_secs(5 * 60);

#[derive(Default)]
pub(crate) struct LiveSessions {
    connected: Mutex<Vec<Arc<LiveSession>>>,
}

pub(crate) struct LiveSession {
    pub process: String,
    is_brief: bool,
    doubted_since: Mutex<Option<Instant>>,
    orders: mpsc::UnboundedSender<Order>,
    /// By id.
    calls: Mutex<HashMap<String, oneshot::Sender<Option<Answer>>>>,
}

/// While this lives, the session can be asked.
pub(crate) struct Connection<'a> {
    sessions: &'a LiveSessions,
    session: Arc<LiveSession>,
    orders: mpsc::UnboundedReceiver<Order>,
}

/// Why a session gave no answer.
pub(crate) enum Unanswered {
    /// It sent no request.
    Unable,
    /// It ended, perhaps after it had sent the request.
    Gone,
}

impl LiveSessions {
    pub fn connect(&self, Serve { process, is_brief }: Serve) -> Connection<'_> {
        let (sender, orders) = mpsc::unbounded_channel();
        let (doubted_since, calls) = Default::default();
        let session = Arc::new(LiveSession { process, is_brief, doubted_since, orders: sender, calls });
        self.connected.lock().push(session.clone());
        Connection { sessions: self, session, orders }
    }

    /// The newest first.
    pub fn all(&self) -> Vec<Arc<LiveSession>> {
        self.connected.lock().iter().rev().cloned().collect()
    }

    /// The answer to a call that was cancelled is dropped.
    pub fn deliver(&self, Answered { id, answer }: Answered) {
        if let Some(call) = self.all().iter().find_map(|session| session.calls.lock().remove(&id)) {
            let _ = call.send(answer);
        }
    }
}

impl LiveSession {
    /// Whether it can be expected to see a call through.
    pub fn is_dependable(&self) -> bool {
        !self.is_brief && self.doubted_since.lock().is_none_or(|since| since.elapsed() > DOUBTED_FOR)
    }

    pub fn doubt(&self) {
        *self.doubted_since.lock() = Some(Instant::now());
    }

    /// Dropping the future cancels the call.
    pub async fn ask(&self, question: Question<'_>, fork: Option<&Fork>) -> Result<Answer, Unanswered> {
        let id = format!("{:016x}", RandomState::new().hash_one(Instant::now()));
        let (sender, answer) = oneshot::channel();
        self.calls.lock().insert(id.clone(), sender);
        let _open = OpenCall { session: self, id: &id };
        let [model, system, text] = [question.model, question.system, question.text].map(str::to_owned);
        let call =
            SessionCall { id: id.clone(), model, system, text, max_tokens: question.max_tokens, fork: fork.cloned() };
        self.orders.send(Order::Ask(call)).map_err(|_| Unanswered::Unable)?;
        tokio::select! {
            biased;
            answer = answer => answer.ok().flatten().ok_or(Unanswered::Unable),
            () = self.orders.closed() => Err(Unanswered::Gone),
        }
    }
}

struct OpenCall<'a> {
    session: &'a LiveSession,
    id: &'a str,
}

impl Drop for OpenCall<'_> {
    fn drop(&mut self) {
        if self.session.calls.lock().remove(self.id).is_some() {
            let _ = self.session.orders.send(Order::Cancel { id: self.id.to_owned() });
        }
    }
}

impl Connection<'_> {
    /// A call that was cancelled before it got here never reaches the session.
    pub async fn next_order(&mut self) -> Option<Order> {
        loop {
            match self.orders.recv().await? {
                Order::Ask(call) if !self.session.calls.lock().contains_key(&call.id) => {}
                order => return Some(order),
            }
        }
    }
}

impl Drop for Connection<'_> {
    fn drop(&mut self) {
        self.sessions.connected.lock().retain(|session| !Arc::ptr_eq(session, &self.session));
    }
}
