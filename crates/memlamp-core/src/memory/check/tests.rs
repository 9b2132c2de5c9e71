use proptest::prelude::*;

use super::*;

fn file(value: &str) -> String {
    format!("---\nname: rule\nmetadata:\n  checks:{value}\n  type: feedback\n---\nThe rule.\n")
}

fn read(value: &str) -> Vec<Check> {
    Document::parse(&file(value)).checks()
}

fn one(text: &str) -> Check {
    Check::parse(text).unwrap().remove(0)
}

#[test]
fn every_way_of_typing_a_check_reads_the_same() {
    let text = r"{on: edit, match: 'a\.b\b', path: ['**/*.{ts,tsx}', 'gen/**']}";
    let expected = [one(text)];
    assert_eq!((expected[0].text.as_str(), expected[0].pattern.as_deref()), (text, Some(r"a\.b\b")));
    for value in [
        format!("\n    - {text}"),
        format!(" # why\n  - {text}  # and why\n\n  # the end"),
        format!(" {text}"),
        format!(" [\n    {text}, # why\n  ]"),
        r#" [{"on":"edit","match":"a\\.b\b","path":["**/*.{ts,tsx}","gen/**"]}]"#.into(),
        "\n    - on: edit\n      match: a\\.b\\b\n      path:\n      - '**/*.{ts,tsx}'\n      - gen/".into(),
        "\n    -\n      On: EDIT\n      Match: |\n        a\\.b\\b\n      Path: '**/*.{ts,tsx}, ./gen/'".into(),
        "\n    on: edit\n    match: \"a\\.b\\b\"\n    path:\n      - **/*.{ts,tsx}\n      - gen\\**".into(),
        "\n\t\t- on: edit\n\t\t\tmatch: a\\.b\\b # why\n\t\t\tpath: **/*.{ts,tsx}, gen/**\n\t\t\tenabled: yes".into(),
        r" {on:edit, match: “a\.b\b”, path: [**/*.{ts,tsx}, gen/**]}".into(),
    ] {
        assert_eq!(read(&value), expected, "{value}");
        assert_eq!(Document::parse(&file(&value).replace('\n', "\r\n")).checks(), expected, "{value}");
    }
    let inline = Document::parse(&format!("---\nmetadata: {{type: feedback, checks: [{text}]}}\n---\n"));
    assert_eq!((inline.checks(), inline.text("type").as_deref()), (expected.to_vec(), Some("feedback")));
    for nothing in ["", " []", " ~", " # none yet"] {
        assert_eq!(read(nothing), []);
    }
}

#[test]
fn an_argument_needs_no_braces_and_is_refused_with_its_cause() {
    let check = one("on: tool, match: create_issue, unless: project: Atlas, unless-asked: don't");
    assert_eq!(check.text, "{on: tool, match: 'create_issue', unless: 'project: Atlas', unless_asked: 'don''t'}");
    assert_eq!(one(r#"{"on": "finish", "match": "\ud83d\ude00"}"#).pattern.as_deref(), Some("😀"));
    assert_eq!(Check::parse("- {on: edit, path: a}\r\n- {on: edit, path: /b/}").unwrap()[1].path, ["/b/**"]);
    assert!(Check::parse(" ").unwrap_err().to_string().contains("is empty"));
    let refusal = Check::parse("on: command").unwrap_err().to_string();
    assert_eq!(refusal, "the check on: command cannot be used: `on: command` needs `match`");
}

#[test]
fn a_problem_names_its_cause_and_costs_no_other_check() {
    for (text, cause) in [
        ("{on: command, match: a, unles: b}", "`unles` is not a key"),
        ("{on: start, match: a}", "`on` must be command, tool, edit or finish"),
        ("{match: a}", "`on` is missing"),
        ("{on: tool, unless: a}", "needs `match`"),
        ("{on: finish, unless_ran: make}", "needs `path` or `match`"),
        ("{on: edit, path: a, unless_ran: b}", "`unless_ran` is not allowed"),
        ("{on: edit, path: a, unless_edited: b}", "`unless_edited` is not allowed"),
        ("{on: command, match: 'git (push'}", "`match` is not a valid pattern: unclosed group"),
        ("{on: command, match: 'a(?!b)'}", "look-around"),
        ("{on: command, match: a, unless: ''}", "`unless` is empty"),
        ("{on: command, match: }", "`match` is empty"),
        ("{on: command, match: [a, b]}", "must be one text"),
        ("{on: command, match: a, match: b}", "`match` is given twice"),
        ("{on: command, match: '(a{100}){100}'}", "repeats too much"),
        (r"{on: command, match: '\w{100}'}", "repeats too much"),
        (&format!("{{on: command, match: {}}}", "a".repeat(501)), "over the limit of 500 bytes"),
        (&format!("{{on: command, match: '(?i){}'}}", r"\pL".repeat(13)), "over the limit of 12 classes"),
        ("{on: edit, path: []}", "`path` is empty"),
        ("{on: edit, path: ../a}", "leads out of the project"),
        ("{on: edit, path: a, enabled: maybe}", "must be true or false"),
        ("{on: command, match: 'open}", "not a map"),
        ("never push", "not a map"),
    ] {
        let checks = read(&format!("\n    - {text}\n    - {{on: command, match: b}}"));
        assert!(checks[0].problem.as_ref().is_some_and(|problem| problem.contains(cause)), "{text}: {checks:?}");
        assert_eq!((checks[0].can_fire(), checks[0].text.as_str(), checks[1].can_fire()), (false, text, true));
    }
}

#[test]
fn only_the_first_four_fire() {
    let list = |count: usize| (0..count).map(|n| format!("\n    - {{on: edit, path: a{n}}}")).collect::<String>();
    let checks = read(&list(5));
    assert_eq!(checks.iter().map(Check::can_fire).collect::<Vec<_>>(), [true, true, true, true, false]);
    assert!(checks[4].description.contains("4 checks at most"));
    assert!(Document::default().set_checks(&checks).is_err());
    for huge in [list(100), list(10_000), format!(" {}", "[".repeat(60_000)), format!(" {}", "{a: ".repeat(10_000))] {
        assert_eq!(read(&huge).iter().map(Check::can_fire).collect::<Vec<_>>(), [false]);
    }
}

#[test]
fn writing_keeps_the_other_checks_as_they_were_typed() {
    let typed =
        "\n    # Ours\n    - on: command  # why\n      match: npm\n    - {on: nothing}\n    - {on: edit, path: a}";
    let mut document = Document::parse(&file(typed));
    let mut checks = document.checks();
    let id = checks[2].id.clone();
    checks[2].set_enabled(false);
    document.set_checks(&checks).unwrap();
    assert_eq!(document.render(), file(&typed.replace("path: a", "path: 'a', enabled: false")));
    let switched = Document::parse(&document.render()).checks().remove(2);
    assert_eq!((switched.can_fire(), switched.id), (false, id));

    assert!(Document::default().set_checks(&checks).is_err());
    document.set_checks(&[]).unwrap();
    assert_eq!(document.render(), file("").replace("  checks:\n", ""));
}

#[test]
fn an_id_is_the_same_in_every_version() {
    assert_eq!(one("match: git push\non: command").id, text::digest("{on: command, match: 'git push'}"));
}

#[test]
fn a_check_is_described_in_a_sentence() {
    for (text, sentence) in [
        (
            "{on: command, match: gh pr create, unless: --draft}",
            "Stops a command that starts with `gh pr create`, unless the command has `--draft`.",
        ),
        (
            "{on: tool, match: deploy, unless_edited: [a, b], unless_asked: ship}",
            "Stops a tool call that starts with `deploy`, unless `a` or `b` was edited in the session, or your last \
             prompt has `ship`.",
        ),
        ("{on: edit, path: '*.go', match: TODO}", "Stops an edit to `*.go` that adds a line with `TODO`."),
        (
            "{on: finish, path: '**', unless_ran: make}",
            "Holds the end of a turn if a file of the project was edited in that turn, unless `make` ran since the last \
             such edit.",
        ),
    ] {
        assert_eq!(one(text).description, sentence);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_written_check_reads_back(literal in r#"[a語][ a語'"\\#:,{}\[\]*&\n\t-]{0,20}a"#, glob in "[a語*][a語 ,'#-]{0,8}a") {
        let pattern = regex::escape(&literal);
        let checks = Check::parse(&serde_json::json!({"on": "edit", "match": pattern, "path": [&glob]}).to_string()).unwrap();
        prop_assert_eq!((&checks[0].pattern, &checks[0].path), (&Some(pattern), &vec![glob]));
        let mut document = Document::parse("The rule.\n");
        document.set_checks(&checks).unwrap();
        prop_assert_eq!(Document::parse(&document.render()).checks(), checks);
    }

    #[test]
    fn any_text_gives_checks_that_read_again_or_have_a_problem(
        value in r#"(on: edit|path: |match: |\n    |\n    - |[a語 '"\\#:,{}\[\]*-]){0,20}"#,
    ) {
        for check in read(&format!(" {value}")) {
            prop_assert!(check.problem.is_some() || one(&check.text) == check);
        }
    }
}
