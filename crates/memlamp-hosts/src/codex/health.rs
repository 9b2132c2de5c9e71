//! Whether Codex will run our hooks.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use memlamp_core::text;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::config::{self, Config};
use super::plugin::{self, ID};
use crate::PluginProblem;

const SERVER_TIMEOUT: Duration = Duration::from_secs(20);

fn untrusted() -> PluginProblem {
    PluginProblem {
        message: "Codex runs no hook until you trust it, so nothing is recorded or recalled there".to_owned(),
        remedy: "Start `codex` and trust memlamp's hooks when it asks, or type /hooks there.".to_owned(),
    }
}

/// Codex's key for each of our hooks.
fn hook_keys() -> Vec<String> {
    let hooks: Value = serde_json::from_str(plugin::HOOKS).unwrap_or_default();
    let key = |event: &String| {
        let words = event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
        format!("{ID}:hooks/hooks.json:{}:0:0", String::from_iter(words.skip(1)))
    };
    hooks["hooks"].as_object().into_iter().flat_map(|events| events.keys()).map(key).collect()
}

/// What Codex last said of the user's trust. It is kept beside the plugin, and is no part of it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Verdict {
    /// A digest of the trust and of the plugin that it was about.
    subject: String,
    /// A digest of the path, the size and the time of the program that gave it.
    program: String,
    is_stale: bool,
}

impl Verdict {
    fn file(config_dir: &Path) -> PathBuf {
        plugin::folder(config_dir).join("trust.json")
    }

    fn read(config_dir: &Path) -> Self {
        serde_json::from_slice(&std::fs::read(Self::file(config_dir)).unwrap_or_default()).unwrap_or_default()
    }

    fn subject(config: &Config, config_dir: &Path) -> String {
        let hashes = |key: &String| {
            ["trusted_hash", "trusted_content_hash"].map(|name| config.get(&["hooks", "state", key, name])?.as_str())
        };
        let hashes = Vec::from_iter(hook_keys().iter().map(hashes));
        text::digest(format!("{hashes:?}{:?}", plugin::cached_files(config_dir)))
    }
}

/// As far as its files can tell.
pub(super) fn problem(config_dir: &Path) -> Option<PluginProblem> {
    let config = match Config::read(config_dir) {
        Ok(config) => config,
        Err(error) => {
            return Some(PluginProblem { message: error.to_string(), remedy: "Correct that file.".to_owned() });
        }
    };
    problem_in(&config, config_dir).or_else(|| {
        let verdict = Verdict::read(config_dir);
        (verdict.is_stale && verdict.subject == Verdict::subject(&config, config_dir)).then(untrusted)
    })
}

/// Asks Codex whether the trust holds, once for each change to the trust, the plugin or Codex. Says whether it asked.
pub(super) fn review(program: &Path, config_dir: &Path) -> bool {
    let Some(config) = Config::read(config_dir).ok().filter(|config| problem_in(config, config_dir).is_none()) else {
        return false;
    };
    let stamp = program.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
    let (subject, stamp) = (Verdict::subject(&config, config_dir), text::digest(format!("{program:?}{stamp:?}")));
    let last = Verdict::read(config_dir);
    if (&last.subject, &last.program) == (&subject, &stamp) {
        return false;
    }
    let verdict = Verdict { subject, program: stamp, is_stale: ask(program, config_dir) == Some(untrusted()) };
    // This makes no folder, so nothing is left of a plugin that was removed meanwhile.
    std::fs::write(Verdict::file(config_dir), serde_json::to_vec(&verdict).unwrap_or_default()).is_ok()
}

fn problem_in(config: &Config, config_dir: &Path) -> Option<PluginProblem> {
    let problem = |message: String, remedy: &str| Some(PluginProblem { message, remedy: remedy.to_owned() });
    if !plugin::is_installed(config_dir) || config.get(&["plugins", ID]).is_none() {
        return Some(PluginProblem::missing(config_dir, "Run `memlamp init`, or `memlamp hosts off codex`."));
    }
    let switches = [&["plugins", ID, "enabled"][..], &["features", "plugins"], &["features", "hooks"]];
    if let Some(keys) = switches.iter().find(|keys| config.is_false(keys)) {
        let (key, file) = (keys.join("."), config::file(config_dir));
        let message = format!("{key} is false in {}, so nothing is recorded or recalled in Codex", file.display());
        return problem(message, "Edit that file to remove that setting, then restart Codex.");
    }
    let keys = hook_keys();
    if keys.iter().any(|key| config.get(&["hooks", "state", key, "trusted_hash"]).is_none()) {
        return Some(untrusted());
    }
    let off = keys.iter().find(|key| config.is_false(&["hooks", "state", key, "enabled"]))?;
    problem(format!("The hook {off} is switched off in Codex"), "Type /hooks there, and switch it on.")
}

/// Only Codex knows whether the hashes that the user trusted still match. `None` also if it does not say.
pub(super) fn ask(program: &Path, config_dir: &Path) -> Option<PluginProblem> {
    let listed = list_hooks(program, config_dir)?;
    let hooks = listed.pointer("/result/data/0/hooks")?.as_array()?;
    let ours: Vec<_> = hooks.iter().filter(|hook| hook["pluginId"] == ID).collect();
    if ours.is_empty() {
        let message = "Codex does not load memlamp's hooks".to_owned();
        let remedy = format!("Run `codex plugin add {ID}`. If that is refused, ask your administrator.");
        return Some(PluginProblem { message, remedy });
    }
    ours.iter().any(|hook| hook["trustStatus"] == "untrusted" || hook["trustStatus"] == "modified").then(untrusted)
}

fn list_hooks(program: &Path, config_dir: &Path) -> Option<Value> {
    let mut command = Command::new(program);
    command.arg("app-server").env(super::CONFIG_VARIABLE, config_dir);
    memlamp_core::program::hide_window(&mut command);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let (mut stdin, stdout) = server.stdin.take().zip(server.stdout.take())?;
    let client = json!({"name": "memlamp", "version": env!("CARGO_PKG_VERSION")});
    for request in [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {"cwds": [config_dir.to_string_lossy()]}}),
    ] {
        // A server that has gone gives no answer below.
        let _ = writeln!(stdin, "{request}");
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let lines = BufReader::new(stdout).lines().map_while(Result::ok);
        sender.send(lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok()).find(|reply| reply["id"] == 2))
    });
    let reply = receiver.recv_timeout(SERVER_TIMEOUT).ok().flatten();
    drop(stdin);
    let _ = server.kill().and_then(|()| server.wait());
    reply
}
