//! OpenCode puts what was pasted into the prompt unmarked. Only its history of prompts has the pastes apart.

use std::path::Path;

use memlamp_core::authorship::Source;
use memlamp_core::paths;

use crate::json::Json;
use crate::transcript::find_from_end;

const MOST_PASTES: usize = 100;

/// `prompt` with memlamp's marks around what was pasted into the latest prompt at the terminal.
pub(super) fn with_marks(prompt: &str) -> String {
    let state = paths::path_variable("XDG_STATE_HOME").unwrap_or_else(|| paths::expand_home("~/.local/state"));
    marked(prompt, &latest(&state.join("opencode/prompt-history.jsonl")))
}

fn latest(history: &Path) -> Vec<String> {
    let of_line = |line: &str| {
        let mut pastes = Vec::new();
        serde_json::from_str::<Json>(line).ok()?.get("parts").for_each(|_, part| {
            let [kind, text] = part.fields(["type", "text"]);
            if kind.is_text("text") && pastes.len() < MOST_PASTES {
                pastes.extend(text.text());
            }
        });
        Some(pastes)
    };
    find_from_end(history, of_line).unwrap_or_default()
}

/// The pastes are in no order, and one may be a part of another.
fn marked(prompt: &str, pastes: &[String]) -> String {
    let pastes = pastes.iter().map(|paste| paste.trim()).filter(|paste| !paste.is_empty());
    let mut places: Vec<_> = pastes.flat_map(|paste| prompt.match_indices(paste)).collect();
    places.sort_by_key(|(start, paste)| (*start, std::cmp::Reverse(paste.len())));
    let (mut marked, mut done) = (String::new(), 0);
    for (start, paste) in places {
        let (start, end) = (start.max(done), start + paste.len());
        if end > start {
            marked.extend([&prompt[done..start], &Source::Pasted.mark(&prompt[start..end])]);
            done = end;
        }
    }
    marked + &prompt[done..]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_paste_of_the_latest_prompt_is_marked_once() {
        let entry = |pastes: &[&str]| {
            let parts: Vec<_> = pastes.iter().map(|text| json!({"type": "text", "text": text})).collect();
            format!("{}\r\n", json!({"input": "", "parts": parts}))
        };
        let (history, long) = (tempfile::NamedTempFile::new().unwrap(), "語".repeat(20_000));
        std::fs::write(&history, entry(&["see"]) + &entry(&["b\nc", &long, "a\nb\nc\n", " "])).unwrap();
        assert_eq!(
            marked(&format!("see a\nb\nc or {long} now"), &latest(history.path())),
            format!("see <pasted>a\nb\nc</pasted> or <pasted>{long}</pasted> now")
        );
    }
}
