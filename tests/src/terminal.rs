//! The real client at its interactive prompt, under a tmux server of its own.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::{API_KEY, Output, Sandbox, TIMEOUT, client_program, signal, wait_until};

pub struct Terminal<'a> {
    sandbox: &'a Sandbox,
    socket: PathBuf,
}

impl<'a> Terminal<'a> {
    /// Starts a session in the repository, past the questions of a first start.
    pub fn start(sandbox: &'a Sandbox) -> Self {
        Self::start_answering(sandbox, "approved")
    }

    /// As [`Self::start`], for a user who has answered No to using the exported key.
    pub fn start_declining_the_key(sandbox: &'a Sandbox) -> Self {
        Self::start_answering(sandbox, "rejected")
    }

    /// As [`Self::start`], and waits until the mod is there to make memlamp's model calls.
    pub fn start_live(sandbox: &'a Sandbox) -> Self {
        sandbox.start_worker();
        let terminal = Self::start(sandbox);
        wait_until("the mod", || terminal.model_server().is_some());
        terminal
    }

    fn start_answering(sandbox: &'a Sandbox, about_key: &str) -> Self {
        let answers = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {about_key: [API_KEY[API_KEY.len() - 20..]]},
            "projects": {sandbox.repo.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        sandbox.write(sandbox.config_dir.join(".claude.json"), answers.to_string());
        let terminal = Self { sandbox, socket: sandbox.home.join("tmux") };
        let client = client_program().expect("tests/run.sh installs the client");
        let client = client.to_str().unwrap();
        terminal.tmux(&["new-session", "-d", "-x", "110", "-y", "36", client, "--permission-mode", "default"]);
        terminal.shows("❯");
        terminal
    }

    /// Starts another client, and waits until it shows `ready`.
    pub fn of(sandbox: &'a Sandbox, command: &[&str], ready: &str) -> Self {
        let terminal = Self { sandbox, socket: sandbox.home.join("tmux") };
        // With more than one word, tmux runs the command without a shell.
        terminal.tmux(&[&["new-session", "-d", "-x", "110", "-y", "50", "env"], command].concat());
        terminal.shows(ready);
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let mut tmux = self.sandbox.command("tmux");
        Output::of(tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(&self.socket).args(arguments), b"").success()
    }

    pub fn pid(&self) -> u64 {
        self.tmux(&["display-message", "-p", "#{pane_pid}"]).trim().parse().unwrap()
    }

    /// The programs that the client has running, each with its command line.
    pub fn children(&self) -> Vec<(u64, String)> {
        let mut ps = self.sandbox.command("ps");
        let (own, list) = (self.pid(), Output::of(ps.args(["-Aww", "-o", "ppid=,pid=,args="]), b"").success());
        let child = |line: &str| {
            let mut words = line.split_whitespace();
            let (parent, pid): (u64, u64) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
            (parent == own).then(|| (pid, words.collect::<Vec<_>>().join(" ")))
        };
        list.lines().filter_map(child).collect()
    }

    /// The program that carries model calls to the mod.
    pub fn model_server(&self) -> Option<u64> {
        self.children().into_iter().find(|(_, line)| line.ends_with("band serve")).map(|(pid, _)| pid)
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"])
    }

    #[track_caller]
    fn wait(&self, what: &str, condition: impl Fn(&str) -> bool) {
        let start = Instant::now();
        wait_until(what, || {
            let screen = self.screen();
            assert!(start.elapsed() < TIMEOUT / 2, "gave up waiting for {what} on this screen:\n{screen}");
            condition(&screen)
        });
    }

    #[track_caller]
    pub fn shows(&self, text: &str) {
        self.wait(&format!("{text:?}"), |screen| screen.contains(text));
    }

    #[track_caller]
    pub fn loses(&self, text: &str) {
        self.wait(&format!("{text:?} to go"), |screen| !screen.contains(text));
    }

    /// Keys by tmux's names, such as `Enter` and `C-x`.
    pub fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    /// As a terminal reports a paste.
    pub fn paste(&self, text: &str) {
        self.tmux(&["set-buffer", text]);
        self.tmux(&["paste-buffer", "-p"]);
    }

    /// Types a line at the prompt. Enter waits until the text has arrived, or it would count as part of a paste.
    #[track_caller]
    pub fn submit(&self, line: &str) {
        self.press(&["-l", line]);
        let is_at_prompt = |own: &str| own.contains(line.trim());
        self.wait(&format!("{line:?} at the prompt"), |screen| {
            screen.lines().rfind(|own| own.starts_with('❯')).is_some_and(is_at_prompt)
        });
        self.press(&["Enter"]);
    }

    /// As [`Self::submit`], for a client whose prompt has no mark. The line must not be on the screen yet.
    #[track_caller]
    pub fn submit_anywhere(&self, line: &str) {
        self.press(&["-l", line]);
        self.shows(line.trim());
        // Codex takes an Enter that follows fast typing for part of a paste.
        std::thread::sleep(std::time::Duration::from_millis(500));
        self.press(&["Enter"]);
    }

    /// Types into the open field of a dialog and confirms it. The client can drop keys that follow each other faster
    /// than it draws, and then shows the field empty again, so each step goes by the screen and is given time.
    #[track_caller]
    pub fn fill_in_dialog(&self, text: &str) {
        self.wait("the dialog to close", |_| {
            std::thread::sleep(Duration::from_secs(1));
            let screen = self.screen();
            let is_open = screen.contains("esc to cancel");
            match (is_open, screen.contains(text)) {
                (true, true) => self.press(&["Enter"]),
                (true, false) => self.press(&["-l", text]),
                (false, _) => {}
            }
            !is_open
        });
    }

    /// A left click on this text, as a terminal reports one.
    #[track_caller]
    pub fn click(&self, text: &str) {
        self.shows(text);
        let screen = self.screen();
        let place = |(row, line): (usize, &str)| Some((line[..line.find(text)?].chars().count() + 2, row + 1));
        let (column, row) = screen.lines().enumerate().find_map(place).unwrap();
        self.press(&["-l", &format!("\x1b[<0;{column};{row}M\x1b[<0;{column};{row}m")]);
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        let tmux =
            |arguments: &[&str]| self.sandbox.command("tmux").arg("-S").arg(&self.socket).args(arguments).output();
        // Left to end in good order, the client would run its last hook later, and that would start a worker.
        let client = tmux(&["display-message", "-p", "#{pane_pid}"]).ok();
        if let Some(pid) = client.and_then(|output| String::from_utf8_lossy(&output.stdout).trim().parse().ok()) {
            signal(pid, "KILL");
        }
        let _ = tmux(&["kill-server"]);
    }
}
