//! Lines, and the text of their commands.

use memlamp_shell::{DEEPEST_NESTING, Dialect, Line, MOST_TOKENS};
use proptest::prelude::*;

fn texts(line: &str, dialect: Dialect) -> Vec<String> {
    let line = Line::parse(line, dialect);
    line.commands().iter().map(|command| command.text()).filter(|text| !text.is_empty()).collect()
}

#[track_caller]
fn assert_texts(dialect: Dialect, cases: &[(&str, &[&str])]) {
    for (line, expected) in cases {
        assert_eq!(texts(line, dialect), *expected, "{line}");
    }
}

#[test]
fn a_line_is_split_at_operators_outside_quotes() {
    assert_texts(
        Dialect::Bash,
        &[
            ("", &[]),
            ("a;b && c || d | e & f\ng |& h", &["a", "b", "c", "d", "e", "f", "g", "h"]),
            ("(cd web&&make)", &["cd web", "make"]),
            (r#"echo "a \" ; b" 'c | d' e\;f"#, &[r#"echo a " ; b c | d e;f"#]),
            (r"printf $'it\'s\n'; b", &["printf it's\n", "b"]),
            ("ls # a; b\necho fix#1 ${#a}", &["ls", "echo fix#1 ${#a}"]),
            ("make \\\n  all \\\r\n  te\\\nst\r\nls", &["make all test", "ls"]),
            ("if ! a; then b; elif c; else { d; }; fi", &["a", "b", "c", "d", "}", "fi"]),
            ("echo $((1 << 2)); ((a > (b)))\nls", &["echo $((1 << 2))", "((a > (b)))", "ls"]),
            ("((a; b) | c)", &["a", "b", "c"]),
        ],
    );
}

#[test]
fn redirections_and_bodies_follow_the_words() {
    assert_texts(
        Dialect::Bash,
        &[
            ("tsc 2>&1 >&2 <&- | head", &["tsc", "head"]),
            (">out make 2>>err all <in", &["make all > out >> err < in"]),
            (
                "a &>x; b >&y; c >|z; d <<<'e f'; sleep 2&>w",
                &["a &> x", "b &> y", "c > z", "d <<< e f", "sleep 2 &> w"],
            ),
            ("cat <<'END' | tee a\nit's; b\nEND\nls", &["cat << it's; b", "tee a", "ls"]),
            ("a <<-X <<\"Y\"\n\tone\n\tX\ntwo\r\nY\r\nb", &["a << \tone << two", "b"]),
            ("a \"$(cat <<X\n1) \"b\nX)\" c; d", &["cat << 1) \"b", "a $(cat <<X\n1) \"b\nX) c", "d"]),
        ],
    );
}

#[test]
fn wrappers_are_dropped_with_their_options() {
    for wrapper in [
        "A=1 B='2 3'",
        "env -i",
        "env -u X --unset Y -C dir Z=1",
        "/usr/bin/env --",
        "timeout 10",
        "timeout -s KILL -k 1 0.5m",
        "timeout $LIMIT",
        "sudo -u ci",
        "sudo -Eu ci -gstaff --user=ci",
        "xargs -0 -I {} -n1 -P 4",
        "nohup nice -n 5 time -p command exec -a name",
        "nice -10",
        "while !",
    ] {
        assert_eq!(texts(&format!("{wrapper} ~/bin/tool.exe run -u x"), Dialect::Bash), ["tool run -u x"], "{wrapper}");
    }
    assert_texts(
        Dialect::Bash,
        &[
            ("command -v npm", &["command -v npm"]),
            ("sudo 7z x a", &["7z x a"]),
            ("env | sort", &["env", "sort"]),
            ("git -C 'my dir' -c a=b --no-pager log -C", &["git log -C"]),
        ],
    );
}

#[test]
fn scripts_within_a_line_are_entered() {
    assert_texts(
        Dialect::Bash,
        &[
            ("echo \"at $(a $(b))\" '$(c)'", &["b", "a $(b)", "echo at $(a $(b)) $(c)"]),
            ("X=$(a) b `c \\`d\\`` e", &["a", "d", "c `d`", "b `c \\`d\\`` e"]),
            ("diff <(a) <(b)", &["a", "b", "diff <(a) <(b)"]),
            ("sudo bash -euo pipefail -lc 'a && sh -c \"b\"' > log", &["> log", "a", "b"]),
            ("eval 'a;' b", &["a", "b"]),
            ("pwsh -NoProfile -Command 'a; .\\b.exe'", &["a", "b"]),
            ("bash run.sh -c a", &["bash run.sh -c a"]),
            ("ssh box 'a; b'", &["ssh box a; b"]),
        ],
    );
}

#[test]
fn powershell_has_its_own_quotes_and_blocks() {
    assert_texts(
        Dialect::PowerShell,
        &[
            (r#"& "C:\Program Files\Git\git.EXE" add src\a.rs *> $null"#, &[r"git add src\a.rs > $null"]),
            ("echo 'it''s; a' \"b`\"; c\" `\n d", &["echo it's; a b\"; c d"]),
            ("git commit -m @'\nit's; a\n'@; b", &["git commit -m it's; a", "b"]),
            ("if ($ok) {npm ci} else { b ${c} } <# d; e #>", &["$ok", "npm ci", "b ${c}"]),
            ("$env:CI='1'; $a = 'npm'; $out = npm test", &["npm test"]),
            ("echo \"$(a)\"; iex 'b'", &["a", "echo $(a)", "b"]),
        ],
    );
}

#[test]
fn a_line_that_is_not_valid_is_read_as_far_as_it_goes() {
    assert_texts(
        Dialect::Bash,
        &[
            ("a; echo 'open", &["a", "echo open"]),
            (") a ;; && b >", &["a", "b"]),
            ("a $(b `c", &["c", "b `c", "a $(b `c"]),
            ("a <<X\nno end", &["a << no end"]),
            ("a \\", &["a "]),
        ],
    );
}

#[test]
fn deep_nesting_takes_bounded_stack_and_linear_memory() {
    for opening in ["$(", "\"$(", "(", "((", "<(", "eval ", "sh -c \"$(", "`", "sudo ", "a <<X ", "$(eval "] {
        let source = format!("first; {}last", opening.repeat(100_000));
        let read = move || {
            let line = Line::parse(&source, Dialect::Bash);
            assert_eq!(line.commands()[0].program, "first");
            let bytes: usize = line.commands().iter().map(|command| command.text().len()).sum();
            assert!(bytes <= 6 * source.len(), "{opening}: {bytes}");
        };
        std::thread::Builder::new().stack_size(256 << 10).spawn(read).unwrap().join().unwrap();
    }
}

#[test]
fn a_limit_that_is_reached_is_reported() {
    let nested = |depth: usize| format!("{}a{}", "$(".repeat(depth), ")".repeat(depth));
    assert!(Line::parse(&nested(DEEPEST_NESTING), Dialect::Bash).is_whole());
    assert!(!Line::parse(&nested(DEEPEST_NESTING + 1), Dialect::Bash).is_whole());
    assert!(!Line::parse(&"a;".repeat(MOST_TOKENS), Dialect::Bash).is_whole());
    let long_body = format!("cat <<X\n{}X\nlast", "a; b\n".repeat(MOST_TOKENS));
    assert_eq!(Line::parse(&long_body, Dialect::Bash).commands()[1].program, "last");
}

fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

const NOISE: &str = r#"([a2語 \n\r'"\\<>|&;$={}()#`@*-]|\$\(|<<|eval |sh -c |env ){0,40}"#;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2_000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_command_is_found_whatever_follows_it(rest in NOISE) {
        for dialect in [Dialect::Bash, Dialect::PowerShell] {
            prop_assert_eq!(&texts(&format!("git push\n{rest}"), dialect)[0], "git push");
        }
    }

    #[test]
    fn quoted_arguments_come_back_as_they_were(words in prop::collection::vec(NOISE, 0..4), shells in 0..3) {
        let mut source = format!("tool {}", words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "));
        for _ in 0..shells {
            source = format!("sh -c {}", quoted(&source));
        }
        let line = Line::parse(&source, Dialect::Bash);
        prop_assert_eq!(line.commands().len(), 1);
        prop_assert_eq!(&line.commands()[0].arguments, &words);
    }

    #[test]
    fn the_body_of_a_here_document_is_never_a_command(body in NOISE) {
        let found = texts(&format!("cat <<'END'\n{body}\nEND\nls"), Dialect::Bash);
        prop_assert_eq!(&found[1..], ["ls"]);
    }
}

#[test]
fn a_command_says_where_its_output_goes() {
    let line = Line::parse("a | b || c $(d) `e` <(f)", Dialect::Bash);
    let programs = |is: fn(&memlamp_shell::Command) -> bool| -> Vec<&str> {
        line.commands().iter().filter(|command| is(command)).map(|command| command.program.as_str()).collect()
    };
    assert_eq!(programs(|command| command.is_piped), ["a"]);
    assert_eq!(programs(|command| command.is_captured), ["d", "e"]);
}
