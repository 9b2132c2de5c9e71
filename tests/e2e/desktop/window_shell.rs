//! The window as a whole: its switch, its banners, its settings, the keyboard, and what the page may not do.

use memlamp_tests::desktop::{Colours, Desktop};
use memlamp_tests::{Sandbox, assert_has, assert_lacks, wait_until};
use serde_json::json;

use super::learn;

const SMALLEST: &str = "720 460";
const PAGES: [&str; 4] = ["History", "Memories", "Activity", "Settings"];

#[test]
fn the_switch_and_the_lamp_agree_and_banners_give_causes() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let lamp = desktop.light_lamp();
    let window = desktop.open_window("history");
    window.press("Recording");
    lamp.turns(Colours::Red);
    window.shows(".lamp[aria-checked=false]", "Paused");
    lamp.click();
    window.shows(".lamp[aria-checked=true]", "Recording");

    sandbox.run(&["pause", "--project", "--reason", "client call"]);
    window.shows(".banner", "paused in project shop (client call)");
    window.press("Resume: Recording is paused in project");
    lamp.turns(Colours::Green);

    sandbox.run(&["pause", "--reason", "all day"]);
    sandbox.run(&["pause", "--duration", "1h", "--reason", "lunch"]);
    window.shows_count(".banner-pause", 2);
    window.press("Resume: Recording is paused everywhere until");
    window.shows_count(".banner-pause", 1);
    window.shows(".banner-pause", "all day");

    std::fs::remove_dir_all(sandbox.config_dir.join("skills/memlamp")).unwrap();
    sandbox.run(&["resume"]);
    window.shows(".banner", "Run memlamp init.");
}

#[test]
fn settings_are_all_there_checked_as_typed_and_follow_the_file() {
    let sandbox = Sandbox::new();
    let file = sandbox.data.join("config.toml");
    let config = || std::fs::read_to_string(&file).unwrap();
    sandbox.write(&file, format!("# my own note\n{}", config()));
    sandbox.session("one");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("settings");
    window.shows_count(".setting[data-key]", sandbox.json(&["config"]).as_array().unwrap().len());
    let cap = "[data-key='budget.daily_usd']";
    window.shows(cap, "Model calls stop for the day");
    assert_has!(window.texts(".settings")[1], "Daily cap, in dollars");
    assert!(
        window.texts(".settings:nth-of-type(2) .setting").len() < 8,
        "only the few that most people need are first"
    );

    window.fill("Daily cap, in dollars", "lots");
    window.shows(cap, "must be a number");
    window.fill("Daily cap, in dollars", "2.5\u{E007}");
    window.shows("aside footer", "of $2.50");
    assert_has!(config(), "# my own note");
    assert_lacks!(config(), "lots");

    window.press("Notify of runs");
    wait_until("the switch to be saved", || sandbox.run(&["config", "notifications.held"]).contains("false"));

    sandbox.write(&file, "[budget]\ndaily_usd = 7\ndaily_calls = \"many\"\n");
    window.shows(".banner", "budget.daily_calls");
    window.shows(".settings:first-of-type [data-key='budget.daily_calls'] .error", "must be");
    let value = format!("return document.querySelector(\"{cap} input\").value");
    wait_until("the edit by hand", || window.script(&value) == "7");

    window.select("Project", "shop");
    window.shows_count(cap, 0);
    window.select("Who writes memories", "Agent");
    wait_until("the project's own table", || config().contains("shop\"]") && config().contains("agent"));
    window.select("Project", "All projects");
    window.shows("[data-key=writer]", "Overridden in shop: agent");
    window.select("Project", "shop");
    window.shows("[data-key=writer]", "Set for this project");
    window.press("Reset Who writes");
    wait_until("the project's value to go", || sandbox.run(&["config", "writer"]) == "background\n");
    sandbox.set("writer", "agent");
    assert_eq!(sandbox.run(&["config", "writer"]), "agent\n");
}

#[test]
fn a_pattern_is_tried_and_works_as_the_help_shows_it_and_a_pasted_key_is_refused() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("settings");
    window.fill("Try the patterns", "Close ACME-123456 today");
    window.shows(".trial output", "Nothing is redacted");
    window.fill("More secrets to redact", "'ACME-(");
    window.shows("[data-key='privacy.patterns']", "unclosed group");
    window.shows(".trial output", "Correct the patterns first");
    window.fill("More secrets to redact", r"'ACME-\d{6}'");
    window.shows(".trial output", "Close [redacted] today");

    window.fill("Variable with", "sk-made-up-gazelle\u{E007}");
    window.shows("[data-key='privacy.patterns']", "Saved");
    window.shows("[data-key='provider.key_variable']", "not the key itself");
    assert!(!window.has("body", "gazelle"));
    sandbox.session("one").prompt("Reopen ACME-654321");
    assert_has!(sandbox.log(), "Reopen [redacted]");
    sandbox.assert_nowhere(&["gazelle", "ACME-123456", "ACME-654321"]);
}

#[test]
fn start_at_login_is_the_same_in_the_menu_and_the_window() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let lamp = desktop.light_lamp();
    let window = desktop.open_window("settings");
    let switched_on = "[aria-label='Start at login'][aria-checked=true]";
    window.shows_count(switched_on, 1);
    window.press("Start at login");
    wait_until("the menu's mark to go", || !lamp.item("Start at login").is_checked);
    assert!(!sandbox.home.join(".config/autostart/memlamp.desktop").exists());
    window.shows_count(switched_on, 0);
    lamp.choose("Start at login");
    window.shows_count(switched_on, 1);
}

#[test]
fn every_page_is_reached_by_keyboard_and_every_control_has_a_name() {
    let sandbox = Sandbox::new();
    learn(&sandbox, &sandbox.session("one"), "use-pnpm", "Use pnpm here, never npm");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("settings");
    desktop.focus_window();
    desktop.input("key Tab key space");
    wait_until("the pause", || sandbox.status()["recording"] == false);

    let nameless = "return [...document.querySelectorAll('button, input, select, textarea, progress, [role=listbox]')]
        .filter((control) => !control.ariaLabel && !control.innerText.trim()).map((control) => control.outerHTML)";
    for (index, (page, content)) in PAGES.into_iter().zip([".run", ".memory dl", ".entry", ".setting"]).enumerate() {
        desktop.input(&format!("key ctrl+{}", index + 1));
        window.shows("h1", page);
        window.shows(content, "");
        assert_eq!(window.script(nameless), json!([]), "{page}");
    }
    desktop.input("key ctrl+f type retention");
    window.shows_count(".setting", 1);
}

#[test]
fn the_page_follows_a_dark_desktop() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let red_of_page = |theme| {
        let window = desktop.open_window_with("history", &[("GTK_THEME", theme)]);
        let red = window.script("return Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])");
        desktop.close_window();
        red.as_u64().unwrap()
    };
    assert!(red_of_page("Adwaita") > 200);
    assert!(red_of_page("Adwaita:dark") < 60);
}

#[test]
fn the_page_can_reach_nothing_but_its_own_commands() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("history");
    let invoke =
        |call: &str| window.script(&format!("return __TAURI_INTERNALS__.invoke({call}).then(() => 'done', String)"));
    assert_eq!(invoke("'call', {request: {GetStatus: {}}}"), "done");
    assert_has!(invoke("'call', {request: {Stop: {for_tray: false}}}"), "may not");
    assert_has!(invoke("'plugin:window|close'"), "not allowed");

    let refusal_of = |act: &str| {
        let listen = "addEventListener('securitypolicyviolation', (event) => done(event.effectiveDirective))";
        window.script(&format!("return new Promise((done) => {{ {listen}; {act} }})"))
    };
    assert_eq!(refusal_of(&format!("fetch('{}').catch(() => {{}})", sandbox.api.url())), "connect-src");
    let inline = "document.body.append(Object.assign(document.createElement('script'), {text: 'document.title = 1'}))";
    assert_has!(refusal_of(inline), "script-src");
}

#[test]
fn a_project_is_set_never_to_be_recorded_with_no_banner() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Staging runs on port 8123"]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("settings");
    window.select("Project", "shop");
    window.press("Never record this project");
    wait_until("the setting", || sandbox.status()["recording"] == false);
    window.shows_count("[aria-label='Never record this project'][aria-checked=true]", 1);
    window.shows_count(".banner-pause", 0);
    window.press("Never record this project");
    wait_until("recording", || sandbox.status()["recording"] == true);
}

#[test]
fn each_coding_agent_shows_its_state_and_is_switched_off_and_on() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("settings");
    window.shows(".host", "Not found on this machine");
    assert_eq!(window.texts(".host h3"), ["Claude Code", "Codex", "OpenCode"]);
    window.press("Use memlamp in Claude Code");
    window.shows(".host", "Switched off");
    window.shows(".banner", "Switch one on in Settings");
    window.press("Use memlamp in Claude Code");
    window.shows(".host", "Connected");
    window.shows_count(".banner", 0);
}

#[test]
fn in_the_smallest_window_nothing_is_cut_off_and_a_toast_is_whole_and_covers_no_button() {
    let sandbox = Sandbox::new();
    learn(&sandbox, &sandbox.session("one"), "use-pnpm", &format!("Use pnpm in {}", "a_long_name_".repeat(9)));
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    desktop.input(&format!("windowsize {} {SMALLEST}", desktop.windows()[0]));
    wait_until("the new size", || window.script("return `${innerWidth} ${innerHeight}`") == SMALLEST);
    window.press("Share");
    window.shows(".toast", "Commit it");
    let hidden = "return [...document.querySelectorAll('aside button, .toolbar button, .actions > .button')]
        .filter((button) => {
            const { left, right, top, bottom } = button.getBoundingClientRect();
            const isOwn = (y) => button.contains(document.elementFromPoint((left + right) / 2, y));
            return !isOwn(top + 2) || !isOwn(bottom - 2);
        }).map((button) => button.outerHTML)";
    assert_eq!(window.script(hidden), json!([]));

    let cut_off = "const isTooWide = (part) => part.scrollWidth > part.clientWidth;
        const isSqueezed = (list) => {
            const width = list.offsetWidth;
            list.parentElement.style.flex = 'none';
            return list.offsetWidth > width;
        };
        return [
            ...[...document.querySelectorAll('main, .toolbar, .scroll, .memory-text')].filter(isTooWide),
            ...[...document.querySelectorAll('.toolbar select')].filter(isSqueezed),
        ].map((part) => part.ariaLabel ?? part.className)";
    for (page, content) in PAGES.into_iter().zip([".run", ".memory dl", ".entry", ".setting"]) {
        window.press(page);
        window.shows(content, "");
        assert_eq!(window.script(cut_off), json!([]), "{page}");
    }
}
