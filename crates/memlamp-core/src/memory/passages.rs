//! A long memory is ranked and given by its passages.

use std::ops::Range;

/// A few sentences. A text of no more than this is one passage.
pub const PASSAGE_BYTES: usize = 420;

/// Where a passage may end, the best first. Each mark has the number of its bytes that stay with the passage.
const BREAKS: [&[(&str, usize)]; 5] = [
    &[("\n#", 1)],
    &[("\n\n", 1)],
    &[("\n- ", 1), ("\n* ", 1), ("\n|", 1), (". ", 2), (".\n", 2), ("。", "。".len())],
    &[("\n", 1)],
    &[(" ", 1)],
];

/// The passages of `text`, end to end.
pub fn passages(text: &str) -> Vec<Range<usize>> {
    let (mut passages, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let end = start + first_passage_length(&text[start..]);
        passages.push(start..end);
        start = end;
    }
    passages
}

fn first_passage_length(text: &str) -> usize {
    if text.len() <= PASSAGE_BYTES {
        return text.len();
    }
    let most = &text[..text.floor_char_boundary(PASSAGE_BYTES)];
    let last_end = |(mark, kept): &(&str, usize)| {
        let mut starts = memchr::memrchr_iter(mark.as_bytes()[0], most.as_bytes());
        Some(starts.find(|start| most[*start..].starts_with(mark))? + kept)
    };
    let last = |marks: &&[(&str, usize)]| marks.iter().filter_map(last_end).max();
    BREAKS.iter().filter_map(last).find(|length| *length >= PASSAGE_BYTES / 2).unwrap_or(most.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn passages_are_short_and_hold_the_whole_text(text in "[a 。語.\n#-]{0,2000}") {
            let parts: Vec<_> = passages(&text).into_iter().map(|range| &text[range]).collect();
            prop_assert!(parts.iter().all(|part| (1..=PASSAGE_BYTES).contains(&part.len())));
            prop_assert_eq!(parts.concat(), text);
        }
    }
}
