//! The turns in a request. What the user typed, and the answers that they were reading, have room of their own.

use memlamp_core::authorship::{self, Source};
use memlamp_core::log::LogKind;
use memlamp_core::turn::LoggedEvent;
use memlamp_core::{limits, text};

use super::tools::{self, Evidence};
use super::{Request, share};
use crate::{Case, signals};

/// For the words that the user typed. The longest message that the log keeps fits, with half as much again.
const TYPED: usize = limits::MESSAGE * 3 / 2;
/// For the answers that the user went on to reply to.
const ANSWERS_REPLIED_TO: usize = limits::MESSAGE;
const LAST_ANSWER: usize = 6_000;
const PASTES: usize = 3_000;
const NOTIFICATIONS: usize = 2_000;
const REFUSALS: usize = 6_000;

/// The most that one text of each sort may take.
struct Limits {
    typed: usize,
    paste: usize,
    answer: usize,
    notification: usize,
    refusal: usize,
}

impl Request<'_> {
    pub(super) fn turns(&mut self, case: &Case) {
        let all = || case.earlier_turn.iter().chain(case.events());
        let of_kind = |kind| all().filter(move |event| event.kind == kind).map(|event| event.text.words.as_str());
        let parts = signals::user_messages(all()).flat_map(authorship::parts);
        let pastes = parts.filter(|part| part.source == Source::Pasted).map(|part| part.text);
        let last = case.events().last().filter(|event| event.kind == LogKind::Answer);
        let replied_to = of_kind(LogKind::Answer).count() - usize::from(last.is_some());
        let limits = Limits {
            typed: share(TYPED, signals::prompts(all())),
            paste: share(PASTES, pastes),
            answer: share(ANSWERS_REPLIED_TO, of_kind(LogKind::Answer).take(replied_to)),
            notification: share(NOTIFICATIONS, of_kind(LogKind::Notification)),
            refusal: share(REFUSALS, of_kind(LogKind::Refusal)),
        };
        let mut evidence = tools::choose(&all().collect::<Vec<_>>(), self.redactor).into_iter();
        let earlier = Some(("earlier_turn", &case.earlier_turn)).filter(|(_, events)| !events.is_empty());
        for (tag, events) in earlier.into_iter().chain(case.turns.iter().map(|turn| ("turn", &turn.events))) {
            self.text += &format!("<{tag}>\n");
            let mut left_out = 0;
            for (event, evidence) in events.iter().zip(evidence.by_ref()) {
                match evidence {
                    Some(Evidence { tag, text }) => self.element(tag, label(event), &text, usize::MAX),
                    None if tools::is_call(event) => left_out += 1,
                    None if last.is_some_and(|last| std::ptr::eq(last, event)) => {
                        self.element("agent", "", &event.text.words, LAST_ANSWER);
                    }
                    None => self.event(event, &limits),
                }
            }
            if left_out > 0 {
                self.text += &format!("({} not shown)\n", text::count(left_out, "routine call", "routine calls"));
            }
            self.text += &format!("</{tag}>\n");
        }
    }

    fn event(&mut self, event: &LoggedEvent, limits: &Limits) {
        let words = &event.text.words;
        match (event.kind, signals::user_message(event)) {
            (LogKind::Prompt, _) => self.message(label(event), words, limits),
            // The agent asked the user something.
            (_, Some(answer)) => {
                self.element("agent", "", words, limits::TOOL_TEXT);
                self.message("", answer, limits);
            }
            (LogKind::Answer, _) => self.element("agent", "", words, limits.answer),
            (LogKind::Notification, _) => self.element("client", "", words, limits.notification),
            (LogKind::TurnEnd, _) => self.element("client", "", words, limits::TOOL_TEXT),
            (LogKind::Refusal, _) => {
                let call = self.redactor.redact_tool_text(if words.is_empty() { label(event) } else { words });
                self.element("refused", label(event), &call, limits.refusal);
            }
            _ => {}
        }
    }

    fn message(&mut self, dialog: &str, message: &str, limits: &Limits) {
        for part in authorship::parts(message) {
            match part.source {
                Source::Typed => self.element("user", dialog, part.text, limits.typed),
                Source::Pasted => self.element("pasted", "", part.text, limits.paste),
                Source::Chosen => self.element("chosen", "", part.text, limits.paste),
            }
        }
    }
}

fn label(event: &LoggedEvent) -> &str {
    event.label.as_deref().unwrap_or_default()
}
