//! With no live session, a child of the client is asked only if it is on the account that the turn came from.

use memlamp_tests::terminal::Terminal;
use memlamp_tests::{API_KEY, Caller, MockApi, Reply, Sandbox, assert_has};
use serde_json::{Value, json};

fn without_a_key(user_settings: impl FnOnce(&Sandbox) -> Value) -> Sandbox {
    let mut sandbox = Sandbox::with_client();
    sandbox.environment.remove("ANTHROPIC_API_KEY");
    sandbox.write(sandbox.config_dir.join("settings.json"), user_settings(&sandbox).to_string());
    sandbox.switch_mod_off();
    sandbox
}

fn gateway(api: &MockApi, token: &str) -> Value {
    json!({"env": {"ANTHROPIC_BASE_URL": api.url(), "ANTHROPIC_AUTH_TOKEN": token}})
}

#[test]
fn a_project_s_or_a_flag_s_gateway_wins_over_the_user_s_in_a_child_too() {
    for way in ["project", "inline", "file"] {
        let (sandbox, office) = (without_a_key(|own| gateway(&own.api, "made-up-personal")), MockApi::start());
        let (settings, mut command) =
            (gateway(&office, "made-up-office").to_string(), sandbox.claude_command(&sandbox.repo));
        match way {
            "project" => sandbox.write(".claude/settings.local.json", format!("\u{feff}{settings}")),
            "inline" => {
                command.args(["--settings", &settings]);
            }
            _ => {
                sandbox.write("office.json", &settings);
                command.arg("--settings=office.json");
            }
        }
        sandbox.run_claude(&mut command, "explain the cart");
        assert_eq!(sandbox.settle()[0]["state"], "skipped", "{way}");
        assert_eq!(office.from(Caller::Judge)[0].key, "Bearer made-up-office", "{way}");
        assert!(sandbox.api.received().is_empty(), "{way}");
        sandbox.assert_nowhere(&["made-up-office"]);
    }
}

#[test]
fn a_project_s_key_helper_makes_the_run_wait_and_its_other_variables_do_not() {
    let sandbox = without_a_key(|_| json!({"apiKeyHelper": "echo made-up-personal", "env": {"AWS_REGION": "one"}}));
    sandbox.write(".claude/settings.json", json!({"env": {"AWS_REGION": "two", "NODE_ENV": "test"}}).to_string());
    sandbox.claude("explain the cart");
    assert_eq!(sandbox.settle()[0]["state"], "skipped");

    sandbox.write(".claude/settings.local.json", json!({"apiKeyHelper": "echo made-up-office"}).to_string());
    assert_has!(sandbox.claude("explain the takeover").requests[0].key, "made-up-office");
    assert_has!(sandbox.wait_for_run("waiting")["reason"], "helper in the project's settings");
    assert_eq!(sandbox.api.ours().len(), 1);
}

#[test]
fn a_key_that_the_user_declined_is_not_billed_whether_it_is_exported_or_in_the_settings() {
    for is_exported in [true, false] {
        let mut sandbox =
            without_a_key(|_| if is_exported { json!({}) } else { json!({"env": {"ANTHROPIC_API_KEY": API_KEY}}) });
        sandbox.environment.extend(is_exported.then(|| ("ANTHROPIC_API_KEY".to_owned(), API_KEY.into())));
        let login = json!({"accessToken": "made-up-login", "refreshToken": "made-up", "expiresAt": 32_503_680_000_000_u64,
            "scopes": ["user:inference", "user:profile"], "subscriptionType": "max"});
        sandbox.write(sandbox.config_dir.join(".credentials.json"), json!({"claudeAiOauth": login}).to_string());
        let terminal = Terminal::start_declining_the_key(&sandbox);
        terminal.submit("explain the cart");
        sandbox.wait_for_run("skipped");
        assert!(sandbox.has_asked_a_child());
        assert!(sandbox.api.received().iter().all(|request| request.key == "Bearer made-up-login"), "{is_exported}");
    }
}

#[test]
fn a_child_s_call_is_bounded_and_stays_on_haiku_in_plan_mode() {
    let sandbox = Sandbox::with_client();
    let plan_mode = json!({"permissions": {"defaultMode": "plan"}});
    sandbox.write(sandbox.config_dir.join("settings.json"), plan_mode.to_string());
    sandbox.session("s").turn("explain the cart", "done");
    sandbox.settle();
    let request = sandbox.api.ours().remove(0);
    assert_has!(request.body["model"], "haiku");
    assert!(request.body["max_tokens"] == 8_000 && !request.raw.contains("cache_control"));
}

#[test]
fn a_missing_default_model_has_a_stand_in_and_one_that_the_user_chose_is_named() {
    let mut sandbox = Sandbox::with_client();
    sandbox.environment.insert("ANTHROPIC_MODEL".into(), "house-coder".into());
    sandbox
        .api
        .whenever(r#""model":"claude-haiku"#, Reply::error(404))
        .whenever(r#""model":"typo""#, Reply::error(404));
    let session = sandbox.session("s");
    session.turn("explain the cart", "done");
    assert_eq!(sandbox.settle()[0]["state"], "skipped");
    assert_eq!(sandbox.api.ours().pop().unwrap().body["model"], "house-coder");

    sandbox.set("judge.model", "typo");
    session.turn("explain the checkout", "done");
    assert_eq!(sandbox.wait_for_run("waiting")["obstacle"], "no_model");
    assert_has!(sandbox.status()["problems"][0]["remedy"], "judge.model");
}

#[test]
fn a_turn_waits_while_the_user_s_settings_name_another_provider_than_they_did() {
    let sandbox = Sandbox::with_client();
    let (session, settings) = (sandbox.session("s"), sandbox.config_dir.join("settings.json"));
    sandbox.set("budget.daily_calls", "0");
    session.turn("look at the cart", "Done.");
    let other = memlamp_tests::MockApi::start();
    sandbox.write(&settings, json!({"env": {"ANTHROPIC_BASE_URL": other.url()}}).to_string());
    sandbox.set("budget.daily_calls", "9");
    memlamp_tests::wait_until("the run to wait", || sandbox.run(&["status"]).contains("another provider since"));
    sandbox.write(&settings, json!({"env": {"SHOP_BASE_URL": other.url()}}).to_string());
    sandbox.wait_for_run("skipped");
    assert_eq!((sandbox.api.ours().len(), other.received().len()), (1, 0));
}
