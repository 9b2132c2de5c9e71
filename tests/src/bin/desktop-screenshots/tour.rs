//! The order of the pictures.

use std::path::Path;

use memlamp_tests::desktop::{Desktop, Window};
use memlamp_tests::{Reply, Sandbox, Session};

use crate::camera::{Camera, REPAINT};
use crate::sample;

const FONTS: &str = "<fontconfig><alias><family>system-ui</family><prefer><family>Inter</family></prefer></alias>
    <alias><family>sans-serif</family><prefer><family>Inter</family></prefer></alias></fontconfig>";
const TO_TOP: &str = "for (const part of document.querySelectorAll('.scroll, .memory-text')) part.scrollTo(0, 0)";
const MEMORY: &str = "[role=option]";

struct Tour<'a> {
    sandbox: &'a Sandbox,
    camera: &'a Camera<'a>,
    window: Window,
}

pub fn run(folder: &Path, theme: &str) {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join(".config/fontconfig/fonts.conf"), FONTS);
    sample::past(&sandbox);
    let desktop = Desktop::start(&sandbox);
    let camera = Camera { desktop: &desktop, folder };
    let open = || {
        let window = desktop.open_window_with("history", &[("GTK_THEME", theme)]);
        Tour { sandbox: &sandbox, camera: &camera, window }
    };
    let lamp = desktop.light_lamp();
    desktop.notification("memlamp is set up");
    camera.screen("welcome", "440x200+840+0");
    let first = open();
    first.first_launch();
    desktop.close_window();

    let session = sample::work(&sandbox);
    std::thread::sleep(REPAINT * 2);
    camera.screen("burst", "440x200+840+0");
    desktop.close_notifications();
    sample::teach(&sandbox, &session, &sample::PNPM);
    desktop.notification("Memory updated in shop");
    lamp.open_menu();
    camera.tray();
    desktop.input("key Escape mousemove 1270 790");
    sample::slips(&sandbox, &session);

    let tour = open();
    tour.history();
    tour.memories();
    tour.checks();
    tour.editor();
    tour.inbox();
    tour.settings();
    tour.awkward_texts(&session);
    tour.problems(&session);
}

impl Tour<'_> {
    fn first_launch(&self) {
        let Self { camera, window, .. } = self;
        window.shows(".offer", "past sessions");
        camera.both_sizes("offer");
        for page in ["Activity", "Memories", "Inbox"] {
            window.press(page);
            camera.window(&format!("empty-{}", page.to_lowercase()));
        }
        window.press("Learn from past sessions");
        camera.both_sizes("learn");
        window.press("Learn");
        window.shows(".suggestion", "You said this");
    }

    fn history(&self) {
        let Self { camera, window, .. } = self;
        window.press("use-pnpm.md");
        window.script(TO_TOP);
        camera.both_sizes("history");
        window.press("use-pnpm.md");
        window.press("2 mistakes stopped");
        window.press("Memories that this session");
        window.script(TO_TOP);
        camera.window("history-stopped");
        window.press("2 mistakes stopped");
        window.fill("Search the history", "token");
        camera.window("history-search");
        window.fill("Search the history", "");
        window.press("Activity");
        camera.both_sizes("activity");
        window.press("Erase the last 15 minutes");
        window.shows("dialog", "log entries");
        camera.both_sizes("erase");
        window.press("Cancel");
    }

    fn memories(&self) {
        let Self { camera, window, .. } = self;
        window.press("Memories");
        window.click(MEMORY, "Use pnpm");
        camera.both_sizes("memories");
        window.press("Changes");
        camera.window("history-of-a-memory");
        window.press("Show all");
        window.press("Memories");
        window.click(MEMORY, "How a release");
        camera.window("memories-markdown");
        window.press("Make global");
        camera.both_sizes("toast");
        window.click(MEMORY, "The staging port");
        window.press("May be out of date");
        for name in ["Tick use-pnpm", "Tick auth"] {
            window.click("input", name);
        }
        camera.both_sizes("memories-ticked");
        window.press("Tick none");
        window.fill("Search", "staging port");
        camera.window("memories-search");
        window.fill("Search", "");
    }

    fn checks(&self) {
        let Self { camera, window, .. } = self;
        window.click(MEMORY, "Use pnpm");
        window.press("Change check 1");
        window.press("Try on the log");
        camera.both_sizes("check-trial");
        window.press("Cancel");
        window.press("Add a check");
        camera.window("check-new");
        window.press("More conditions");
        window.fill("That starts with", "git (push");
        window.press("Try on the log");
        camera.both_sizes("check-refused");
        window.press("Cancel");
    }

    fn editor(&self) {
        let Self { sandbox, camera, window } = self;
        window.press("Add a memory");
        camera.both_sizes("add");
        window.press("Cancel");
        window.click(MEMORY, "Refresh tokens");
        window.press("Edit");
        camera.window("edit");
        window.fill("Text", "Refresh tokens rotate on every use.\u{E007}Keep them in memory only.");
        let changed = sandbox.memory("auth-tokens-rotate.md").unwrap() + "\nThey also expire after a week.\n";
        sandbox.write(sandbox.memory_path("auth-tokens-rotate.md"), changed);
        window.press("Save");
        window.press("Compare");
        camera.both_sizes("conflict");
        camera.desktop.focus_window();
        camera.desktop.input("key Escape");
        camera.window("draft");
        camera.desktop.input("key alt+F4");
        camera.window("draft-holds-the-window");
        window.press("Cancel");
    }

    fn inbox(&self) {
        let Self { sandbox, camera, window } = self;
        window.press("Inbox");
        camera.both_sizes("inbox");
        window.press("Edit: Open");
        camera.window("inbox-edit");
        window.press("Cancel: Open");
        window.press("Accept all");
        window.shows(".empty", "No suggestions");
        sandbox.run(&["remember", "Refresh tokens rotate on every use, so never cache them"]);
        sandbox.run(&["tidy", "--no-model"]);
        camera.window("inbox-tidy");
    }

    fn settings(&self) {
        let Self { sandbox, camera, window } = self;
        sandbox.write(sandbox.codex_dir().join("config.toml"), "");
        sandbox.run(&["config", "--project", "writer", "agent"]);
        window.press("Settings");
        camera.both_sizes("settings");
        window.fill("More secrets", r"'ACME-\d{6}'");
        window.fill("Try the patterns", "Close ACME-123456 today");
        window.shows(".trial output", "[redacted]");
        camera.window("settings-patterns");
        window.select("Project", "shop");
        window.script(TO_TOP);
        camera.window("settings-project");
        window.press("Reset Who writes");
        window.shows_count(".override", 0);
        window.select("Project", "All projects");
        let file = sandbox.data.join("config.toml");
        let good = std::fs::read_to_string(&file).unwrap();
        sandbox.write(&file, format!("{good}\n[log]\nretention_days = \"forever\"\n"));
        window.shows(".banner", "log.retention_days");
        window.script(TO_TOP);
        camera.both_sizes("settings-bad-value");
        sandbox.write(&file, good);
    }

    fn awkward_texts(&self, session: &Session) {
        let Self { sandbox, camera, window } = self;
        sample::awkward(sandbox, session);
        window.press("History");
        camera.both_sizes("long-history");
        window.press("Activity");
        camera.both_sizes("long-activity");
        window.press("Memories");
        window.click(MEMORY, "提交");
        camera.window("chinese-memory");
        window.click(MEMORY, "Before changing");
        camera.both_sizes("long-memory");
    }

    fn problems(&self, session: &Session) {
        let Self { sandbox, camera, window } = self;
        sample::teach(sandbox, session, &sample::UNASKED);
        window.press("Review");
        camera.both_sizes("review");
        window.select("State", "All runs");
        sandbox.api.judge([Reply::text("I cannot help with that.")]);
        session.turn("rename the cart helper again", "Renamed.");
        sandbox.wait_for_run("failed");
        window.script(TO_TOP);
        camera.window("failed");
        window.press("Reject: The model");
        sandbox.api.judge([Reply::error(429)]);
        session.turn("add a test for empty carts", "Added one, and it passes.");
        sandbox.wait_for_run("waiting");
        sandbox.run(&["pause", "--project", "billing-api", "--duration", "1h", "--reason", "client call"]);
        camera.both_sizes("problems");
        window.press("Recording");
        camera.window("paused");
    }
}
