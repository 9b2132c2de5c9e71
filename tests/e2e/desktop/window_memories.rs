//! The window's Memories page.

use memlamp_tests::desktop::Desktop;
use memlamp_tests::{Sandbox, assert_has, wait_until};
use serde_json::json;

const ROW: &str = "[role=option]";

#[test]
fn memories_are_searched_filtered_and_marked_stale() {
    let sandbox = Sandbox::new();
    let blog = sandbox.home.join("blog");
    sandbox.create_repo(&blog);
    sandbox.run(&["remember", "Tokens live 15 minutes\n\nSee `src/auth.ts`, and ask the gateway team."]);
    sandbox.run(&["remember", "--global", "--layer", "preferences", "Answer briefly"]);
    sandbox.run_in(&blog, &["remember", "Posts are written in Markdown"]);
    std::fs::remove_file(sandbox.repo.join("src/auth.ts")).unwrap();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    window.shows_count(ROW, 3);
    window.shows(ROW, "Stale");
    let only = |text| wait_until(text, || matches!(&window.texts(ROW)[..], [row] if row.contains(text)));

    window.fill("Search", "gateway");
    only("Tokens live");
    window.shows(".memory", "src/auth.ts is gone");
    window.fill("Search", "");
    window.select("Layer", "Preferences");
    only("Answer briefly");
    window.select("Layer", "All layers");
    window.select("Project", "blog");
    window.select("Place", "Personal");
    only("Posts are written");
}

#[test]
fn a_memory_is_edited_pinned_shared_and_forgotten() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    window.shows(".empty", "No memories yet");
    sandbox.run(&["remember", "Staging runs on port 8123"]);
    let text = || std::fs::read_to_string(&sandbox.column(&["list"], "path")[0]).unwrap();

    window.press("Edit");
    window.fill("Text", "Staging runs on port 9000");
    window.fill("Applies to", "deploy/**");
    window.press("Save");
    window.shows(".memory .body", "port 9000");
    assert_has!(text(), "deploy/**");

    window.press("Pin");
    window.shows(".memory .actions", "Unpin");
    assert_has!(text(), "priority: always");
    window.press("Make global");
    window.shows(".memory dl", "Global");
    assert_eq!(sandbox.column(&["list"], "place"), ["global"]);
    window.press("Undo");
    window.shows(".memory .actions", "Share");
    window.press("Share");
    window.shows(".memory dl", "Shared");
    assert_has!(sandbox.column(&["list"], "path")[0], "shop/.memlamp/memories");

    window.press("Forget");
    window.shows(".empty", "No memories yet");
    window.shows(".toast", "Forgotten");
    window.press("Undo");
    window.shows(ROW, "port 9000");
}

#[test]
fn the_editor_leaves_what_was_not_changed() {
    let sandbox = Sandbox::new();
    let body = "Staging runs on port 8123.\n\n<private>Ask before a restart.</private>\n";
    let written = format!("---\nname: staging\ndescription: 'Where staging is'\n---\n{body}");
    sandbox.write(sandbox.memory_path("staging.md"), &written);
    sandbox.session("one");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    let touch_text_and_description = || {
        window.press("Edit");
        window.shows_count("dialog[open] form", 1);
        window.fill("Description", "Where staging is");
        window.script("document.querySelector('dialog textarea').dispatchEvent(new Event('input'))");
    };
    touch_text_and_description();
    window.press("Save");
    window.shows_count("dialog", 0);
    assert_eq!(sandbox.memory("staging.md").unwrap(), written);

    touch_text_and_description();
    window.fill("Tags", "deploy");
    window.press("Save");
    window.shows(".toast", "Saved");
    let edited = sandbox.memory("staging.md").unwrap();
    for part in ["deploy", "description: 'Where staging is'", body] {
        assert_has!(edited, part);
    }
}

#[test]
fn the_keyboard_reaches_the_end_of_a_long_list_of_which_little_is_drawn() {
    let sandbox = Sandbox::new();
    for number in 0..500 {
        sandbox.write(sandbox.memory_path(&format!("fact-{number}.md")), format!("Fact {number}.\n"));
    }
    sandbox.session("one");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    window.shows(".toolbar", "500 memories");
    window.click(ROW, "Fact");
    desktop.input("key End");
    window.shows_count("[aria-selected=true][aria-posinset='500']", 1);
    let last = window.texts("[aria-selected=true] p").remove(0);
    window.shows(".memory .body", &last);
    assert!(window.texts(ROW).len() < 100);
}

#[test]
fn a_memory_s_text_is_never_markup() {
    let sandbox = Sandbox::new();
    let markup = "<img src=x onerror=document.title='ran'><b id=planted>bold</b>";
    sandbox.session("one").prompt(markup);
    sandbox.run(&["remember", markup]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    for (page, place) in [("Memories", ".memory .body"), ("History", ".run h3"), ("Activity", ".entry-text")] {
        window.press(page);
        window.shows(place, markup);
        assert_eq!(
            window.script("return [document.title, document.querySelector('#planted')]"),
            json!(["memlamp", null])
        );
    }
}

#[test]
fn sharing_what_seems_to_be_a_secret_asks_first() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Staging logs in with DB_PASSWORD=swordfish99"]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    window.press("Share");
    window.shows("dialog", "seems to hold a secret");
    window.press("Cancel");
    assert_eq!(sandbox.column(&["list"], "place"), ["personal"]);

    window.press("Share");
    window.press("Share anyway");
    window.shows(".memory dl", "Shared");
    window.shows(".memory .body", "swordfish99");
}

#[test]
fn a_search_goes_on_past_its_first_matches_and_the_list_keeps_its_place() {
    let sandbox = Sandbox::new();
    for number in 0..45 {
        let text = format!("---\ndescription: Fact {number}\n---\nThe gateway has a route {number}.\n");
        sandbox.write(sandbox.memory_path(&format!("fact-{number}.md")), text);
    }
    sandbox.session("one");
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    window.shows_count(ROW, 45);
    window.script(
        "document.querySelector('.memory-list').scrollTo(0, 900);
        return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))",
    );
    window.press("History");
    window.press("Memories");
    wait_until("the place", || window.script("return document.querySelector('.memory-list')?.scrollTop") == 900);

    window.fill("Search", "gateway");
    window.shows_count(ROW, 30);
    window.press("Show more matches");
    window.shows_count(ROW, 45);
    assert!(!window.has("button", "Show more matches"));
}

#[test]
fn near_duplicates_and_stale_ones_are_filtered_for_and_changed_together() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Refresh tokens rotate on every use, so never cache one"]);
    sandbox.run(&["remember", "Refresh tokens rotate on every use, so never cache them"]);
    sandbox.run(&["remember", "The parser in `src/gone.ts` is slow"]);
    let desktop = Desktop::start(&sandbox);
    let window = desktop.open_window("memories");
    window.select("State", "Stale");
    window.shows_count(ROW, 1);
    window.shows(&format!("{ROW} code"), "src/gone.ts");
    window.select("State", "Near-duplicates");
    window.shows_count(ROW, 2);
    window.shows(".memory dl", "Much like");
    window.click("input", "Tick refresh");
    window.press("Tick all");
    window.select("Layer of the ticked", "Guidelines");
    window.shows(".toast", "2 memories");
    let mut layers = sandbox.column(&["list"], "layer");
    layers.sort();
    assert_eq!(layers, ["guidelines", "guidelines", "technical"]);
}
