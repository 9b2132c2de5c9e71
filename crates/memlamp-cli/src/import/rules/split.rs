//! Splits Markdown into rules: each item of a list, and each paragraph that leads into no list.
//!
//! "Use npm" below "Never" is the opposite of "Use npm", and no list of words can tell that in every language. So all
//! that stands above a rule stays with it.

use memlamp_core::memory::Layer;
use memlamp_core::text;

use super::blocks::{BOLD_LEVEL, Block, Kind, blocks};

/// A short top heading with one of these only names the file.
const TITLE_WORDS: &str = "rules guidelines conventions instructions standards style guide notes practices memory \
    regeln richtlinien règles reglas regras regole regels правила ルール 規約 规则 規則 规范 규칙";
/// Unless it has one of these as well, in any of those languages.
const NEGATIONS: &str = "never not no don dont avoid forbidden banned bad anti old obsolete deprecated nie niemals \
    nicht keine verboten verbotene jamais pas interdites nunca não prohibidas proibidas mai non vietate nooit niet \
    verboden не никогда запрещённые 禁止 不 ない 금지";
const MOST_TITLE_WORDS: usize = 4;
/// What stands above a rule is copied into it, so each part is cut to this many bytes.
const LONGEST_CONTEXT: usize = 2_000;

pub struct Rule {
    /// The headings and the lead-in above it, the outermost first.
    pub context: Vec<String>,
    pub text: String,
    pub layer: Layer,
}

pub struct Skipped {
    pub line: usize,
    pub why: &'static str,
}

#[derive(Default)]
pub struct Parts {
    pub rules: Vec<Rule>,
    pub skipped: Vec<Skipped>,
    pub has_list: bool,
}

/// `titles` are headings, in lowercase, that are known to say nothing about the rules.
pub fn split(text: &str, titles: &[String]) -> Parts {
    let blocks = blocks(text);
    let has_one_title = blocks.iter().filter(|block| block.kind == Kind::Heading(1)).count() == 1;
    let mut splitter = Splitter::default();
    for (position, block) in blocks.iter().enumerate() {
        let next = blocks.get(position + 1).map(|next| next.kind);
        match block.kind {
            Kind::Heading(1) if has_one_title && is_only_a_title(&block.words, titles) => {}
            Kind::Heading(level) => splitter.heading(level, block, next),
            Kind::Item => splitter.item(block),
            Kind::Paragraph | Kind::Example => {
                let after = blocks[position + 1..].iter().take(2).find(|later| later.kind != Kind::Example);
                splitter.prose(block, after.is_some_and(|after| after.kind == Kind::Item));
            }
        }
    }
    splitter.parts
}

#[derive(Default)]
struct Splitter {
    parts: Parts,
    headings: Vec<(usize, String)>,
    lead_in: Option<String>,
    /// Whether the list below the lead-in has begun.
    is_in_list: bool,
    /// Whether the last rule is the block just before, so that an example or a reason can be added to it.
    follows_rule: bool,
}

impl Splitter {
    fn heading(&mut self, level: usize, block: &Block, next: Option<Kind>) {
        self.headings.retain(|(above, _)| *above < level);
        (self.lead_in, self.is_in_list, self.follows_rule) = (None, false, false);
        // A heading with nothing below it is all that its author had to say.
        if next.is_none_or(|next| matches!(next, Kind::Heading(other) if other <= level))
            && block.words.starts_with("**")
        {
            return self.add(block.text());
        }
        self.headings.push((level, block.closed_text()));
    }

    fn item(&mut self, block: &Block) {
        (self.parts.has_list, self.is_in_list) = (true, true);
        if block.words.contains(char::is_alphanumeric) {
            self.add(block.text());
        } else {
            self.parts.skipped.push(Skipped { line: block.line, why: "it is empty" });
        }
    }

    fn prose(&mut self, block: &Block, precedes_list: bool) {
        let is_example = block.kind == Kind::Example;
        // An example between two items does not end their list.
        let was_in_list = self.is_in_list;
        if was_in_list && !is_example {
            (self.lead_in, self.is_in_list) = (None, false);
            self.headings.retain(|(level, _)| *level < BOLD_LEVEL);
        }
        let is_announced = !was_in_list && self.parts.rules.last().is_some_and(|last| ends_in_colon(&last.text));
        let is_reason = ["**Why", "**How to apply"].iter().any(|label| block.words.starts_with(label));
        if block.words.lines().all(|line| line.starts_with('@') && !line.trim().contains(' ')) {
            self.parts.skipped.push(Skipped { line: block.line, why: "it includes another file; import that one too" });
        } else if let Some(lead_in) = self.lead_in.as_mut().filter(|_| !was_in_list) {
            lead_in.extend([" ", &block.closed_text()]);
        } else if precedes_list && !is_example {
            // "Never:", then a remark, then the list.
            let announcement = self.parts.rules.pop_if(|_| self.follows_rule && is_announced);
            self.lead_in = Some(announcement.map(|rule| rule.text + " ").unwrap_or_default() + &block.closed_text());
            self.follows_rule = false;
        } else if self.follows_rule
            && (is_example || is_reason || is_announced)
            && let Some(last) = self.parts.rules.last_mut()
        {
            last.text.extend(["\n\n", &block.text()]);
        } else {
            self.add(block.text());
        }
    }

    fn add(&mut self, text: String) {
        let titles = self.headings.iter().map(|(_, title)| bare(title));
        let layer = titles.clone().rev().find_map(Layer::from_loose).unwrap_or(Layer::Guidelines);
        let context =
            titles.filter(|title| Layer::from_loose(title).is_none()).chain(self.lead_in.as_deref().map(bare));
        let context = context.filter(|words| !words.is_empty()).map(shortened).collect();
        self.parts.rules.push(Rule { context, text, layer });
        self.follows_rule = true;
    }
}

fn bare(words: &str) -> &str {
    words.trim_matches(['*', '_', ':', '：', '.', '。', ' '])
}

fn shortened(words: &str) -> String {
    // A cut could take away the tag that opens private text.
    let public = (words.len() > LONGEST_CONTEXT).then(|| memlamp_core::redact::private::strip(words));
    text::one_line(&text::head_and_tail(public.as_deref().unwrap_or(words), LONGEST_CONTEXT), usize::MAX)
}

fn ends_in_colon(words: &str) -> bool {
    words.trim_end_matches(['*', '_', ' ']).ends_with([':', '：'])
}

/// Whether a file's one top heading is known to say nothing about the rules below it.
fn is_only_a_title(heading: &str, titles: &[String]) -> bool {
    let heading = heading.trim().to_lowercase();
    let words: Vec<_> = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let has = |word: &str| {
        words.contains(&word) || (word.starts_with(memlamp_core::words::is_unspaced) && heading.contains(word))
    };
    let is_title = words.len() <= MOST_TITLE_WORDS && TITLE_WORDS.split_whitespace().any(has);
    (is_title || titles.contains(&heading))
        && !NEGATIONS.split_whitespace().any(has)
        && !ends_in_colon(&heading)
        && Layer::from_loose(&heading).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rules(text: &str) -> Vec<String> {
        let whole = |rule: Rule| [rule.context, vec![rule.text]].concat().join(" | ");
        split(text, &["shop".to_owned()]).rules.into_iter().map(whole).collect()
    }

    #[test]
    fn what_stands_above_a_rule_stays_with_it() {
        for (text, expected) in [
            ("# Team rules\n- a", &["a"][..]),
            ("# Shop\n- a", &["a"]),
            ("# Niemals\n- a", &["Niemals | a"]),
            ("# 禁止ルール\n- a", &["禁止ルール | a"]),
            ("# Rules to avoid\n- a", &["Rules to avoid | a"]),
            ("Älä koskaan tee näitä.\n\n- a\n- b", &["Älä koskaan tee näitä | a", "Älä koskaan tee näitä | b"]),
            ("Never.\n\n<!-- a remark -->\n\n- a", &["Never | a"]),
            ("Never:\n\nWe mean it.\n\n- a", &["Never: We mean it | a"]),
            ("Never.\n\n```\nx\n```\n\n- a", &["Never. ``` x ``` | a"]),
            ("Never\n- a\n\n```\nx\n```\n\n- b", &["Never | a\n\n```\nx\n```", "Never | b"]),
            ("Never\n- a\n\nAlways\n- b\n\nAsk first.", &["Never | a", "Always | b", "Ask first."]),
            ("**Never**\n\nDo a.\n\nDo b.\n\n## Git\n- c", &["Never | Do a.", "Never | Do b.", "Git | c"]),
        ] {
            assert_eq!(rules(text), expected, "{text}");
        }
    }

    #[test]
    fn a_paragraph_is_a_rule_together_with_its_example_and_its_reason() {
        let text = "Ask first.\n\n**Why:** cost\n\nNever do this:\n\nPush to main.\n\n> as here\n\n**Be brief.**";
        let expected = ["Ask first.\n\n**Why:** cost", "Never do this:\n\nPush to main.\n\n> as here", "**Be brief.**"];
        assert_eq!(rules(text), expected);
    }

    #[test]
    fn a_private_lead_in_stays_private_and_hides_nothing_else() {
        assert_eq!(rules("<private>\n\nSecret\n\n</private>\n\n- a"), ["<private>Secret</private> | a"]);
    }
}
