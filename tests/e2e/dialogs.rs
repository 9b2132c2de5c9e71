//! All that the user says reaches the judge, wherever it was typed, and nothing else passes for theirs.

use std::io::Write;

use memlamp_tests::{Caller, Reply, Sandbox, Session, assert_has, assert_lacks, wait_until};
use serde_json::{Value, json};

/// Writes the lines that the client would, for a session's first turn.
struct Transcript<'a> {
    sandbox: &'a Sandbox,
    session: &'a Session<'a>,
}

impl<'a> Transcript<'a> {
    fn begin(sandbox: &'a Sandbox, session: &'a Session<'a>, prompt: &str) -> Self {
        let transcript = Self { sandbox, session };
        session.prompt(prompt);
        transcript.add("user", json!(prompt));
        transcript
    }

    fn add(&self, kind: &str, content: Value) {
        let (id, now) = (&self.session.id, jiff::Timestamp::now().to_string());
        let line = json!({"type": kind, "uuid": now, "timestamp": now, "promptId": format!("{id}-prompt-1"),
            "cwd": self.sandbox.repo, "message": {"content": content}});
        let path = self.sandbox.config_dir.join(format!("{id}.jsonl"));
        writeln!(std::fs::File::options().create(true).append(true).open(path).unwrap(), "{line}").unwrap();
    }

    fn call(&self, command: &str) {
        self.add("assistant", json!([{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": command}}]));
    }

    fn refuse(&self, command: &str, reason: &str) {
        self.call(command);
        let text = format!("The user doesn't want to proceed with this tool use. To go on, the user said:\n{reason}");
        self.add("user", json!([{"type": "tool_result", "tool_use_id": "t", "is_error": true, "content": text}]));
    }

    fn approve(&self, command: &str, note: &str) {
        self.call(command);
        self.add("user", json!([{"type": "tool_result", "tool_use_id": "t"}, {"type": "text", "text": note}]));
    }

    fn answer(&self) {
        self.add("assistant", json!("Done."));
        self.session.stop("Done.");
    }
}

fn judged(sandbox: &Sandbox) -> Vec<String> {
    sandbox.settle();
    sandbox.api.from(Caller::Judge).iter().map(|request| request.text()).collect()
}

#[test]
fn a_refusal_s_reason_and_an_approval_s_note_are_the_user_s_words_and_are_cleaned_like_them() {
    let sandbox = Sandbox::new();
    sandbox.api.judge([Reply::update("pnpm")]);
    sandbox.api.drafter([Reply::write("use-pnpm", "feedback", "Use pnpm", "we use pnpm here")]);
    let session = sandbox.session("s");
    let transcript = Transcript::begin(&sandbox, &session, "ok");
    transcript.refuse("npm install left-pad", "we use pnpm here <private>tapirone</private>");
    // More than is read at first.
    transcript.add("assistant", json!([{"type": "thinking", "thinking": "hm ".repeat(200_000)}]));
    transcript.approve("pnpm add left-pad", "commit the lock file; DB_PASSWORD=tapirtwo4h7k2m9q");
    transcript.answer();

    let text = &judged(&sandbox)[0];
    assert_has!(text, "npm install left-pad\n</refused>\n<user name=\"refusal\">\nwe use pnpm here\n");
    assert_has!(text, "<user name=\"approval\">\ncommit the lock file");
    assert!(sandbox.memory("use-pnpm.md").is_some());
    sandbox.assert_nowhere(&["tapir"]);
    sandbox.run(&["purge", "--session", "s", "--yes"]);
    session.turn("go on with the cart", "Done.");
    sandbox.settle();
    sandbox.api.forget_requests();
    sandbox.assert_nowhere(&["lock file", "left-pad"]);
}

#[test]
fn after_esc_the_next_turn_is_judged_with_what_was_stopped() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    let transcript = Transcript::begin(&sandbox, &session, "publish the branch");
    transcript.add("assistant", json!("I will overwrite the remote."));
    transcript.refuse("git push --force", "");
    transcript.add("user", json!("[Request interrupted by user for tool use]"));
    session.prompt("never do that");
    sandbox.settle();
    session.stop("Understood.");
    let text = judged(&sandbox).pop().unwrap();
    let (earlier, own) = text.split_once("</earlier_turn>").unwrap();
    assert!(earlier.contains("git push --force") && earlier.contains("overwrite the remote"), "{text}");
    assert_has!(own, "never do that");
}

#[test]
fn words_typed_during_a_pause_or_before_a_purge_are_never_read() {
    let sandbox = Sandbox::new();
    for (id, is_answered) in [("answered", true), ("left", false)] {
        let session = sandbox.session(id);
        let transcript = Transcript::begin(&sandbox, &session, "remember that we deploy on Fridays");
        sandbox.run(&["pause"]);
        transcript.refuse("echo tapirone", "tapirtwo");
        sandbox.run(&["resume"]);
        if is_answered {
            transcript.answer();
        }
        session.turn("now the cart", "Done.");
    }
    sandbox.settle();
    sandbox.assert_nowhere(&["tapir"]);

    let session = sandbox.session("purged");
    let transcript = Transcript::begin(&sandbox, &session, "work on the cart");
    // The purge is to leave the prompt.
    std::thread::sleep(std::time::Duration::from_millis(1_100));
    transcript.refuse("make", "tapirthree");
    sandbox.run(&["purge", "--last", "1s", "--yes"]);
    transcript.answer();
    assert_has!(judged(&sandbox).pop().unwrap(), "work on the cart");
    sandbox.assert_nowhere(&["tapir"]);
}

#[test]
fn dialogs_are_logged_where_no_run_is_made_and_without_the_call_if_observations_are_paused() {
    let sandbox = Sandbox::new();
    sandbox.set("writer", "agent");
    sandbox.run(&["pause", "--observations-only"]);
    let session = sandbox.session("s");
    let transcript = Transcript::begin(&sandbox, &session, "pad the labels");
    transcript.refuse("npm install tapir", "no new dependencies");
    transcript.answer();
    wait_until("the reason to be logged", || sandbox.log().contains("no new dependencies"));
    sandbox.assert_nowhere(&["tapir"]);
}

#[test]
fn the_judge_gets_the_user_s_words_whole_and_errors_with_their_cure_and_no_file_s_text() {
    let sandbox = Sandbox::new();
    let (session, filler) = (sandbox.session("s"), "More on the matter. ".repeat(400));
    session.turn("thanks", &format!("{filler}Shall I squash? {filler}"));
    sandbox.settle();
    let paste = format!("<pasted_content id=\"1\">{}</pasted_content id=\"1\">", "log line\n".repeat(9_000));
    session.prompt(&format!("/fix {paste}{filler}Keep commits apart. {filler}{paste}"));
    session.after("Read", json!({"file_path": sandbox.repo.join("src/auth.ts")}), json!("the head of a file"));
    (0..40).for_each(|number| drop(session.bash(&format!("ls part{number}"), &filler)));
    let noise = "compiling a crate\n".repeat(50);
    session.failed_bash("make", &format!("{noise}error: the schema is stale\n{noise}"));
    session.bash("make schema", "written");
    (0..40).for_each(|number| drop(session.bash(&format!("ls other{number}"), "a b")));
    session
        .hook("PostToolUseFailure", json!({"tool_name": "Edit", "tool_input": {"file_path": "a.ts"}, "error": "no"}));
    session.stop("Done.");

    let text = judged(&sandbox).pop().unwrap();
    for part in ["Shall I squash?", "Keep commits apart.", "<pasted>", "the schema is stale", "make schema"] {
        assert_has!(text, part);
    }
    assert_lacks!(text, "the head of a file");
    assert_eq!(sandbox.column(&["log", "--kind", "tool_failure"], "files_changed"), ["[]", "[]"]);
}

#[test]
fn an_answer_that_comes_after_its_turn_was_ended_is_judged() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    session.prompt("find out why the build fails");
    session.start("resume");
    sandbox.settle();
    session.stop("The lock file is stale.");
    session.stop("The lock file is stale.");
    let texts = judged(&sandbox);
    assert!(texts.len() == 2 && texts[1].contains("why the build fails") && texts[1].contains("is stale"), "{texts:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn the_reason_typed_in_the_real_client_s_dialog_becomes_a_rule() {
    let (sandbox, reason) = (Sandbox::new(), "never add a dependency");
    sandbox.api.script("go", [Reply::tool("Bash", json!({"command": "npm install left-pad"})), Reply::text("OK.")]);
    sandbox.api.judge([Reply::update("none")]).drafter([Reply::write("none", "feedback", "Add none", reason)]);
    let terminal = memlamp_tests::terminal::Terminal::start(&sandbox);
    terminal.submit("pad the labels @@go");
    terminal.shows("Do you want to proceed");
    terminal.press(&["Up"]);
    wait_until("No to be chosen", || terminal.screen().lines().any(|line| line.contains('❯') && line.contains(". No")));
    terminal.press(&["Tab"]);
    terminal.shows("No, ");
    terminal.fill_in_dialog(reason);
    sandbox.wait_for_run("updated");
    assert_has!(sandbox.api.from(Caller::Judge)[0].text(), "npm install left-pad");
}
