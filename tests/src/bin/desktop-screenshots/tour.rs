//! The order of the pictures.

use std::path::Path;
use std::time::Duration;

use memlamp_tests::desktop::{Colours, Desktop};
use memlamp_tests::{Reply, Sandbox};

use crate::sample;

/// Nothing says when a repaint has reached the screen.
const REPAINT: Duration = Duration::from_millis(900);
const FONTS: &str = "<fontconfig><alias><family>system-ui</family><prefer><family>Inter</family></prefer></alias>
    <alias><family>sans-serif</family><prefer><family>Inter</family></prefer></alias></fontconfig>";

struct Camera<'a> {
    desktop: &'a Desktop<'a>,
    folder: &'a Path,
}

impl Camera<'_> {
    fn take(&self, name: &str, subject: &[&str]) {
        std::thread::sleep(REPAINT);
        let file = self.folder.join(format!("{name}.png"));
        let arguments = [&["-silent", "-window"], subject, &["+repage", "-strip", file.to_str().unwrap()]].concat();
        self.desktop.tool("import", &arguments).unwrap();
    }

    fn window(&self, name: &str) {
        self.take(name, &[&self.desktop.windows()[0]]);
    }

    fn screen(&self, name: &str, area: &str) {
        self.take(name, &["root", "-crop", area]);
    }
}

pub fn run(folder: &Path) {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join(".config/fontconfig/fonts.conf"), FONTS);
    let desktop = Desktop::start(&sandbox);
    let camera = Camera { desktop: &desktop, folder };
    let lamp = desktop.light_lamp();
    desktop.notification("memlamp is set up");
    camera.screen("welcome", "440x200+840+0");
    desktop.close_notifications();
    let window = desktop.open_window("history");
    for page in ["Activity", "Memories", "History"] {
        window.press(page);
        camera.window(&format!("empty-{}", page.to_lowercase()));
    }
    desktop.close_window();

    let session = sample::work(&sandbox);
    std::thread::sleep(REPAINT * 2);
    camera.screen("burst", "440x200+840+0");
    desktop.close_notifications();
    sample::teach(&sandbox, &session, &sample::PNPM);
    desktop.notification("Memory updated in shop");
    lamp.open_menu();
    camera.screen("menu", "1280x400+0+0");
    desktop.input("key Escape mousemove 1270 790");
    desktop.close_notifications();

    for (theme, suffix) in [("Adwaita", ""), ("Adwaita:dark", "-dark")] {
        let window = desktop.open_window_with("history", &[("GTK_THEME", theme)]);
        window.press("use-pnpm.md");
        window.script("document.querySelector('.scroll').scrollTo(0, 0)");
        camera.window(&format!("history{suffix}"));
        for page in ["Activity", "Settings", "Memories"] {
            window.press(page);
            camera.window(&format!("{}{suffix}", page.to_lowercase()));
        }
        window.press("Edit");
        camera.window(&format!("edit{suffix}"));
        window.press("Cancel");
        window.press("Settings");
        window.fill("Privacy patterns", r"'ACME-\d{6}'");
        window.fill("Try the patterns", "Close ACME-123456 today");
        window.shows(".trial output", "[redacted]");
        camera.window(&format!("patterns{suffix}"));
        desktop.close_window();
    }

    sample::teach(&sandbox, &session, &sample::UNASKED);
    sandbox.api.judge([Reply::text("I cannot help with that.")]);
    session.turn("rename the cart helper again", "Renamed.");
    sandbox.wait_for_run("failed");
    sandbox.run(&["pause", "--project", "billing-api", "--duration", "1h", "--reason", "client call"]);
    lamp.turns(Colours::GreenAndAmber);
    let window = desktop.open_window("history");
    desktop.close_notifications();
    camera.window("problems");
    lamp.click();
    lamp.choose("Erase the last 15 minutes");
    window.shows("dialog", "log entries");
    camera.window("forget");
    window.press("Cancel");
    desktop.input(&format!("windowsize {} 720 460", desktop.windows()[0]));
    sandbox.run(&["resume", "--all"]);
    window.press("Settings");
    window.fill("Log retention days", "forever");
    camera.window("small-settings");
    window.press("Memories");
    camera.window("small-memories");
}
