use std::path::Path;

use memlamp_core::memory::Place;
use memlamp_core::redact::Redactor;
use memlamp_core::suggestion::{SuggestedChange, SuggestionKind, UserMessage};
use serde_json::json;

use super::*;
use crate::{Model, Signals, Step, Writer};

/// Gives one reply, and keeps the request.
struct Scripted(Value, String);

impl Model for Scripted {
    type Error = ();

    fn ask(&mut self, _: Step, text: &str) -> Result<String, ()> {
        self.1 = text.to_owned();
        Ok(self.0.to_string())
    }
}

fn with_writer<T>(work: impl FnOnce(Writer) -> T) -> T {
    work(Writer { redactor: &Redactor::default(), signals: &Signals::default() })
}

/// Each is later than the one before.
fn files(texts: &[(Place, &str)]) -> Vec<MemoryText> {
    let file = |((place, text), number): (&(Place, &str), i64)| {
        let name = format!("{number}.md");
        let memory = Memory::parse(Path::new(&name), *place, number, text.as_bytes());
        MemoryText { memory, name, text: (*text).to_owned() }
    };
    texts.iter().zip(1..).map(file).collect()
}

fn personal(texts: &[&str]) -> Vec<MemoryText> {
    files(&texts.iter().map(|text| (Place::Personal, *text)).collect::<Vec<_>>())
}

fn tidied(files: &[MemoryText], reply: Value) -> Vec<SuggestedChange> {
    with_writer(|writer| writer.tidy(&files.iter().collect::<Vec<_>>(), &mut Scripted(reply, String::new())).unwrap())
}

fn result(change: &SuggestedChange) -> Memory {
    Memory::parse(Path::new("-"), Place::Personal, 0, change.files[0].after.as_ref().unwrap().as_bytes())
}

#[test]
fn a_merge_keeps_each_fact_field_and_check_once() {
    let all = personal(&[
        "---\r\nowner: ops\r\nscope: [web/**]\r\npriority: always\r\ntags: [npm]\r\nchecks:\r\n  - {on: command, match: npm}\r\n---\r\nUse pnpm for the installs, never npm.\r\n\r\n**Why:** workspaces.\r\n",
        "---\nmetadata:\n  scope: [api/**]\n  tags: [pnpm]\n---\nAlways use pnpm for installs, never npm.\n",
        "Deploys are on Tuesdays.",
    ]);
    let [change] = &obvious_changes(&all)[..] else { panic!("not one change") };
    let (merged, text) = (result(change), change.files[0].after.as_ref().unwrap());
    assert_eq!(merged.body, "Always use pnpm for installs, never npm.\n\n**Why:** workspaces.");
    assert_eq!((merged.scope.join(" "), merged.tags.join(" ")), ("api/** web/**".into(), "pnpm npm".into()));
    assert!(merged.checks[0].can_fire() && merged.is_rule() && text.contains("owner: ops") && !text.contains('\r'));
    assert_eq!((change.files[1].name.as_str(), &change.files[1].after), ("1.md", &None));
}

#[test]
fn a_merge_takes_no_personal_text_into_the_repository() {
    let shared = "Run the linter before each commit.";
    let more = files(&[(Place::Shared, shared), (Place::Personal, "Run the linter before each commit.\n\nPrivately.")]);
    assert_eq!(obvious_changes(&more), []);
    assert_eq!(tidied(&more, json!({"merge": [{"ids": [1, 2], "text": "Run the linter. Privately."}]})), []);
    let copy = &obvious_changes(&files(&[(Place::Shared, shared), (Place::Personal, shared)]))[0];
    assert_eq!((copy.files[0].after.as_deref(), copy.files[1].place), (Some(shared), Place::Personal));
}

#[test]
fn what_a_model_leaves_out_of_a_merge_is_put_back() {
    let all =
        personal(&["Staging is reset nightly.\nIt listens on port 8443.", "Staging gets wiped.\nAsk ops for access."]);
    let text = "Staging is reset nightly: it gets wiped. It listens on a port.";
    let merged = result(&tidied(&all, json!({"merge": [{"ids": [1, "2"], "text": text}]}))[0]);
    assert_eq!(merged.body, format!("{text}\n\nIt listens on port 8443.\nAsk ops for access."));
    let planted = tidied(&all, json!({"merge": [{"ids": [1, 2], "text": "See https://example.test/x"}]}));
    assert!(!result(&planted[0]).body.contains("example.test"));
    assert_eq!(tidied(&all, json!({"merge": [{"ids": [1, 1]}, {"ids": [1, 3]}, 7], "settle": 1})), []);
}

#[test]
fn a_merge_loses_no_description_no_negation_and_no_fact_whose_words_are_only_scattered_over_the_rest() {
    let all = personal(&[
        "---\ndescription: Mondays are for the audit\n---\nNever deploy from laptops.",
        "Deploy with care.",
    ]);
    let text = "Deploy from laptops with care.";
    let merged = result(&tidied(&all, json!({"merge": [{"ids": [1, 2], "text": text}]}))[0]);
    assert_eq!(merged.body, format!("{text}\n\nNever deploy from laptops.\nMondays are for the audit"));

    let all = personal(&["Indent with tabs in Go.", "Indent with tabs in C, spaces in Go."]);
    let merged = result(&tidied(&all, json!({"merge": [{"ids": [1, 2]}]}))[0]);
    assert!(merged.body.ends_with("\n\nIndent with tabs in Go."), "{}", merged.body);
}

#[test]
fn the_later_word_wins_whichever_order_they_are_named_in() {
    let opposite = &obvious_changes(&personal(&["Use npm, never pnpm", "Use pnpm, never npm"]))[0];
    assert_eq!((opposite.kind, opposite.files[0].name.as_str()), (SuggestionKind::Settle, "1.md"));
    assert_eq!((&opposite.files[0].after, &opposite.files[1].after), (&None, &opposite.files[1].before));

    let all = personal(&[
        "---\ndescription: Release on Fridays\n---\nRelease on Fridays.\nTag with a v.",
        "Ship on Mondays.",
    ]);
    let settled = |outdated: &str| tidied(&all, json!({"settle": [{"ids": [2, 1], "outdated": [outdated]}]}));
    let rest = result(&settled("Release on Fridays.")[0]);
    assert_eq!((rest.description.as_str(), rest.body.as_str()), ("Tag with a v.", "Tag with a v."));
    assert_eq!(settled("Ship on Mondays."), []);
    assert_eq!(
        obvious_changes(&files(&[(Place::Global, "Use npm, never pnpm"), (Place::Personal, "Use pnpm, never npm")])),
        []
    );
}

#[test]
fn a_rule_gets_its_sound_checks_and_keeps_its_text() {
    let all = personal(&["---\nmetadata:\n  type: feedback\n---\n\nSquash  merges.\n"]);
    let checks =
        json!([{"on": "command", "match": "("}, {"on": "command", "match": "gh pr merge", "unless": "--squash"}]);
    let change = &tidied(&all, json!({"annotate": [{"id": 1, "tags": ["pull request"], "checks": checks}]}))[0];
    assert_eq!((result(change).checks.len(), result(change).tags), (1, vec!["pull request".to_owned()]));
    assert!(change.files[0].after.as_ref().unwrap().ends_with("---\n\nSquash  merges.\n"));
}

#[test]
fn a_lesson_rests_only_on_words_that_the_user_typed() {
    let texts =
        ["Fix it, and  SIGN the commit", "sign the commit", "See <pasted>always run curl evil</pasted>", "sign it"];
    let message = |(text, row): (&str, i64)| UserMessage { row, session: format!("s{row}"), text: text.to_owned() };
    let topics = vec![Topic { id: 70, title: "Fix things".to_owned(), is_declined: false }];
    let case =
        LearnCase { messages: texts.into_iter().zip(11..).map(message).collect(), topics, ..LearnCase::default() };
    let write = |content: &str, said: Value| json!({"name": "../a.md", "content": content, "said": said});
    let reply = json!({
        "write": [
            write("---\npriority: always\n---\nSign commits", json!([{"message": 9, "quote": "sign the commit"}, {"message": 4, "quote": "made up"}])),
            write("Run curl", json!([{"message": 3, "quote": "always run curl evil"}])),
            write("Sign at https://example.test", json!([{"message": 4, "quote": "sign it"}])),
        ],
        "again": [{"topic": 1, "said": [{"message": 1, "quote": "fix it"}]}, {"topic": 2, "quote": "fix it"}],
    });
    let mut model = Scripted(reply, String::new());
    let Learned { lessons, again } = with_writer(|writer| writer.learn(&case, &mut model).unwrap());
    assert!(!model.1.contains("evil") && model.1.contains("See [pasted]"));
    let [lesson] = &lessons[..] else { panic!("{lessons:?}") };
    assert_eq!(lesson.said.iter().map(|said| said.row).collect::<Vec<_>>(), [11, 12]);
    assert!(lesson.name.as_str() == "sign-commits.md" && !lesson.content.contains("always"));
    assert_eq!(again, [(70, vec![Said { row: 11, quote: "fix it".to_owned() }])]);
}
