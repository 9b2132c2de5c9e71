//! A Markdown file of rules. Each item of a list becomes a memory, together with what is nested in it.

use std::ops::Range;

use anyhow::{Result, ensure};
use memlamp_core::memory::{Layer, Place};
use memlamp_core::redact::private;
use memlamp_core::text;
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::delivery::Delivery;
use super::note::{Note, plain};

/// A top-level part of the file.
enum Block {
    Heading(HeadingLevel, String),
    Item,
    Paragraph,
    Other,
}

pub fn import(delivery: &mut Delivery, name: &str, text: &str, place: Place) -> Result<()> {
    let text = &plain(text);
    let blocks = blocks(text);
    let has_items = blocks.iter().any(|(block, _)| matches!(block, Block::Item));
    ensure!(has_items, "{name} has no Markdown list; begin each rule's line with \"- \"");
    let has_title =
        blocks.iter().filter(|(block, _)| matches!(block, Block::Heading(HeadingLevel::H1, _))).count() == 1;

    let (mut headings, mut lead_in, mut files) = (Vec::<(HeadingLevel, &str)>::new(), None, Vec::new());
    // Private text may span several items, and each must still be marked once it is a file of its own.
    let (mut next_opening, mut read) = ("", 0);
    for (position, (block, range)) in blocks.iter().enumerate() {
        let source = text[range.clone()].trim();
        let opening = opening_after(next_opening, &text[read.min(range.start)..range.start]);
        (next_opening, read) = (opening_after(opening, source), range.end);
        let precedes_list = matches!(blocks.get(position + 1), Some((Block::Item, _)));
        let line = || format!("line {}", text::line_at(text, range.start));
        lead_in = lead_in.filter(|_| matches!(block, Block::Item));
        match block {
            Block::Heading(HeadingLevel::H1, title) if has_title && is_only_a_title(title) => {}
            Block::Heading(level, title) => {
                headings.retain(|(above, _)| above < level);
                headings.push((*level, title));
            }
            Block::Paragraph if precedes_list && leads_in(source) => {
                lead_in = Some(source);
            }
            Block::Item => {
                let rule = format!("{opening}{}", item_text(source));
                let has_words = rule.contains(char::is_alphanumeric);
                match note(&headings, lead_in, &rule).into_file(place, &delivery.redactor).filter(|_| has_words) {
                    Some(file) => files.push(file),
                    None => delivery.skip(line(), "it is empty"),
                }
            }
            Block::Paragraph | Block::Other => {
                let start = text::one_line(&delivery.redactor.redact(source), 50);
                delivery.skip(line(), format!("\"{start}\" is not an item of a list"));
            }
        }
    }
    delivery.memories(&delivery.here.workspace.clone(), name, files)
}

/// The tag that carries private text on past `text`, if any is open there. `opening` is the same for its start.
fn opening_after(opening: &str, text: &str) -> &'static str {
    if private::strip(&format!("{opening}{text}.")).ends_with('.') { "" } else { "<private>" }
}

/// Whether a file's one top heading says nothing about the rules below it.
fn is_only_a_title(heading: &str) -> bool {
    !leads_in(heading) && Layer::from_loose(heading).is_none()
}

/// Whether the list below these words could mean something else without them.
fn leads_in(words: &str) -> bool {
    const NEGATIONS: [&str; 9] = ["never", "not", "no", "don", "dont", "donts", "avoid", "forbidden", "banned"];
    /// A longer paragraph is an introduction, whatever words it has.
    const LONGEST: usize = 60;
    let lowercase = words.to_lowercase();
    (words.len() <= LONGEST && lowercase.split(|c: char| !c.is_alphanumeric()).any(|word| NEGATIONS.contains(&word)))
        || words.trim_end_matches(['*', '_', ' ']).ends_with([':', '：'])
        || (words.starts_with("**") && words.ends_with("**"))
}

/// What stands above a rule stays with it: "use npm" under "Never" is the opposite of "use npm".
fn note(headings: &[(HeadingLevel, &str)], lead_in: Option<&str>, rule: &str) -> Note {
    let titles = headings.iter().map(|(_, title)| *title);
    let layer = titles.clone().rev().find_map(Layer::from_loose).unwrap_or(Layer::Guidelines);
    let context = titles.filter(|title| Layer::from_loose(title).is_none()).chain(lead_in);
    let context = context.map(|words| text::one_line(words.trim_matches(['*', '_', ':', '：', '.', ' ']), usize::MAX));
    Note::new(context.filter(|words| !words.is_empty()).map(|words| words + ": ").collect::<String>() + rule, layer)
}

fn blocks(text: &str) -> Vec<(Block, Range<usize>)> {
    let (mut blocks, mut depth) = (Vec::new(), 0);
    for (event, range) in Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter() {
        match event {
            // A list only holds its items, so they count as top-level.
            Event::Start(Tag::List(_)) | Event::End(TagEnd::List(_)) => {}
            Event::Start(tag) => {
                let block = match tag {
                    Tag::Heading { level, .. } => Block::Heading(level, String::new()),
                    Tag::Item => Block::Item,
                    Tag::Paragraph => Block::Paragraph,
                    _ => Block::Other,
                };
                blocks.extend((depth == 0).then_some((block, range)));
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            Event::Text(words) | Event::Code(words) => {
                if let Some((Block::Heading(_, title), _)) = blocks.last_mut() {
                    title.push_str(&words);
                }
            }
            _ => {}
        }
    }
    blocks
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
