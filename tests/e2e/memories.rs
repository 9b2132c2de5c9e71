//! The commands that read and change memories, with no model and no Claude Code.

use memlamp_tests::{Output, Sandbox, assert_has, assert_lacks};
use serde_json::json;

fn without_client() -> Sandbox {
    let mut sandbox = Sandbox::bare("home");
    sandbox.environment.insert("PATH".into(), "/usr/bin:/bin".into());
    sandbox
}

#[test]
fn a_memory_is_saved_found_changed_and_forgotten() {
    let sandbox = without_client();
    let fields = [
        "--scope",
        "src/auth/**,*.{sql,prisma}",
        "--why",
        "replay attacks",
        "--tags",
        "auth, tokens",
        "--priority",
        "ALWAYS",
    ];
    sandbox.run(&[&["remember", "Refresh tokens rotate: never cache one"], &fields[..]].concat());
    let name = "refresh-tokens-rotate-never-cache-one";
    insta::assert_snapshot!(sandbox.memory(&format!("{name}.md")).unwrap(), @r#"
    ---
    name: refresh-tokens-rotate-never-cache-one
    description: "Refresh tokens rotate: never cache one"
    metadata:
      type: project
      layer: area_context
      scope: ["src/auth/**", "*.{sql,prisma}"]
      tags: ["auth", "tokens"]
      priority: always
    ---
    Refresh tokens rotate: never cache one

    **Why:** replay attacks
    "#);
    for (path, applies) in [
        ("src/auth/deep/a.ts", true),
        ("src/auth", true),
        ("a.sql", true),
        ("db/a.sql", false),
        ("src/author.ts", false),
    ] {
        assert_eq!(sandbox.column(&["recall", path], "name").len(), usize::from(applies), "{path}");
    }
    assert_eq!(sandbox.json_in(&sandbox.repo.join("src"), &["recall", "auth/a.ts"])[0]["name"], name);
    assert_eq!(sandbox.column(&["search", "rotating", "token"], "name"), [name]);
    assert_eq!(sandbox.column(&["list", "--tag", "Auth", "--layer", "area context"], "name"), [name]);

    sandbox.run(&["update", name, "--layer", "guideline", "--scope", "", "--why", "the audit"]);
    let memory = sandbox.json(&["show", name]);
    assert_eq!(
        (&memory["layer"], &memory["type"], &memory["scope"]),
        (&json!("guidelines"), &json!("feedback"), &json!([]))
    );
    assert_eq!(memory["body"], "Refresh tokens rotate: never cache one\n\n**Why:** the audit");
    let with_reason = |why| format!("A fact\n\n**Why:** {why}\n\nMore on it.\n\n**How to apply:** always");
    sandbox.run(&["update", name, &with_reason("old")]);
    sandbox.run(&["update", name, "--why", "new"]);
    assert_eq!(sandbox.json(&["show", name])["body"], with_reason("new"));
    sandbox.run(&["forget", name]);
    assert_eq!(sandbox.json(&["list"]), json!([]));
    assert!(sandbox.api.received().is_empty());
}

#[test]
fn bad_input_gets_a_clear_error_and_loses_nothing() {
    let sandbox = without_client();
    sandbox.run(&["remember", "Same first words"]);
    assert_has!(sandbox.run(&["remember", "Same first words"]), "Nothing changed");
    sandbox.run(&["remember", "Same first words!"]);
    sandbox.run(&["remember", "Same first words", "--global"]);
    for (arguments, cause) in [
        (&["remember", " "][..], "the text is empty"),
        (&["remember", "x", "--scope", "src/[a"], "is not a glob"),
        (&["remember", "x", "--scope", "../other"], "leads out of the project"),
        (&["remember", "x", "--layer", "misc"], "the layers are"),
        (&["forget", "absent"], "there is no memory called absent"),
        (&["forget", "same-first-words"], "several memories are called"),
        (&["update", "same-first-words-2"], "nothing to change"),
        (&["search", &"word ".repeat(3_000)], "over the limit"),
    ] {
        assert_has!(sandbox.fail(arguments), cause);
    }
    assert_has!(
        Output::of(&mut sandbox.memlamp(&["remember", "-"]), &vec![b'a'; 2 << 20]).errors,
        "over the limit of 1 MB"
    );
    assert_eq!(sandbox.column(&["list"], "name").len(), 3);
}

#[test]
fn files_that_others_wrote_are_listed_and_searched_as_they_are() {
    let sandbox = without_client();
    let utf16: Vec<u8> = "\u{feff}---\r\ndescription: Saved by Notepad\r\n---\r\nZebra"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    sandbox.write(sandbox.memory_path("notepad.MD"), utf16);
    sandbox.write(
        sandbox.memory_path("loose.md"),
        "---\nname: other\ndescription: Deploys: only on Tuesday #ops\ntype: user\nx: [\n---\nA\n---\nB",
    );
    sandbox.write(sandbox.memory_path("中文.md"), "部署只在周二进行，用 refreshToken \u{1b}[31m");
    sandbox.write(
        sandbox.memory_path("MEMORY.md"),
        "# Index\n- [Dead](gone.md) — link\nThe index has a giraffe of its own.\n",
    );
    let mut descriptions = sandbox.column(&["list"], "description");
    descriptions.sort();
    assert_eq!(descriptions[..2], ["Deploys: only on Tuesday #ops", "Saved by Notepad"]);
    for (words, name) in [
        ("zebra", "notepad"),
        ("周二", "中文"),
        ("refresh", "中文"),
        ("giraffe", "MEMORY.md"),
        ("tuesday deploy", "other"),
    ] {
        assert_eq!(sandbox.column(&["search", words], "name")[0], name, "{words}");
    }
    assert_lacks!(sandbox.run(&["show", "中文"]), "\u{1b}");
    sandbox.run(&["update", "loose", "--priority", "always"]);
    assert_has!(sandbox.memory("loose.md").unwrap(), "type: user\nx: [\nmetadata:\n  priority: always\n---\nA\n---\nB");
}

#[cfg(unix)]
#[test]
fn two_people_share_with_no_conflict_and_a_pull_takes_effect_at_once() {
    let sandbox = Sandbox::new();
    let theirs = sandbox.home.join("theirs");
    sandbox.git(&sandbox.home, &["clone", "-q", "shop", "theirs"]);
    let session = sandbox.session("s");
    assert_eq!(session.before_reading("src/auth.ts").context(), "");

    sandbox.run_in(&theirs, &["remember", "Tokens expire", "--shared", "--scope", "src", "--why", "their reason"]);
    sandbox.run(&["remember", "Tokens expire", "--why", "my reason"]);
    sandbox.run(&["share", "tokens-expire"]);
    for folder in [&theirs, &sandbox.repo] {
        sandbox.git(folder, &["add", "."]);
        sandbox.git(folder, &["commit", "-qm", "Add a memory"]);
    }
    sandbox.git(&sandbox.repo, &["pull", "-q", "--no-rebase", "--no-edit", "../theirs", "main"]);

    assert_has!(session.before_reading("src/auth.ts").context(), "their reason");
    assert_eq!(sandbox.column(&["list", "--shared"], "contributor"), ["Tester", "Tester"]);
    assert_eq!(sandbox.column(&["list", "--personal"], "name").len(), 0);
}

#[cfg(unix)]
#[test]
fn a_symlink_among_a_repository_s_memories_is_not_followed() {
    use std::os::unix::fs::symlink;

    let sandbox = without_client();
    let outside = sandbox.home.join("outside");
    sandbox.write(outside.join("diary.md"), "A private diary");
    sandbox.write(".memlamp/memories/real.md", "A real memory");
    symlink(outside.join("diary.md"), sandbox.repo.join(".memlamp/memories/link.md")).unwrap();
    assert_eq!(sandbox.column(&["list"], "name"), ["real"]);

    std::fs::remove_dir_all(sandbox.repo.join(".memlamp/memories")).unwrap();
    symlink(&outside, sandbox.repo.join(".memlamp/memories")).unwrap();
    assert_eq!(sandbox.json(&["list"]), json!([]));
    assert_has!(sandbox.fail(&["remember", "x", "--shared"]), "behind a symlink");
    assert_eq!(Sandbox::files(&outside).len(), 1);
}

#[test]
fn the_log_is_searched_by_words_kind_file_and_date_before_the_limit() {
    let sandbox = Sandbox::new();
    sandbox.set("writer", "agent");
    let session = sandbox.session("s");
    session.prompt("请修复登录页面的错误 トークンを更新 in refreshTokenStore");
    session.after(
        "Edit",
        json!({"file_path": sandbox.repo.join("src/auth/store.ts"), "new_string": "rotate the token"}),
        json!({}),
    );
    (0..20).for_each(|number| drop(session.bash(&format!("token check {number}"), "")));
    for words in ["登录", "错误 修复", "更新", "store refresh", "TokenStore", "\"store\" OR (", "refre"] {
        assert!(sandbox.column(&["log", words], "kind").contains(&"prompt".to_owned()), "{words}");
    }
    assert_eq!(sandbox.column(&["log", "token", "--kind", "prompt", "--limit", "1"], "kind"), ["prompt"]);
    let edit = sandbox.json(&["log", "token", "--file", "src/auth", "--limit", "1"])[0].clone();
    assert_eq!(edit["label"], "Edit");
    assert_eq!(
        sandbox.column(&["log", "--around", &edit["id"].to_string(), "--limit", "2"], "kind"),
        ["prompt", "tool", "tool"]
    );
    assert_eq!(sandbox.column(&["log", "--since", "1h"], "id").len(), 23);
    assert_eq!(sandbox.json(&["log", "--until", "2020-01-31"]), json!([]));
}
