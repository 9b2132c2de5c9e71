//! When a check fires.

use memlamp_checks::{Action, History};

use super::*;

fn after(calls: &[CallDetail]) -> History {
    let mut history = History::default();
    for call in calls {
        history.record(call);
    }
    history
}

fn fires_after(check: &str, history: &History, call: &CallDetail) -> bool {
    !set(&[check]).firing(Action::Call(call), history).is_empty()
}

fn fires(check: &str, call: &CallDetail) -> bool {
    fires_after(check, &History::default(), call)
}

#[test]
fn a_command_is_matched_at_its_start_and_excused_by_its_own_text() {
    let check = r"{on: command, match: 'cargo publish\b', unless: '--dry-run'}";
    for (line, expected) in [
        ("cd core && timeout 60 cargo publish", true),
        ("cargo test --dry-run; cargo publish", true),
        ("cargo publish --token é", true),
        ("cargo publish -p core --dry-run", false),
        ("echo cargo publish", false),
        ("cargo publisher", false),
        ("Cargo publish", false),
    ] {
        assert_eq!(fires(check, &shell(line)), expected, "{line}");
    }
    assert!(fires("{on: command, match: 'psql.*DROP'}", &shell("psql <<SQL\nBEGIN;\nDROP TABLE a;\nSQL")));
    assert!(!fires("{on: command, match: 'yarn|npm'}", &shell("pnpm install")));
}

#[test]
fn a_tool_is_matched_by_either_name_and_by_the_leaves_of_its_input() {
    let mut call = CallDetail::new("mcp__chat__post");
    for (key, value) in [("body", "say \"hi\""), ("room", "7"), ("to", "all")] {
        call.add_leaf(key, value);
    }
    assert_eq!(call.text, "mcp__chat__post\nbody: say \"hi\"\nroom: 7\nto: all");
    for (keys, expected) in [
        ("match: post", true),
        ("match: mcp__chat", true),
        ("match: chat", false),
        ("match: 'post.*to: all'", true),
        ("match: post, unless: 'room: 7'", false),
        ("match: post, unless: __chat__", false),
    ] {
        assert_eq!(fires(&format!("{{on: tool, {keys}}}"), &call), expected, "{keys}");
    }
}

#[test]
fn an_edit_is_matched_by_each_line_that_it_adds() {
    let check = r"{on: edit, path: '**/*.py', match: '^\s*print\(', unless: noqa}";
    for (call, expected) in [
        (replace("a/b.py", "", "x = 1\r\n  print(x)"), true),
        (replace("b.py", "", "print(x) # noqa\nprint(y)"), true),
        (replace("b.py", "", "print(x) # noqa"), false),
        (replace("b.py", "print(x)", "if x:\n    print(x)"), false),
        (replace("b.txt", "", "print(x)"), false),
        (shell("echo 'print(x)' > b.py"), false),
    ] {
        assert_eq!(fires(check, &call), expected, "{call:?}");
    }
    assert!(fires("{on: edit, path: gen}", &shell("cd gen && touch a")));
    assert!(!fires("{on: edit, match: new}", &edit("/tmp/scratch")));
}

#[test]
fn globs_start_at_the_top_of_the_project() {
    for (glob, path, expected) in [
        ("*.lock", "a.lock", true),
        ("*.lock", "web/a.lock", false),
        ("gen/", "src/../gen/語.rs", true),
        ("app/[id]/*", "app/[id]/page.tsx", true),
        ("**/*.{c,h}", "src/a.h", true),
        ("**", "../other/a", false),
        ("/etc/**", "/etc/hosts", true),
        ("/etc/**", "etc/hosts", false),
    ] {
        assert_eq!(fires(&format!("{{on: edit, path: '{glob}'}}"), &edit(path)), expected, "{glob} {path}");
    }
}

#[test]
fn a_command_must_have_run_since_the_last_edit() {
    let check = "{on: command, match: git push, unless_ran: just test}";
    for (past, line, expected) in [
        (vec![], "git push", true),
        (vec![shell("just test")], "git push", false),
        (vec![shell("just test"), edit("a")], "git push", true),
        (vec![shell("just test"), edit("a"), shell("just test")], "git push", false),
        (vec![shell("just test"), edit("/tmp/a")], "git push", false),
        (vec![shell("just test > log")], "git push > log", false),
        (vec![edit("a")], "just test > log && git push", false),
        (vec![edit("a")], "git push && just test", true),
        (vec![], "just test; touch a; git push", true),
    ] {
        assert_eq!(fires_after(check, &after(&past), &shell(line)), expected, "{past:?} {line}");
    }
}

#[test]
fn edits_count_in_the_session_but_for_a_finish_in_the_turn() {
    let checks = set(&[
        "{on: command, match: git commit, path: 'src/**', unless_edited: NEWS}",
        "{on: finish, path: 'src/**', unless: untested}",
    ]);
    let count = |action: Action, history: &History| checks.firing(action, history).len();
    let (commit, finish) = (shell("git commit"), Action::Finish { answer: "Done." });
    assert_eq!(count(Action::Call(&commit), &after(&[edit("README")])), 0);

    let mut history = after(&[edit("src/a")]);
    assert_eq!((count(finish, &history), count(Action::Finish { answer: "It is untested." }, &history)), (1, 0));
    history.prompt("commit");
    assert_eq!((count(Action::Call(&commit), &history), count(finish, &history)), (1, 0));
    assert_eq!(count(Action::Call(&shell("date >> NEWS; git commit")), &history), 0);
}

#[test]
fn only_the_last_prompt_excuses() {
    let check = "{on: command, match: git push, unless_asked: 'push|ship'}";
    let mut history = History::default();
    history.prompt("Good. SHIP it");
    assert!(!fires_after(check, &history, &shell("git push")));
    history.prompt("why this? <pasted>error: git push failed</pasted>");
    assert!(fires_after(check, &history, &shell("git push")));
    history.prompt("now the docs");
    assert!(fires_after(check, &history, &shell("git push")));
}

#[test]
fn a_check_that_is_off_or_has_a_problem_is_left_out() {
    let file = "---\nchecks:\n- {on: edit, path: a, enabled: no}\n- {on: edit, pth: a}\n- {on: edit, path: a}\n\
        - {on: edit, path: 'a'}\n---\n";
    let checks = memlamp_core::memory::Document::parse(file).checks();
    assert_eq!((checks.len(), CheckSet::new(checks.iter().map(|check| ("rule", check))).len()), (4, 1));
}
