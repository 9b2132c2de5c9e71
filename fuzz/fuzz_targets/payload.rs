//! Any bytes on a hook's input are refused or become an event, and an object is found whole however it arrives.

#![no_main]

use std::io;
use std::time::Duration;

use memlamp_core::event::EventBody;
use memlamp_hook::input::{Source, read_payload};
use memlamp_hosts::{Guarded, HOOKS};
use serde_json::value::RawValue;

/// Gives its bytes a few at a time, and never closes.
struct OpenPipe<'a>(std::slice::Chunks<'a, u8>);

impl Source for OpenPipe<'_> {
    fn read_within(&mut self, _: Duration, buffer: &mut Vec<u8>) -> io::Result<usize> {
        let piece = self.0.next().ok_or(io::ErrorKind::TimedOut)?;
        buffer.extend(piece);
        Ok(piece.len())
    }
}

fn event(input: &[u8]) -> Option<EventBody> {
    let json = read_payload(&mut OpenPipe(input.chunks(1 + input.len() % 7))).ok()?;
    let guarded = Guarded { memory_folders: vec!["/memory".into()], own_files: vec!["/data/pauses.json".into()] };
    Some(HOOKS[0].payload(json.as_bytes()).ok()?.parse(&guarded)?.body)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    event(bytes);

    // Few random inputs are payloads, so each that is JSON is also put where a payload has foreign text.
    let Ok(value) = serde_json::from_slice::<&RawValue>(bytes) else { return };
    for tool in ["Read", "Write", "Glob", "AskUserQuestion", "mcp__db__query"] {
        let fields = format!(r#""tool_name": "{tool}", "tool_input": {value}, "tool_response": {value}"#);
        let payload = format!(r#"{{"hook_event_name": "PostToolUse", "cwd": "/shop", {fields}}}"#);
        assert!(event(payload.as_bytes()).is_some());
    }
    let fields = format!(r#""prompt": {value}, "effort": {value}, "background_tasks": {value}"#);
    let prompt = event(format!(r#"{{"hook_event_name": "UserPromptSubmit", {fields}}}"#).as_bytes());
    assert_eq!(prompt.is_some(), value.get().starts_with('"'));
    assert!(event(format!(r#"{{"hook_event_name": "Stop", {fields}}}"#).as_bytes()).is_some());
});
