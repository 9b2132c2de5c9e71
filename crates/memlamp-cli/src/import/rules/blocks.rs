//! The top-level parts of a Markdown text.

use std::ops::Range;

use memlamp_core::redact::private;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const OPENING: &str = "<private>";
/// A paragraph that is wholly bold serves as a heading below the six real levels.
pub const BOLD_LEVEL: usize = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Heading(usize),
    Item,
    Paragraph,
    /// Code, a table or a quotation, which illustrates what is before it.
    Example,
}

pub struct Block {
    pub kind: Kind,
    pub line: usize,
    /// Its Markdown, less a heading's marks and an item's bullet.
    pub words: String,
    /// Private text may span several blocks. This is the tag that marks this one, if such text is open at its start.
    opening: &'static str,
}

impl Block {
    /// Its words, for the end of a text.
    pub fn text(&self) -> String {
        format!("{}{}", self.opening, self.words)
    }

    /// Its words for the middle of a text, where what is private in them must not run on.
    pub fn closed_text(&self) -> String {
        self.text() + if opening_after(self.opening, &self.words).is_empty() { "" } else { "</private>" }
    }
}

/// Comments, tags that stand alone and horizontal lines are left out.
pub fn blocks(text: &str) -> Vec<Block> {
    let (mut blocks, mut opening, mut line, mut read) = (Vec::new(), "", 1, 0);
    for (kind, range, title) in outline(text) {
        let passed = &text[read..range.start];
        (opening, line, read) = (opening_after(opening, passed), line + passed.matches('\n').count(), range.start);
        let source = text[range].trim();
        let (kind, words) = match kind {
            Kind::Heading(_) => (kind, title),
            Kind::Item => (kind, item_text(source)),
            Kind::Paragraph if is_only_markup(source) => continue,
            Kind::Paragraph if is_bold(source) => (Kind::Heading(BOLD_LEVEL), source.to_owned()),
            Kind::Paragraph | Kind::Example => (kind, source.to_owned()),
        };
        blocks.push(Block { kind, line, words, opening });
    }
    blocks
}

/// The tag that carries private text on past `text`, if any is open there. `opening` is the same for its start.
fn opening_after(opening: &str, text: &str) -> &'static str {
    if private::strip(&format!("{opening}{text}.")).ends_with('.') { "" } else { OPENING }
}

/// Each block's kind and place, and its title if it is a heading.
fn outline(text: &str) -> Vec<(Kind, Range<usize>, String)> {
    let (mut outline, mut depth) = (Vec::new(), 0);
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            // A list only holds its items, so they count as top-level.
            Event::Start(Tag::List(_)) | Event::End(TagEnd::List(_)) => {}
            Event::Start(tag) => {
                let kind = match tag {
                    Tag::Heading { level, .. } => Kind::Heading(level as usize),
                    Tag::Item => Kind::Item,
                    Tag::Paragraph | Tag::HtmlBlock => Kind::Paragraph,
                    _ => Kind::Example,
                };
                outline.extend((depth == 0).then_some((kind, range, String::new())));
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            Event::Text(words) | Event::Code(words) | Event::InlineHtml(words) => {
                if let Some((Kind::Heading(_), _, title)) = outline.last_mut() {
                    title.push_str(&words);
                }
            }
            _ => {}
        }
    }
    outline
}

fn is_only_markup(source: &str) -> bool {
    let is_comment = source.starts_with("<!--") && source.find("-->").is_none_or(|end| end + 3 == source.len());
    let mut outside_tags = source.split('<').map(|part| part.split_once('>').map_or(part, |(_, after)| after));
    is_comment || !outside_tags.any(|words| words.contains(char::is_alphanumeric))
}

fn is_bold(source: &str) -> bool {
    let inner = source.trim_end_matches([':', '：']).strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    inner.is_some_and(|inner| !inner.contains("**"))
}

/// An item's own Markdown, without its bullet, its checkbox and the indent that those bring.
fn item_text(source: &str) -> String {
    let after_bullet = source.split_once(char::is_whitespace).map_or("", |(_, rest)| rest).trim_start();
    let rule = ["[ ] ", "[x] ", "[X] "].iter().find_map(|mark| after_bullet.strip_prefix(mark)).unwrap_or(after_bullet);
    let (first, rest) = rule.split_once('\n').unwrap_or((rule, ""));
    let rest = textwrap::dedent(rest);
    let lines: Vec<_> = std::iter::once(first.trim()).chain(rest.lines().map(str::trim_end)).collect();
    lines.join("\n")
}
