//! Each subagent has a transcript of its own, below a folder that is named like its session's. As from hooks, only its
//! tool calls are taken: its prompt is an agent's words, and its answer is in the session's transcript already.

use std::path::{Path, PathBuf};

use memlamp_core::clock::Millis;
use memlamp_core::event::EventBody;

use super::{entries, files};
use crate::Transcript;
use crate::claude_code::transcript::Reader;

const DEEPEST_FOLDER: usize = 3;

/// Each subagent's transcript with the time of its first event, the earliest first.
pub(super) fn of(transcript: &Path) -> Vec<(Millis, PathBuf)> {
    let mut found = Vec::new();
    find(&transcript.with_extension("").join("subagents"), DEEPEST_FOLDER, &mut found);
    found.sort();
    found
}

/// One subagent's file is open at a time.
pub(super) fn join(transcript: &Path, session: Transcript) -> Transcript {
    let found = of(transcript);
    if found.is_empty() {
        return session;
    }
    let (mut session, mut waiting) = (session.peekable(), found.into_iter().peekable());
    let mut subagent: Option<Reader> = None;
    Box::new(std::iter::from_fn(move || {
        loop {
            if let Some(reader) = &mut subagent
                && let Some(call) = reader.find(|event| matches!(event.body, EventBody::AfterTool { .. }))
            {
                return Some(call);
            }
            let next_at = session.peek().map_or(Millis::MAX, |event| event.at);
            let Some((_, file)) = waiting.next_if(|(began, _)| *began < next_at) else { return session.next() };
            subagent = Reader::of_subagent(&file).ok();
        }
    }))
}

fn find(folder: &Path, depth: usize, found: &mut Vec<(Millis, PathBuf)>) {
    for file in files(folder, "jsonl") {
        let first = Reader::of_subagent(&file).ok().and_then(|mut reader| reader.find(|event| event.at > 0));
        found.extend(first.map(|first| (first.at, file)));
    }
    for below in entries(folder).iter().filter(|path| depth > 0 && path.is_dir()) {
        find(below, depth - 1, found);
    }
}
