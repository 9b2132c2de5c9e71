//! `config.toml`, by command and by hand.

use memlamp_tests::{Sandbox, assert_has};
use serde_json::json;

#[test]
fn the_file_has_every_setting_and_an_edit_by_hand_applies_at_once_and_keeps_its_comments() {
    let sandbox = Sandbox::with_client();
    let file = sandbox.data.join("config.toml");
    let text = std::fs::read_to_string(&file).unwrap();
    for key in sandbox.column(&["config"], "key") {
        assert_has!(text, format!("\n{} = ", key.rsplit('.').next().unwrap()));
    }
    let session = sandbox.session("s");
    let edited = text
        .replace("writer = \"background\"", "writer = 'Agent' # my note")
        .replace("max_chars = 1200", "max_chars = \"lots\"");
    sandbox.write(&file, format!("\u{feff}{}", edited.replace('\n', "\r\n")));
    assert_has!(session.start("clear").context(), "remember tool");
    assert_has!(sandbox.status()["problems"], "injection.max_chars must be a whole number");

    sandbox.set("injection.max_chars", "900");
    assert_has!(std::fs::read_to_string(&file).unwrap(), "writer = 'Agent' # my note\r\n");
    assert_eq!(
        (sandbox.json(&["config", "injection.max_chars"])["value"].clone(), sandbox.status()["problems"].clone()),
        (json!(900), json!([]))
    );
}

#[test]
fn a_bad_key_or_value_is_refused_and_a_project_has_its_own() {
    let sandbox = Sandbox::with_client();
    assert_has!(sandbox.fail(&["config", "writter", "agent"]), "there is no setting writter");
    assert_has!(sandbox.fail(&["config", "draft.source", "both"]), "must be one of auto, fork, log");
    assert_has!(sandbox.fail(&["config", "privacy.patterns", "["]), "must hold regular expressions");
    assert_has!(sandbox.fail(&["config", "--project", "budget.daily_usd", "1"]), "cannot be set for one project");
    sandbox.run(&["config", "--project", "writer", "agent"]);
    assert_eq!(
        [&sandbox.repo, &sandbox.home].map(|folder| sandbox.run_in(folder, &["config", "writer"])),
        ["agent\n", "background\n"]
    );
    sandbox.run(&["config", "--project", "writer", "--unset"]);
    assert_eq!(sandbox.run(&["config", "writer"]), "background\n");
    sandbox.set("writer", "agent");
    assert_eq!(sandbox.run(&["config", "writer"]), "agent\n");
}

/// `MEMLAMP_UPDATE_DOCS=1` rewrites the table.
#[test]
fn the_manual_s_table_is_the_definitions() {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/settings.md");
    let page = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let expected = page.split("| Setting |").next().unwrap().to_owned() + &memlamp_core::settings::reference();
    if std::env::var_os("MEMLAMP_UPDATE_DOCS").is_some() {
        std::fs::write(&path, &expected).unwrap();
    }
    assert_eq!(page, expected);
}

#[test]
fn a_pattern_that_is_too_large_is_refused_or_else_hides_all_text_and_says_so() {
    let (sandbox, patterns) = (Sandbox::new(), r"['tok_\w{20,9000}']");
    assert_has!(sandbox.fail(&["config", "privacy.patterns", patterns]), "cannot be used");
    sandbox.write(sandbox.data.join("config.toml"), format!("privacy.patterns = {patterns}\n"));
    sandbox.session("s").prompt("use tok_gazellegazellegazelle");
    assert_has!(sandbox.log(), "[redacted]");
    assert_has!(sandbox.status()["problems"], "too large, so all text is redacted");
    sandbox.assert_nowhere(&["gazelle"]);
}

#[test]
fn a_file_with_any_line_endings_keeps_a_project_out() {
    let sandbox = Sandbox::new();
    sandbox.set("recording.projects", "opted_in");
    let file = sandbox.data.join("config.toml");
    let text = std::fs::read_to_string(&file).unwrap();
    for ending in ["\r\n", "\r"] {
        sandbox.write(&file, text.replace('\n', ending));
        sandbox.session(&format!("s{}", ending.len())).turn("about the marmotdeal", "done");
        assert_eq!(sandbox.status()["problems"], serde_json::json!([]));
    }
    sandbox.assert_nowhere(&["marmotdeal"]);
}

#[test]
fn a_key_is_neither_written_nor_repeated_even_if_it_looks_like_a_name() {
    let mut sandbox = Sandbox::new();
    sandbox.environment.insert("LOCAL_API_KEY".into(), "gazelle".into());
    for key in ["gazelle", "sk-gazelle-0123"] {
        let refusal = sandbox.fail(&["config", "provider.key_variable", key]);
        assert!(refusal.contains("not the key itself") && !refusal.contains("gazelle"), "{refusal}");
    }
    sandbox.assert_nowhere(&["gazelle"]);
}

#[test]
fn a_relative_memory_folder_in_the_file_holds_only_if_memories_are_in_it() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Use pnpm"]);
    assert_has!(sandbox.fail(&["config", "--project", "memories.folder", "notes"]), "must be a whole path");
    let table = format!("[projects.'{}']\nmemories.folder = 'notes'\n", sandbox.repo.display());
    sandbox.write(sandbox.data.join("config.toml"), table);
    sandbox.write("notes/README.md", "# Notes\n");
    assert_eq!(sandbox.column(&["list"], "description"), ["Use pnpm"]);
    assert_has!(sandbox.status()["problems"], "so the usual folder is used");

    sandbox.write("notes/port.md", "---\ndescription: Staging is on port 8123\n---\nIt is.\n");
    sandbox.run(&["worker", "stop"]);
    assert_has!(sandbox.run(&["list"]), "Staging is on port 8123");
    assert_has!(sandbox.status()["problems"], "is used in place of the usual folder");
    assert_eq!(sandbox.status()["recording"], true);
}
