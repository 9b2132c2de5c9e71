//! A scratch machine: a home, a Claude Code config folder, memlamp's folder, a git repository and a mock model.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::{MockApi, Session, program, signal, wait_for, wait_until};

pub const API_KEY: &str = "sk-ant-made-up-for-tests-0123456789abcdefghij";

pub struct Sandbox {
    pub api: MockApi,
    pub home: PathBuf,
    pub config_dir: PathBuf,
    /// `MEMLAMP_HOME`.
    pub data: PathBuf,
    /// A repository with one commit, where commands run.
    pub repo: PathBuf,
    /// The whole environment of every program that is started.
    pub environment: BTreeMap<String, OsString>,
    _scratch: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Output {
    pub succeeded: bool,
    pub out: String,
    pub errors: String,
}

impl Output {
    /// Runs a command to its end, with this on its standard input.
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { succeeded: output.status.success(), out: text(&output.stdout), errors: text(&output.stderr) }
    }

    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.succeeded, "the command failed: {}{}", self.out, self.errors);
        self.out
    }
}

impl Sandbox {
    /// With the plugin installed, and runs going straight to the mock as an OpenAI-compatible provider, which is fast.
    pub fn new() -> Self {
        let sandbox = Self::with_client();
        sandbox.set("provider.url", &format!("{}/v1", sandbox.api.url()));
        sandbox
    }

    /// With the plugin installed, and runs going through the real client.
    pub fn with_client() -> Self {
        let sandbox = Self::bare("home");
        sandbox.run(&["init", "--no-model"]);
        sandbox
    }

    /// With nothing installed, and a home folder of this name.
    pub fn bare(home_name: &str) -> Self {
        let scratch = tempfile::Builder::new().prefix("memlamp-test-").tempdir().unwrap();
        let home = dunce::canonicalize(scratch.path()).unwrap().join(home_name);
        let (api, config_dir, data, repo) =
            (MockApi::start(), home.join(".claude"), home.join("memlamp"), home.join("shop"));
        fs::create_dir_all(&config_dir).unwrap();
        let client = crate::client_program().and_then(|client| Some(client.parent()?.to_owned()));
        let system = ["/usr/bin", "/bin"].map(PathBuf::from);
        let variables: [(&str, OsString); 11] = [
            ("HOME", home.clone().into()),
            ("USERPROFILE", home.clone().into()),
            ("CLAUDE_CONFIG_DIR", config_dir.clone().into()),
            ("MEMLAMP_HOME", data.clone().into()),
            ("PATH", std::env::join_paths(client.into_iter().chain(system)).unwrap()),
            ("LANG", "C.UTF-8".into()),
            ("TZ", "UTC".into()),
            ("ANTHROPIC_API_KEY", API_KEY.into()),
            ("ANTHROPIC_BASE_URL", api.url().into()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".into()),
            ("DISABLE_AUTOUPDATER", "1".into()),
        ];
        let mut environment: BTreeMap<_, _> =
            variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        environment.extend(std::env::var_os("SystemRoot").map(|root| ("SystemRoot".to_owned(), root)));
        let sandbox = Self { api, home, config_dir, data, repo, environment, _scratch: scratch };
        sandbox.create_repo(&sandbox.repo);
        sandbox
    }

    /// Gives the sandbox the embedding model, which is downloaded once and kept under `target`.
    pub fn install_model(&self) {
        static DOWNLOAD: std::sync::Once = std::sync::Once::new();
        let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/test-model");
        DOWNLOAD.call_once(|| {
            let mut init = self.memlamp(&["init", "--json"]);
            let network = ["HF_ENDPOINT", "HTTPS_PROXY", "https_proxy", "SSL_CERT_FILE"];
            init.env("MEMLAMP_HOME", &kept)
                .envs(network.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
            let report: Value = serde_json::from_str(&Output::of(&mut init, b"").success()).unwrap();
            assert!(report["model"] == true, "the embedding model is missing: {}", report["model_error"]);
        });
        for (path, bytes) in Self::files(&kept.join("models")) {
            self.write(self.data.join(path.strip_prefix(&kept).unwrap()), bytes);
        }
    }

    /// Makes a repository with one commit, on `main`. Wine has no git, and there an empty `.git` stands in.
    pub fn create_repo(&self, folder: &Path) {
        self.write(folder.join("src/auth.ts"), "export const ttl = 15;\n");
        if cfg!(windows) {
            return self.write(folder.join(".git/HEAD"), "ref: refs/heads/main\n");
        }
        self.write(self.home.join(".gitconfig"), "[user]\nname = Tester\nemail = tester@example.test\n");
        for arguments in [&["init", "-q", "-b", "main"][..], &["add", "."], &["commit", "-qm", "Start"]] {
            self.git(folder, arguments);
        }
    }

    #[track_caller]
    pub fn git(&self, folder: &Path, arguments: &[&str]) -> String {
        Output::of(self.command("git").current_dir(folder).args(arguments), b"").success()
    }

    /// Writes a file, with its folders. A relative path is in the repository.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Any program, in the repository, with the sandbox's environment and no other.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.environment).current_dir(if self.repo.exists() {
            &self.repo
        } else {
            &self.home
        });
        command
    }

    pub fn memlamp(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(program("memlamp"));
        command.args(arguments);
        command
    }

    /// What `memlamp ARGUMENTS` prints. It must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        self.run_in(&self.repo, arguments)
    }

    #[track_caller]
    pub fn run_in(&self, folder: &Path, arguments: &[&str]) -> String {
        Output::of(self.memlamp(arguments).current_dir(folder), b"").success()
    }

    /// The error that `memlamp ARGUMENTS` prints. It must fail.
    #[track_caller]
    pub fn fail(&self, arguments: &[&str]) -> String {
        let output = Output::of(&mut self.memlamp(arguments), b"");
        assert!(!output.succeeded, "memlamp {arguments:?} succeeded: {}", output.out);
        output.errors
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.json_in(&self.repo, arguments)
    }

    #[track_caller]
    pub fn json_in(&self, folder: &Path, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run_in(folder, &[&["--json"], arguments].concat())).unwrap()
    }

    /// One field of each item of a command's list, as text.
    #[track_caller]
    pub fn column(&self, arguments: &[&str], field: &str) -> Vec<String> {
        let text = |item: &Value| item[field].as_str().map_or_else(|| item[field].to_string(), str::to_owned);
        self.json(arguments).as_array().unwrap().iter().map(text).collect()
    }

    #[track_caller]
    pub fn set(&self, key: &str, value: &str) {
        self.run(&["config", key, value]);
    }

    pub fn status(&self) -> Value {
        self.json(&["status"])
    }

    /// A session in the repository that has started, and whose worker is up. Its hooks are played by the test.
    pub fn session(&self, id: &str) -> Session<'_> {
        self.start_worker();
        let session = Session::new(self, id, &self.repo);
        session.start("startup");
        session
    }

    pub fn start_worker(&self) -> u64 {
        self.run(&["runs", "--limit", "0"]);
        wait_for("the worker", || self.status()["worker_pid"].as_u64())
    }

    pub fn kill_worker(&self) {
        if let Some(pid) = self.status()["worker_pid"].as_u64() {
            signal(pid, "KILL");
            wait_until("the worker to die", || self.status()["worker_pid"] != pid);
        }
    }

    /// Waits until no run is pending, and returns every project's runs, newest first.
    #[track_caller]
    pub fn settle(&self) -> Vec<Value> {
        self.start_worker();
        wait_until("the runs to finish", || self.status()["pending_runs"] == 0);
        self.json(&["runs", "--all", "--limit", "10000"]).as_array().unwrap().clone()
    }

    /// Waits until the project's newest run is in this state, and returns it.
    #[track_caller]
    pub fn wait_for_run(&self, state: &str) -> Value {
        wait_for(&format!("a run that is {state}"), || {
            Some(self.json(&["runs"])[0].clone()).filter(|run| run["state"] == state)
        })
    }

    /// The text of every row in the log, of every project.
    pub fn log(&self) -> String {
        self.column(&["log", "--all", "--limit", "1000000"], "text").join("\n")
    }

    /// The client's memory folder for the project at `root`.
    pub fn memory_dir_of(&self, root: &Path) -> PathBuf {
        let letter = |unit| char::from_u32(u32::from(unit)).filter(char::is_ascii_alphanumeric).unwrap_or('-');
        let slug: String = root.to_string_lossy().encode_utf16().map(letter).collect();
        self.config_dir.join("projects").join(slug).join("memory")
    }

    /// A file in the repository's personal memory folder.
    pub fn memory_path(&self, name: &str) -> PathBuf {
        self.memory_dir_of(&self.repo).join(name)
    }

    pub fn memory(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.memory_path(name)).ok()
    }

    /// Every file under `folder`, with its bytes.
    pub fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let files = |path: PathBuf| match path.is_dir() {
            true => Self::files(&path),
            false => {
                BTreeMap::from_iter(path.is_file().then(|| fs::read(&path).ok()).flatten().map(|bytes| (path, bytes)))
            }
        };
        entries.flat_map(files).collect()
    }

    /// All that memlamp has kept or sent, in lowercase as the word index has it: every byte of its folder and of the
    /// memory folders, and its requests.
    pub fn kept_and_sent(&self) -> String {
        let memories = Self::files(&self.config_dir.join("projects"))
            .into_iter()
            .filter(|(path, _)| path.parent().unwrap().ends_with("memory"));
        let files = Self::files(&self.data).into_iter().chain(memories).chain(Self::files(&self.repo.join(".memlamp")));
        let files = files.map(|(path, bytes)| format!("{}\n{}", path.display(), String::from_utf8_lossy(&bytes)));
        files.chain(self.api.ours().into_iter().map(|request| request.raw)).collect::<String>().to_ascii_lowercase()
    }

    #[track_caller]
    pub fn assert_nowhere(&self, markers: &[&str]) {
        let everything = self.kept_and_sent();
        for marker in markers {
            if let Some(at) = everything.find(&marker.to_ascii_lowercase()) {
                let around =
                    everything.floor_char_boundary(at.saturating_sub(150))..everything.ceil_char_boundary(at + 100);
                panic!("memlamp kept or sent {marker}: {:?}", &everything[around]);
            }
        }
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.api.release();
        let _ = self.memlamp(&["worker", "stop"]).output();
    }
}
