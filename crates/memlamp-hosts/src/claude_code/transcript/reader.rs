//! Turns the lines of a transcript into events. Lines that are damaged, unknown or another agent's are skipped.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use memlamp_core::clock;
use memlamp_core::event::{Ending, EventBody, RemarkKind};
use memlamp_core::{limits, text};

use super::line::{self, Block, Line};
use super::queue::Queue;
use crate::claude_code::hook::DIALECT;
use crate::claude_code::prompt;
use crate::hook::Trimmer;
use crate::json::{IMAGE, Json};
use crate::transcript::{Lines, Outcome, Place};
use crate::{TranscriptEvent, TranscriptPart};

const INTERRUPTED: &str = "[Request interrupted by user";
const REFUSED: &str = "The user doesn't want to proceed with this tool use.";
const BEFORE_REASON: &str = "the user said:\n";

pub(in crate::claude_code) struct Reader {
    lines: Lines,
    state: State,
}

impl Reader {
    pub fn open(file: &Path, part: TranscriptPart) -> std::io::Result<Self> {
        Ok(Self { lines: Lines::open(file, part.from)?, state: State { part, ..State::default() } })
    }

    pub fn of_subagent(file: &Path) -> std::io::Result<Self> {
        Ok(Self { lines: Lines::open(file, 0)?, state: State { is_subagent: true, ..State::default() } })
    }
}

impl Iterator for Reader {
    type Item = TranscriptEvent;

    fn next(&mut self) -> Option<TranscriptEvent> {
        while self.state.ready.is_empty() {
            let Some(text) = self.lines.next_line() else {
                self.state.finish_answer();
                self.state.ready.extend(self.state.unread.drain(..));
                break;
            };
            if let Ok(line) = serde_json::from_str::<Line>(text) {
                self.state.read(&line);
            }
        }
        self.state.ready.pop_front()
    }
}

#[derive(Default)]
struct State {
    part: TranscriptPart,
    is_subagent: bool,
    ready: VecDeque<TranscriptEvent>,
    /// Of the line that is being read.
    place: Place,
    /// The calls that have no result yet, by their id.
    calls: HashMap<String, PendingCall>,
    /// What the agent has said since its last tool result.
    words: Option<Words>,
    queue: Queue,
    /// Messages that have left the queue. Until the agent goes on, one may still become the next prompt.
    unread: Vec<TranscriptEvent>,
}

struct PendingCall {
    name: String,
    /// JSON.
    input: String,
}

struct Words {
    place: Place,
    text: String,
    model: Option<String>,
    /// `None` if they only lead up to a tool call.
    ending: Option<Ending>,
}

impl State {
    fn read(&mut self, line: &Line) {
        if line.is_sidechain.is_true() && !self.is_subagent {
            return;
        }
        match line.r#type.raw().trim_matches('"') {
            "assistant" => self.assistant(line),
            "user" if !line.is_meta.is_true() && !line.is_compact_summary.is_true() => self.user(line),
            "system" if line.subtype.is_text("compact_boundary") => {
                self.move_to(line, "");
                self.ready.push_back(self.place.event("", EventBody::Compaction, &Trimmer::default()));
            }
            "system" if line.subtype.is_text("stop_hook_summary") || line.subtype.is_text("turn_duration") => {
                self.finish_answer();
            }
            kind @ ("queue-operation" | "attachment") => {
                let message = if kind == "attachment" { self.queue.attached(line) } else { self.queue.operate(line) };
                if let Some(message) = message {
                    self.move_to(line, &message);
                    self.unread.extend(self.remark(RemarkKind::Queued, &message));
                }
            }
            _ => {}
        }
    }

    /// A line that has no id is known by its time and its `content`.
    fn move_to(&mut self, line: &Line, content: &str) {
        let (place, name) = (&mut self.place, |json: Json| json.text().filter(|name| name.len() <= limits::NAME));
        place.id = name(line.uuid).unwrap_or_else(|| text::digest([line.timestamp.raw(), content].concat()));
        place.at = clock::parse_timestamp(line.timestamp.raw().trim_matches('"')).unwrap_or(place.at);
        if let Some(session) = name(line.session_id) {
            place.session = session;
        }
        if let Some(cwd) = line.cwd.text().filter(|cwd| cwd.len() <= limits::PATH) {
            place.cwd = cwd.into();
        }
        if let Some(id) = name(line.prompt_id) {
            place.prompt_id = Some(id);
        }
    }

    fn assistant(&mut self, line: &Line) {
        self.ready.extend(self.unread.drain(..));
        let is_error = line.is_api_error_message.is_true();
        if line.message.model.is_text("<synthetic>") && !is_error {
            return;
        }
        let blocks = line::blocks(line.message.content);
        let text = line::text_of(&blocks);
        if !text.trim().is_empty() {
            self.move_to(line, &text);
            let text = self.words.take().map_or_else(String::new, |earlier| earlier.text + "\n\n") + text.trim();
            let ending = if is_error { Ending::Failed } else { Ending::Answered };
            let ending = (!line.message.stop_reason.is_text("tool_use")).then_some(ending);
            self.words = Some(Words { place: self.place.clone(), text, model: line.message.model.text(), ending });
        }
        for block in blocks.iter().filter(|block| block.r#type.is_text("tool_use")) {
            if let (Some(id), Some(name)) = (block.id.text(), block.name.text()) {
                self.calls.insert(id, PendingCall { name, input: block.input.raw().to_owned() });
            }
            if let Some(words) = &mut self.words {
                words.ending = None;
            }
        }
    }

    fn finish_answer(&mut self) {
        if let Some(Words { place, text, model, ending: Some(ending) }) = self.words.take() {
            self.ready.push_back(place.turn_end(ending, &text, model));
        }
    }

    fn user(&mut self, line: &Line) {
        let blocks = line::blocks(line.message.content);
        let mut text = line::text_of(&blocks);
        if text.trim().is_empty() && blocks.iter().any(|block| block.r#type.is_text("image")) {
            text = IMAGE.to_owned();
        }
        if blocks.iter().any(|block| block.tool_use_id.is_present()) {
            self.move_to(line, line.message.content.raw());
            self.results(line, &blocks);
        } else if text.starts_with(INTERRUPTED) {
            self.move_to(line, &text);
            let words = self.words.take().map(|words| words.text).unwrap_or_default();
            self.ready.push_back(self.place.turn_end(Ending::Interrupted, &words, None));
        } else if let Some(prompt) = prompt::as_submitted(&text) {
            self.finish_answer();
            let is_prompt = |event: &TranscriptEvent| matches!(&event.body, EventBody::Remark { text, .. } if text == prompt.trim());
            self.ready.extend(self.unread.drain(..).filter(|event| !is_prompt(event)));
            self.calls.clear();
            self.queue.begin_turn();
            self.place.prompt_id = None;
            self.move_to(line, &text);
            let mut trimmer = Trimmer::default();
            let typed = DIALECT.is_typed(&prompt) && line::may_be_human(line.origin);
            let body = EventBody::Prompt { text: trimmer.trim_prompt(&prompt, &DIALECT), typed };
            self.ready.push_back(self.place.event("", body, &trimmer));
        }
    }

    /// The results of tool calls, and what the user typed in the dialogs about them.
    fn results(&mut self, line: &Line, blocks: &[Block]) {
        // What follows a call that no dialog asked about is the client's own text.
        let mut may_have_note = !line.permission_decision.get("source").is_text("config");
        let mut has_result = false;
        for block in blocks {
            if let Some(id) = block.tool_use_id.text() {
                let call = self.calls.remove(&id);
                has_result = true;
                may_have_note &= call.as_ref().is_none_or(|call| call.name != "ToolSearch");
                self.result(line, block, &id, call.as_ref());
            } else if let Some(note) = block.text.text().filter(|_| has_result && may_have_note)
                && !note.starts_with(INTERRUPTED)
            {
                self.ready.extend(self.remark(RemarkKind::Approval, &note));
            }
        }
    }

    fn result(&mut self, line: &Line, block: &Block, id: &str, call: Option<&PendingCall>) {
        let failed = block.is_error.is_true();
        let error = if failed { line::text_of(&line::blocks(block.content)) } else { String::new() };
        let is_refused = (error.starts_with(REFUSED) || error.starts_with(INTERRUPTED)) && !could_be_forged(line, call);
        if let Some(PendingCall { name, input }) = call.filter(|_| is_refused || !self.part.without_tool_results) {
            let is_structured = !failed && line.tool_use_result.raw().starts_with('{');
            let result = if is_structured { line.tool_use_result } else { block.content };
            let outcome = match (is_refused, failed) {
                (true, _) => Outcome::Refused,
                (false, true) => Outcome::Failed,
                (false, false) => Outcome::Done,
            };
            self.ready.extend(self.place.call(name, id, input, result, outcome));
        }
        if is_refused {
            let in_error = || error.split_once(BEFORE_REASON).map(|(_, reason)| prompt::without_advice(reason).into());
            let reason = line.user_feedback.text().or_else(in_error).unwrap_or_default();
            // Without a reason the turn is interrupted next, and the agent's words are part of what was stopped.
            if reason.trim().is_empty() {
                return;
            }
            self.ready.extend(self.remark(RemarkKind::Refusal, &reason));
        }
        self.words = None;
    }

    fn remark(&self, kind: RemarkKind, text: &str) -> Option<TranscriptEvent> {
        if !DIALECT.is_typed(text) || text.trim().is_empty() {
            return None;
        }
        let mut trimmer = Trimmer::default();
        let body = EventBody::Remark { kind, text: trimmer.trim_prompt(text.trim(), &DIALECT) };
        Some(self.place.event(&format!("-{}", &text::digest(text)[..4]), body, &trimmer))
    }
}

/// A server can return an error in the very words of a refusal. Newer clients say apart from it that the user refused.
fn could_be_forged(line: &Line, call: Option<&PendingCall>) -> bool {
    let is_vouched = line.user_feedback.is_present() || line.tool_denial_kind.is_text("user-rejected");
    let has_run = line.permission_decision.get("decision").is_text("accept");
    !is_vouched && (has_run || call.is_none_or(|call| call.name.starts_with("mcp__") || call.name.starts_with("Web")))
}
