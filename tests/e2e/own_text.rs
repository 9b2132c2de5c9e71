//! Text that a person wrote into a memory is never changed unasked. What an agent writes is redacted.

use memlamp_tests::{Mcp, Output, Sandbox, assert_has, assert_lacks};
use serde_json::json;

const KEY: &str = "ghp_Zq7Lm2Xw9Rt4Vb8Nc3Hk6Jd1Fs5Gp0YuAe2K";
const PATHS: &str = "Credentials: `config/mail/credentials.json`\nToken: `config/mail/token_shop.json`";

/// Of the one memory that there is.
fn name(sandbox: &Sandbox) -> String {
    sandbox.column(&["list"], "name").remove(0)
}

fn file_of(sandbox: &Sandbox, place: &str) -> String {
    let paths = sandbox.column(&["list", place], "path");
    assert_eq!(paths.len(), 1, "{paths:?}");
    std::fs::read_to_string(&paths[0]).unwrap()
}

#[test]
fn remember_update_export_import_and_share_keep_a_person_s_text_as_it_is() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::new());
    let text = format!("Mail grant\n{PATHS}\nThe key is {KEY}\n<private>ask the landlord</private>");
    sandbox.run(&["remember", &text]);
    assert_has!(file_of(&sandbox, "--personal"), text);
    sandbox.run(&["update", &name(&sandbox), "--priority", "always"]);
    assert_has!(file_of(&sandbox, "--personal"), text);
    let text = text + "\nOne more line";
    sandbox.run(&["update", &name(&sandbox), &text]);
    let file = file_of(&sandbox, "--personal");
    assert_has!(file, text);

    let archive = sandbox.home.join("export.json").display().to_string();
    assert_has!(Output::of(&mut sandbox.memlamp(&["export", &archive]), b"").errors, "mail-grant");
    let imported = Output::of(&mut other.memlamp(&["import", &archive]), b"");
    assert_has!(imported.out + &imported.errors, "mail-grant");
    assert_eq!(file_of(&other, "--personal"), file);

    assert_has!(sandbox.fail(&["share", &name(&sandbox)]), "add --force");
    assert_eq!((file_of(&sandbox, "--personal"), sandbox.repo.join(".memlamp").exists()), (file, false));
    sandbox.run(&["share", &name(&sandbox), "--force"]);
    assert_has!(file_of(&sandbox, "--shared"), text);
}

#[test]
fn only_a_new_secret_stops_a_write_in_the_repository() {
    let sandbox = Sandbox::new();
    let secret = format!("Mail grant\nThe key is {KEY}");
    assert_has!(sandbox.fail(&["remember", "--shared", &secret]), "add --force");
    assert!(!sandbox.repo.join(".memlamp").exists());
    sandbox.run(&["remember", "--shared", &format!("Mail grant\n{PATHS}")]);
    assert_has!(sandbox.fail(&["update", &name(&sandbox), &secret]), "add --force");
    assert_has!(file_of(&sandbox, "--shared"), PATHS);

    sandbox.run(&["update", &name(&sandbox), &secret, "--force"]);
    sandbox.run(&["update", &name(&sandbox), &format!("{secret}\nOne more line")]);
    assert_has!(file_of(&sandbox, "--shared"), secret);
    assert_has!(sandbox.run(&["remember", "--shared", "--force", &format!("Deploy key\n{KEY}")]), "deploy-key");
}

#[test]
fn a_description_follows_the_first_line_only_if_it_was_made_from_it() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Carts expire"]);
    sandbox.run(&["update", "carts-expire", "Carts expire overnight"]);
    assert_eq!(sandbox.column(&["list"], "description"), ["Carts expire overnight"]);
    sandbox.run(&["update", "carts-expire", "--description", "When baskets are emptied"]);
    sandbox.run(&["update", "carts-expire", "Carts expire after a week"]);
    assert_eq!(sandbox.column(&["list"], "description"), ["When baskets are emptied"]);
}

#[test]
fn an_agent_s_text_is_redacted_but_for_the_lines_that_it_kept() {
    let sandbox = Sandbox::new();
    let (own, new_key) = (format!("Mail grant\nThe key is {KEY}"), KEY.replace("Zq7", "Wb4"));
    sandbox.run(&["remember", &own]);
    let mut agent = Mcp::start(&sandbox);
    agent.call(
        "update",
        json!({"id": name(&sandbox), "text": format!("{own}\nThe spare is {new_key}"), "why": new_key}),
    );
    assert_has!(file_of(&sandbox, "--personal"), format!("{own}\nThe spare is [redacted]"));
    assert_has!(agent.call("remember", json!({"text": format!("Deploy with {new_key}"), "shared": true})), "Saved");
    assert_lacks!(file_of(&sandbox, "--shared"), new_key);
    sandbox.assert_nowhere(&[&new_key]);
}
