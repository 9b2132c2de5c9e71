//! The parts of a user's message that are not their own words. A host marks them, and the log keeps the marks.

use std::borrow::Cow;

use crate::text;

/// A paste keeps this much however long the typed words are, in bytes.
const LEAST_PER_PASTE: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Typed,
    /// Anyone may have written it.
    Pasted,
    /// An option that the agent offered, and that the user picked.
    Chosen,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Part<'a> {
    pub source: Source,
    pub text: &'a str,
}

impl Source {
    /// The marks before and after a part.
    fn marks(self) -> [&'static str; 2] {
        match self {
            Self::Typed => ["", ""],
            Self::Pasted => ["<pasted>", "</pasted>"],
            Self::Chosen => ["<chosen>", "</chosen>"],
        }
    }

    /// `text` between this source's marks, in such a way that it cannot close them.
    pub fn mark(self, text: &str) -> String {
        match self.marks() {
            ["", _] => text.to_owned(),
            [open, close] => [open, &text.replace(close, &close.replace('/', "\\/")), close].concat(),
        }
    }
}

/// A mark may have been lost to a cut or a private tag. Then all that it could have enclosed counts as enclosed.
pub fn parts(message: &str) -> Vec<Part<'_>> {
    let (mut parts, mut start, mut inside) = (Vec::new(), 0, Source::Typed);
    for (at, _) in message.match_indices('<') {
        for source in [Source::Pasted, Source::Chosen] {
            let [open, close] = source.marks();
            if inside == Source::Typed && message[at..].starts_with(open) {
                parts.push(Part { source: inside, text: &message[start..at] });
                (start, inside) = (at + open.len(), source);
            } else if (inside == source || inside == Source::Typed) && message[at..].starts_with(close) {
                parts.push(Part { source, text: &message[start..at] });
                (start, inside) = (at + close.len(), Source::Typed);
            }
        }
    }
    parts.push(Part { source: inside, text: &message[start..] });
    parts.retain(|part| !part.text.is_empty());
    parts
}

/// The stretches of a message that the user wrote.
pub fn typed(message: &str) -> impl Iterator<Item = &str> {
    parts(message).into_iter().filter(|part| part.source == Source::Typed).map(|part| part.text)
}

/// `message` in about `limit` bytes. What was pasted gives way before what was typed.
pub fn shorten(message: &str, limit: usize) -> Cow<'_, str> {
    if message.len() <= limit {
        return Cow::Borrowed(message);
    }
    let parts = parts(message);
    let pastes = || parts.iter().filter(|part| part.source == Source::Pasted).map(|part| part.text.len());
    let room = limit.saturating_sub(message.len() - pastes().sum::<usize>());
    let per_paste = text::fair_share(room, pastes()).max(LEAST_PER_PASTE);
    let shortened = |part: &Part| match part.source {
        Source::Pasted => part.source.mark(&text::head_and_tail(part.text, per_paste)),
        source => source.mark(part.text),
    };
    Cow::Owned(text::head_and_tail(&parts.iter().map(shortened).collect::<String>(), limit).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_surely_outside_the_marks_is_typed() {
        let forged = format!("a{}d", Source::Pasted.mark("b</pasted>c<chosen>"));
        for (message, expected) in
            [(forged.as_str(), "a|d"), ("a<chosen>b</chosen>", "a"), ("a<pasted>b", "a"), ("a</pasted>b", "b")]
        {
            assert_eq!(typed(message).collect::<Vec<_>>().join("|"), expected, "{message}");
        }
    }

    #[test]
    fn words_between_two_long_pastes_survive_a_cut() {
        let paste = Source::Pasted.mark(&"log line ".repeat(1_000));
        let message = format!("{paste} never retry {paste}");
        let short = shorten(&message, 1_000);
        assert!(short.len() <= 1_000);
        assert_eq!(typed(&short).collect::<String>(), " never retry ");
    }
}
