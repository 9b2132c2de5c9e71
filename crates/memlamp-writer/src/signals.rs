//! What can be told from a turn without a model.

use std::sync::LazyLock;

use memlamp_core::log::{Author, LogKind};
use memlamp_core::turn::{LoggedEvent, Turn};
use memlamp_core::{authorship, text};
use regex::Regex;

fn pattern(source: &str) -> Regex {
    // ASCII word boundaries keep the fast engine in use on any text.
    Regex::new(&format!("(?ix){}", source.replace(r"\b", r"(?-u:\b)"))).expect("the built-in patterns are valid")
}

const REQUEST: &str = r"\b(?: remember | memori[sz]e | (?:don['’]?t|do\ not|never)\ forget | forget\ (?:that|about|the|what|my)
            | (?:keep|bear)\ (?:this\ |that\ |it\ )?in\ mind | (?:make|take)\ (?:a\ )?note | note\ (?:this|that|for)
            | from\ now\ on | going\ forward | (?:in|for)\ (?:the\ )?future | for\ next\ time
            | (?:save|add|put|store|commit|write|keep|remove|delete)\ [^.\n]{0,60}(?:to|in|into|as|from)\ (?:a\ |your\ )?memory
            | recuerda | lembre | ricorda | merke?\ dir | souviens-toi | retiens | onthoud )\b
        | 记住 | 記住 | 记下 | 别忘 | 不要忘 | 覚えて | 忘れないで | 기억해 | запомни";

/// The word is there, and nobody is asking for anything to be kept.
const RECOLLECTION: &str = r"\b(?: (?:i|do\ you|did\ you|can['’]?t|cannot|don['’]?t)\ remember | remember[\ -]me )\b";

const CORRECTION: &str = r"^(?:no|nope|wrong|wait)\ ?[,.!:—-] | ^no\ (?:use|don|do|not|we|i)\b | ,\ not\ [a-z]
        | \b(?: actually | instead | never | always | rather\ than | i\ (?:prefer|told\ you|said) | stop\ [a-z]+ing
            | (?:don['’]?t|do\ not)\ (?:use|add|do|run|put|write|change|touch|make|ever|mock|commit)
            | that(?:['’]s|\ is)\ (?:wrong|incorrect|not) | you\ should(?:n['’]t|\ not|\ have) )\b
        | 不对 | 不要 | 而不是 | 違う | ではなく";

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(['\n', '。']).flat_map(|line| line.split_inclusive(". ")).map(str::trim)
}

/// A prompt, or the answers to the agent's questions.
pub(crate) fn user_message(event: &LoggedEvent) -> Option<&str> {
    let mut texts = std::iter::once(&event.text).chain(&event.output);
    texts.find(|text| text.author == Author::User).map(|text| text.words.as_str())
}

pub(crate) fn user_messages<'a>(events: impl Iterator<Item = &'a LoggedEvent>) -> impl Iterator<Item = &'a str> {
    events.filter_map(user_message)
}

/// What the user typed, without what they pasted or picked.
pub fn prompts<'a>(events: impl Iterator<Item = &'a LoggedEvent>) -> impl Iterator<Item = &'a str> {
    user_messages(events).flat_map(authorship::typed)
}

/// The patterns, each compiled at its first use.
pub struct Signals {
    request: LazyLock<Regex>,
    recollection: LazyLock<Regex>,
    correction: LazyLock<Regex>,
}

impl Default for Signals {
    fn default() -> Self {
        Self {
            request: LazyLock::new(|| pattern(REQUEST)),
            recollection: LazyLock::new(|| pattern(RECOLLECTION)),
            correction: LazyLock::new(|| pattern(CORRECTION)),
        }
    }
}

impl Signals {
    /// The sentences of a prompt that ask for something to be remembered or forgotten.
    pub fn requests<'a>(&self, prompt: &'a str) -> impl Iterator<Item = &'a str> {
        sentences(prompt).filter(|sentence| self.request.is_match(&self.recollection.replace_all(sentence, "")))
    }

    /// The sentences of a prompt that may correct the agent.
    pub fn corrections<'a>(&self, prompt: &'a str) -> impl Iterator<Item = &'a str> {
        sentences(prompt).filter(|sentence| self.correction.is_match(sentence))
    }

    pub fn asks_for_memory(&self, prompt: &str) -> bool {
        authorship::typed(prompt).any(|typed| self.requests(typed).chain(self.corrections(typed)).next().is_some())
    }

    /// Whether the events go on to a draft whatever the judge says.
    pub fn must_be_drafted<'a>(&self, mut events: impl Iterator<Item = &'a LoggedEvent> + Clone) -> bool {
        prompts(events.clone()).any(|prompt| self.requests(prompt).next().is_some())
            || events.any(|event| event.kind == LogKind::Proposal)
    }

    /// Whether the turns are only bare slash commands and acknowledgements, with no work done.
    pub fn is_trivial(&self, turns: &[Turn]) -> bool {
        let is_empty = |turn: &Turn| {
            let worked = turn.events.iter().any(|event| matches!(event.kind, LogKind::Tool | LogKind::ToolFailure));
            let reported = turn.events.iter().any(|event| event.kind == LogKind::Notification);
            let mut messages = user_messages(turn.events.iter());
            !worked
                && !reported
                && !turn.continues
                && messages.all(|said| is_acknowledgement(said) || is_bare_command(said))
        };
        turns.iter().all(is_empty) && !self.must_be_drafted(turns.iter().flat_map(|turn| &turn.events))
    }
}

/// A slash command that is given no words.
fn is_bare_command(prompt: &str) -> bool {
    let mut words = prompt.split_whitespace();
    let name = words.next().and_then(|word| word.strip_prefix('/'));
    name.is_some_and(|name| name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c)))
        && !words.any(|word| word.contains(char::is_alphabetic))
}

fn is_acknowledgement(prompt: &str) -> bool {
    const WORDS: &str = "ok okay k kk yes yep yeah y no nope sure thanks thank thx ty you a lot very much great good nice cool \
        perfect awesome fine lgtm looks sounds got it done continue go on ahead proceed please hi hello hey bye cheers all \
        right alright that s works 好 好的 谢谢 继续 はい ありがとう спасибо danke merci gracias";
    let lowercase = text::one_line(prompt, 80).to_lowercase();
    let mut words = lowercase.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    prompt.len() < 60 && words.all(|word| WORDS.split_whitespace().any(|known| known == word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_to_remember_are_told_from_recollections() {
        let signals = Signals::default();
        for prompt in [
            "Fix it. Remember that we deploy on Tuesdays",
            "from now on, tabs",
            "请记住：用 pnpm",
            "save this to memory",
        ] {
            assert_eq!(signals.requests(prompt).count(), 1, "{prompt}");
        }
        for prompt in ["do you remember the bug?", "add a remember me checkbox", "fix the memory leak"] {
            assert_eq!(signals.requests(prompt).count(), 0, "{prompt}");
        }
    }

    #[test]
    fn corrections_are_noticed() {
        let signals = Signals::default();
        for prompt in
            ["no, use pnpm instead", "Actually it's port 81", "use tabs, not spaces", "don't mock the database"]
        {
            assert_eq!(signals.corrections(prompt).count(), 1, "{prompt}");
        }
        assert_eq!(signals.corrections("note the new route and add a test").count(), 0);
    }

    #[test]
    fn a_path_is_not_a_command_and_an_instruction_is_not_an_acknowledgement() {
        assert!(is_bare_command("/review 12") && !is_bare_command("/etc/hosts is wrong"));
        assert!(!is_bare_command("/fix we deploy from the release branch"));
        assert!(is_acknowledgement("OK, thanks! 👍") && !is_acknowledgement("no, use pnpm"));
    }
}
