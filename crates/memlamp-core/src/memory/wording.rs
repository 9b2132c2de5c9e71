//! How a memory reads to an agent, whether a hook or a tool brings it.

use super::{Memory, Place};
use crate::text;

/// Of a body that has more than `room` bytes, the agent gets whole paragraphs and the file's path.
pub fn for_agent(memory: &Memory, labels: &[String], room: usize) -> String {
    let mut facts = vec![memory.layer.to_string()];
    // Whoever can commit to the repository wrote a shared memory, so it does not pass for the user's own word.
    facts.extend((memory.place == Place::Shared).then(|| "shared in the repository".to_owned()));
    facts.extend((!memory.scope.is_empty()).then(|| format!("for {}", text::one_line(&memory.scope.join(" "), 200))));
    let mut item = with_labels(&format!("[{}] ({})", text::one_line(&memory.name, 80), facts.join(", ")), labels);
    if !memory.body.starts_with(memory.description.trim_end_matches('…')) {
        item.extend([" ", &text::one_line(&memory.description, 300)]);
    }
    if memory.body.len() <= room {
        return item + "\n" + &memory.body;
    }
    let head = &memory.body[..memory.body.floor_char_boundary(room)];
    let end = head.rfind("\n\n").or_else(|| head.rfind(['\n', '。'])).or_else(|| head.rfind(". ").map(|at| at + 1));
    format!("{item}\n{}\n(The rest is in {}.)", &head[..end.unwrap_or(head.len())], memory.path.display())
}

/// `labels` are the reasons why the memory may be out of date.
pub fn with_labels(item: &str, labels: &[String]) -> String {
    if labels.is_empty() { item.to_owned() } else { format!("{item} [check first: {}]", labels.join("; ")) }
}
