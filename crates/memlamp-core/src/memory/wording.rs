//! How a memory reads to an agent, whether a hook or a tool brings it.

use std::ops::Range;

use super::{Memory, Place, passages};
use crate::text;

/// Stands for passages that were left out.
const GAP: &str = "\n[…]\n";

/// Of a body that has more than `room` characters, the agent gets the opening, the passages that `best` gives in order
/// of merit, and the file's path. With none given, it gets the first ones.
pub fn for_agent(memory: &Memory, labels: &[String], room: usize, best: impl FnOnce() -> Vec<Range<usize>>) -> String {
    let mut facts = vec![memory.layer.to_string()];
    // Whoever can commit to the repository wrote a shared memory, so it does not pass for the user's own word.
    facts.extend((memory.place == Place::Shared).then(|| "shared in the repository".to_owned()));
    facts.extend((!memory.scope.is_empty()).then(|| format!("for {}", text::one_line(&memory.scope.join(" "), 200))));
    let mut item = with_labels(&format!("[{}] ({})", text::one_line(&memory.name, 80), facts.join(", ")), labels);
    if !memory.body.starts_with(memory.description.trim_end_matches('…')) {
        item.extend([" ", &text::one_line(&memory.description, 300)]);
    }
    if memory.body.chars().nth(room).is_none() {
        return item + "\n" + &memory.body;
    }
    format!("{item}\n{}\n(The rest is in {}.)", excerpt(&memory.body, room, best()), memory.path.display())
}

fn excerpt(body: &str, mut room: usize, best: Vec<Range<usize>>) -> String {
    let mut in_order = passages(&body[..body.floor_char_boundary(4 * room + 1)]).into_iter();
    let mut chosen = Vec::new();
    for passage in in_order.next().into_iter().chain(best).chain(in_order) {
        if !chosen.contains(&passage) {
            let Some(left) = room.checked_sub(body[passage.clone()].chars().count()) else { break };
            room = left;
            chosen.push(passage);
        }
    }
    chosen.sort_by_key(|passage| passage.start);
    let stretches = chosen.chunk_by(|one, next| one.end == next.start);
    stretches.map(|run| body[run[0].start..run[run.len() - 1].end].trim()).collect::<Vec<_>>().join(GAP)
}

/// `labels` are the reasons why the memory may be out of date.
pub fn with_labels(item: &str, labels: &[String]) -> String {
    if labels.is_empty() { item.to_owned() } else { format!("{item} [check first: {}]", labels.join("; ")) }
}
