//! The request that asks whether a plan says what was said. Planted text comes through tools, so it shows none of theirs.

use memlamp_core::log::LogKind;
use memlamp_core::memory::Place;
use memlamp_core::{authorship, limits, text};

use super::sources::plain;
use crate::request::{Request, share};
use crate::{Case, Edit, Plan, Writer, signals};

/// How many of the user's messages before the run's turns are shown, for what the later ones refer to.
const EARLIER_MESSAGES: usize = 3;
const EARLIER_MESSAGE: usize = 1_000;
const ANSWERS: usize = 8_000;

pub(crate) fn request(writer: Writer, case: &Case, plan: &Plan) -> String {
    let mut request = Request::new("", writer, case);
    let quotes: Vec<String> = plan.edits.iter().filter_map(|edit| edit.quote.as_deref()).map(plain).collect();
    let is_quoted = |said: &str| {
        let said = plain(said);
        quotes.iter().any(|quote| quote != " " && said.contains(quote))
    };

    let typed = |message| authorship::typed(message).collect::<Vec<_>>().join("\n[…]\n");
    let own: Vec<String> = signals::user_messages(case.events()).map(typed).collect();
    let mut earlier: Vec<String> = signals::user_messages(case.session_events.iter()).map(typed).collect();
    earlier.retain(|message| !own.contains(message));
    let first_recent = earlier.len().saturating_sub(EARLIER_MESSAGES);
    let last_quoted = earlier.iter().rposition(|message| is_quoted(message));
    for (position, message) in earlier.iter().enumerate() {
        if last_quoted == Some(position) {
            request.element("user", "", message, limits::MESSAGE);
        } else if position >= first_recent {
            request.element("user", "", message, EARLIER_MESSAGE);
        }
    }
    let each = share(limits::MESSAGE, own.iter().map(String::as_str));
    for message in &own {
        request.element("user", "", message, each);
    }

    if plan.edits.iter().any(|edit| !edit.needs_user) {
        let is_agent_s = |kind| matches!(kind, LogKind::Answer | LogKind::Proposal);
        let recent = case.earlier_turn.iter().chain(case.events()).filter(|event| is_agent_s(event.kind));
        let mut answers: Vec<&str> = recent.map(|event| event.text.words.as_str()).collect();
        let quoted = case.session_events.iter().rfind(|event| is_agent_s(event.kind) && is_quoted(&event.text.words));
        answers.extend(quoted.map(|event| event.text.words.as_str()).filter(|words| !answers.contains(words)));
        let each = share(ANSWERS, answers.iter().copied());
        for answer in answers {
            request.element("agent", "", answer, if is_quoted(answer) { limits::MESSAGE } else { each });
        }
    }
    for edit in &plan.edits {
        change(&mut request, case, edit);
    }
    request.text + "Reply with the JSON object that says whether the changes are supported."
}

fn change(request: &mut Request, case: &Case, edit: &Edit) {
    let earlier = edit.target.existing().map(|file| &file.path);
    let action = match (&edit.content, earlier) {
        (None, _) => "delete",
        (_, None) => "add",
        _ => "rewrite",
    };
    let kind = if edit.needs_user { "rule" } else { "fact" };
    let reach = if edit.target.place() == Some(Place::Global) { "every project" } else { "this project" };
    request.text += &format!("<change action={action:?} kind={kind:?} reach={reach:?}>\n");
    if let Some(file) = earlier.and_then(|path| case.file(path)) {
        request.element("before", "", &text::decode(&file.bytes), usize::MAX);
    } else if let Some(memory) = earlier.and_then(|path| case.memory(path)) {
        request.element("before", "", &format!("{}\n{}", memory.description, memory.body), 2_000);
    }
    request.element("after", "", edit.content.as_deref().unwrap_or_default(), usize::MAX);
    request.text += "</change>\n";
}
