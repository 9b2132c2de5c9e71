//! Takes pictures of the private desktop.

use std::path::Path;
use std::time::Duration;

use memlamp_tests::desktop::Desktop;

/// Nothing says when a repaint has reached the screen.
pub const REPAINT: Duration = Duration::from_millis(900);

pub struct Camera<'a> {
    pub desktop: &'a Desktop<'a>,
    pub folder: &'a Path,
}

impl Camera<'_> {
    fn take(&self, name: &str, subject: &[&str]) {
        let file = self.folder.join(format!("{name}.png"));
        let arguments = [&["-silent", "-window"], subject, &["+repage", "-strip", file.to_str().unwrap()]].concat();
        self.desktop.tool("import", &arguments).unwrap();
    }

    pub fn window(&self, name: &str) {
        std::thread::sleep(REPAINT);
        self.desktop.close_notifications();
        std::thread::sleep(REPAINT / 3);
        self.take(name, &[&self.desktop.windows()[0]]);
    }

    /// The window at its usual size, and then at its smallest as `small-NAME`.
    pub fn both_sizes(&self, name: &str) {
        let resize =
            |size: &str| self.desktop.input(&format!("windowsize --sync {} {size}", self.desktop.windows()[0]));
        self.window(name);
        resize("720 460");
        self.window(&format!("small-{name}"));
        resize("1000 680");
        std::thread::sleep(REPAINT);
    }

    /// The lamp's menu and a notification, without the empty stretch of screen between them.
    pub fn tray(&self) {
        self.screen("tray", "1280x400+0+0");
        let file = self.folder.join("tray.png");
        let arguments = ["-chop", "460x0+380+0", "-fill", "#48606b", "-opaque", "black", file.to_str().unwrap()];
        self.desktop.tool("mogrify", &arguments).unwrap();
    }

    pub fn screen(&self, name: &str, area: &str) {
        std::thread::sleep(REPAINT);
        self.take(name, &["root", "-crop", area]);
    }
}
