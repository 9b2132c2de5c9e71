//! The tables in `forms/` have one case on a line. `⏎` is a line break, `⇥` a tab and `␛` the escape character. Values
//! are put in here, so that the tables hold nothing that a secret scanner would stop.

use std::sync::LazyLock;

use memlamp_shell::{Dialect, Line};
use proptest::prelude::*;
use proptest::strategy::ValueTree;

use super::*;

static REDACTOR: LazyLock<Redactor> = LazyLock::new(Redactor::default);

/// Each sign, and the two halves of its value.
const VALUES: [(&str, [&str; 2]); 8] = [
    ("@L", ["marl", "infish"]),
    ("@W", ["walrus", "4417731"]),
    ("@P", ["Birch", "wood4417!"]),
    ("@H", ["5f1c9e07b3a2d648", "e90b7c15a4f3d286"]),
    ("@G", ["9fceb02d0ae598e95dc9", "70b74767f19372d61af8"]),
    ("@U", ["4ab3ce14-e22b-484a", "-85e8-b10a95182f99"]),
    ("@R", ["Zq8vT3mK9xW2pL7r", "Hd4nB6cYs1GfJ0tw"]),
    ("@B", ["c3Rv/cmUgdGhpcyB+", "2YWx1ZSBzYW/ZlbHk="]),
];

fn cases(table: &str) -> Vec<String> {
    let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
    let spelled = lines.map(|line| line.replace('⏎', "\n").replace('⇥', "\t").replace('␛', "\x1b"));
    spelled.map(|case| VALUES.iter().fold(case, |case, (sign, halves)| case.replace(sign, &halves.concat()))).collect()
}

fn has_a_value(text: &str) -> bool {
    VALUES.iter().flat_map(|(_, halves)| halves).any(|half| text.contains(half))
}

fn exposure_of(command: &str) -> Exposure {
    Exposure::of_command(&Line::parse(command, Dialect::Bash))
}

/// What the log keeps of a command and its output, in the same form.
fn kept_of_call(case: &str) -> String {
    let (command, output) = case.split_once('⇒').unwrap();
    let (exposure, output) = (exposure_of(command), output.strip_prefix(' ').unwrap_or(output));
    let input = exposure.input_stand_in.as_deref().unwrap_or(command);
    let output = if exposure.hides_output { NOT_KEPT } else { output };
    format!("{}⇒ {}", REDACTOR.redact_tool_text(input), REDACTOR.redact_tool_text(output))
}

#[track_caller]
fn assert_each(table: &str, keep: fn(&str) -> String, is_right: fn(&str, &str) -> bool) {
    let cases = cases(table);
    let results = cases.iter().map(|case| (case, keep(case)));
    let wrong: Vec<_> =
        results.filter(|(case, kept)| !is_right(case, kept)).map(|(_, kept)| format!("{kept:?}")).collect();
    assert!(wrong.is_empty(), "{} of {}:\n{}", wrong.len(), cases.len(), wrong.join("\n"));
}

#[test]
fn no_secret_in_a_tool_call_is_kept() {
    assert_each(include_str!("forms/tool_secrets.txt"), kept_of_call, |case, kept| {
        has_a_value(case) && !has_a_value(kept)
    });
}

#[test]
fn ordinary_tool_calls_are_kept_whole() {
    assert_each(include_str!("forms/tool_ordinary.txt"), kept_of_call, |case, kept| case == kept);
}

#[test]
fn no_secret_in_a_message_is_kept() {
    let is_right = |case: &str, kept: &str| REDACTOR.finds_secret(case) && !has_a_value(kept);
    assert_each(include_str!("forms/message_secrets.txt"), |case| REDACTOR.redact(case).into_owned(), is_right);
}

#[test]
fn ordinary_messages_are_kept_whole() {
    let is_right = |case: &str, kept: &str| case == kept && !REDACTOR.finds_secret(case);
    assert_each(include_str!("forms/message_ordinary.txt"), |case| REDACTOR.redact(case).into_owned(), is_right);
}

#[test]
fn only_the_value_goes_and_a_second_pass_changes_nothing() {
    for case in cases(
        "postgres://app:«s3cr@t»@db.internal/shop
        redis://:«hunter2»@cache:6379
        export DB_PASSWORD=«@L» && run
        DB_PASS=«a(b)c!d9»
        password: «@L»⏎host: db
        {\"apiKey\": \"«abcd1234efgh»\", \"n\": 1}
        {\\\"password\\\":\\\"«open sesame»\\\"}
        let password: &str = \"«correct horse»\";
        aws_secret_access_key = «@B»
        mysql --password=«@L» shop
        login --token «9f8e7d6c5b4a39281706»
        https://x.test/a?access_token=«abcdefgh123»&b=1
        Server=db;Password=«Tr0ub4dor»;Port=1
        the staging password is «Tr0ub4dor&3» for now
        STRIPE_KEY=«Zq8vT3mK9xW2pL7r» next
        here is my api key «a_Zq8vT3mK9xW2pL7r-x», thanks
        diff --git a/c b/c⏎+A=b
        curl -u admin:«hunter2» x.test
        app/.env:«3:COLOUR=blue»⏎src/a.ts:1:x",
    ) {
        let parts: Vec<_> = case.trim_start().split(['«', '»']).collect();
        let expected = parts.iter().step_by(2).copied().collect::<Vec<_>>().join(REDACTED);
        for redact in [Redactor::redact, Redactor::redact_tool_text] {
            assert_eq!(redact(&REDACTOR, &parts.concat()), expected);
            assert!(matches!(redact(&REDACTOR, &expected), Cow::Borrowed(_)), "{expected}");
        }
    }
}

#[test]
fn a_command_is_kept_unless_it_may_hold_what_it_writes() {
    for (command, kept) in [
        ("ssh prod 'cat .env' | sort 2>&1", "ssh prod 'cat .env' | sort 2>&1"),
        ("kubectl get secret db -o yaml", "kubectl get secret db -o yaml"),
        ("echo A=b >> app/.env", "app/.env [contents not kept]"),
        ("vault kv put kv/db url=b", "vault kv put [contents not kept]"),
    ] {
        assert_eq!(exposure_of(command).input_stand_in.as_deref().unwrap_or(command), kept);
    }
}

#[test]
fn a_tool_is_judged_by_its_name_and_its_files() {
    assert!(!Exposure::of_tool("Read", ["src/token.rs"]).any());
    assert_eq!(Exposure::of_tool("Write", ["a/.env"]).input_stand_in.unwrap(), "a/.env [contents not kept]");
    assert_eq!(Exposure::of_tool("mcp__cloud__get_secret", []), Exposure { input_stand_in: None, hides_output: true });
    assert_eq!(Exposure::of_tool("mcp__cloud__put_secret", []).input_stand_in.unwrap(), NOT_KEPT);
}

#[test]
fn users_add_patterns() {
    assert_eq!(Redactor::new(&[r"ACME-\d+".to_owned()]).redact("see ACME-42."), "see [redacted].");
    let long = format!("see acme_{}.", "k".repeat(40));
    assert_eq!(Redactor::new(&[r"acme_\w{32,256}".to_owned()]).redact(&long), "see [redacted].");
}

#[test]
fn a_private_part_counts_as_a_secret_and_colour_does_not() {
    assert!(REDACTOR.finds_secret("a <private>b</private>"));
    assert!(matches!(REDACTOR.redact_tool_text("\x1b[32mok\x1b[0m"), Cow::Borrowed(_)));
}

#[test]
fn nearly_all_random_tokens_go_without_a_label() {
    const LETTERS: &str = "abcdefghijklmnopqrstuvwxyz";
    let base62 = format!("{LETTERS}{}0123456789", LETTERS.to_uppercase());
    let base32 = format!("{}234567", LETTERS.to_uppercase());
    let mut runner = proptest::test_runner::TestRunner::new(crate::seeded());
    for (alphabet, length, most_kept) in [
        (base62.clone(), 20, 30),
        (base62.clone(), 32, 10),
        (format!("{base62}+/"), 40, 10),
        (format!("{base62}_-"), 43, 10),
        (format!("{LETTERS}0123456789"), 32, 30),
        (base32, 32, 100),
    ] {
        let tokens = prop::collection::vec(prop::sample::select(Vec::from_iter(alphabet.chars())), length);
        let tokens = (0..1_000).map(|_| String::from_iter(tokens.new_tree(&mut runner).unwrap().current()));
        let kept: Vec<_> = tokens.filter(|token| REDACTOR.redact_tool_text(token) != REDACTED).collect();
        assert!(kept.len() <= most_kept, "{} of {alphabet}: {:?}", kept.len(), kept);
    }
}

/// Pieces of the tables' cases, which make text that reaches far more branches than random characters do.
fn shuffled_text() -> impl Strategy<Value = String> {
    let mut pieces = vec!["語".to_owned(), "“".to_owned(), "\r\n".to_owned(), "<private>".to_owned()];
    for case in cases(include_str!("forms/tool_secrets.txt")) {
        pieces.extend(case.split_inclusive([' ', '=', ':', '"', '\n', '<', '$']).map(str::to_owned));
    }
    prop::collection::vec(prop_oneof![4 => prop::sample::select(pieces), 1 => "\\PC"], 0..60)
        .prop_map(|all| all.concat())
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn a_key_is_hidden_in_any_surroundings(before in shuffled_text(), key in "[A-Za-z0-9]{36}", after in shuffled_text()) {
        let text = format!("{before} ghp_{key} {after}");
        prop_assert!(!REDACTOR.redact(&text).contains(&key));
        prop_assert!(!REDACTOR.redact_tool_text(&text).contains(&key));
    }

    #[test]
    fn a_secret_file_is_seen_in_any_command(before in shuffled_text(), after in shuffled_text(), quote in "[\"' ]") {
        let command = format!("{before} cat {quote}app/.env{quote} {after}");
        prop_assert!(exposure_of(&command).hides_output);
    }

    #[test]
    fn colour_hides_no_secret(at in 0usize..23, colour in "[0-9;]{0,8}") {
        let line = "DB_PASSWORD=marlinfishes";
        let text = format!("{}\x1b[{colour}m{}", &line[..at], &line[at..]);
        prop_assert_eq!(REDACTOR.redact_tool_text(&text), "DB_PASSWORD=[redacted]");
    }
}
