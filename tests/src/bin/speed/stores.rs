//! A sandbox with memories, a log and the embedding model.

use std::time::{Duration, Instant};

use fastrand::Rng;
use memlamp_core::log::{ImportedRow, LogKind};
use memlamp_core::paths::Paths;
use memlamp_core::project::Workspace;
use memlamp_ipc::{Client, ImportLog};
use memlamp_tests::{Reply, Sandbox};
use serde_json::json;

use crate::texts::{self, Subject};

const ROWS_PER_SESSION: usize = 100;

pub struct Store {
    pub sandbox: Sandbox,
    pub memories: usize,
}

impl Store {
    pub fn fill(memories: usize, rows: usize) -> Self {
        let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(1));
        sandbox.install_model();
        sandbox.set("budget.daily_calls", "1000000");
        sandbox.set("budget.daily_usd", "1000000");
        sandbox.set("log.max_megabytes", "0");
        let summary = json!({"request": "Make the build pass", "completed": "Changed the retry logic"});
        sandbox.api.judge([Reply::json(json!({"verdict": "SKIP", "summary": summary}))]);
        (0..400).for_each(|number| sandbox.write(Subject(number).file(), "export {};\n"));
        let store = Self { sandbox, memories };
        store.write_memories(&mut random);
        store.copy_vectors("kept", "main");

        let (client, workspace) = (Client::starting(&Paths::under(store.sandbox.data.clone())), store.workspace());
        store.sandbox.start_worker();
        let now = memlamp_core::clock::now();
        for first in (0..rows).step_by(5_000) {
            let rows =
                (first..first + 5_000).map(|number| row(&mut random, number, now - (rows - number) as i64 * 20_000));
            client.call(ImportLog { workspace: workspace.clone(), rows: rows.collect(), dry_run: false }).unwrap();
        }
        store.warm_up();
        store.copy_vectors("main", "kept");
        store
    }

    /// Embedding the large store takes minutes, so its vectors are kept under `target` for the next run. Their keys are
    /// digests of the model and the text.
    fn copy_vectors(&self, from: &str, to: &str) {
        self.sandbox.start_worker();
        let database = rusqlite::Connection::open(Paths::under(self.sandbox.data.clone()).database()).unwrap();
        database
            .execute("ATTACH ? AS kept", [concat!(env!("CARGO_MANIFEST_DIR"), "/../target/bench-vectors.db")])
            .unwrap();
        let sql = format!(
            "CREATE TABLE IF NOT EXISTS kept.vectors (key TEXT PRIMARY KEY, vector BLOB NOT NULL);
             INSERT OR IGNORE INTO {to}.vectors SELECT * FROM {from}.vectors"
        );
        database.execute_batch(&sql).unwrap();
    }

    pub fn write_memories(&self, random: &mut Rng) {
        for number in 0..self.memories {
            self.sandbox.write(self.sandbox.memory_path(&format!("m{number}.md")), Subject(number).memory(random));
        }
        let lines = (0..self.memories.min(190)).map(|number| format!("- [Memory {number}](m{number}.md) — a note\n"));
        self.sandbox.write(self.sandbox.memory_path("MEMORY.md"), lines.collect::<String>());
    }

    /// Returns when the indexes are built and the worker is quiet.
    pub fn warm_up(&self) {
        let client = Client::starting(&Paths::under(self.sandbox.data.clone())).within(Duration::from_secs(600));
        self.sandbox.session("warm-up").turn("warm up the index", "done");
        client.call(memlamp_core::log::LogQuery { words: Some("index".into()), ..Default::default() }).unwrap();
        // A search waits for missing vectors, but for half a minute at most.
        let search = memlamp_ipc::Recall {
            workspace: Some(self.workspace()),
            query: Some("index".into()),
            ..Default::default()
        };
        loop {
            let start = Instant::now();
            client.call(search.clone()).unwrap();
            if start.elapsed() < Duration::from_secs(10) {
                break;
            }
        }
        self.sandbox.settle();
        std::thread::sleep(Duration::from_secs(4));
    }

    fn workspace(&self) -> Workspace {
        let Sandbox { repo, config_dir, .. } = &self.sandbox;
        Workspace {
            root: repo.clone(),
            worktree: repo.clone(),
            config_dir: config_dir.clone(),
            memory_dir: self.sandbox.memory_dir_of(repo),
        }
    }

    /// Something that a scoped memory of this store is about.
    pub fn subject(&self, random: &mut Rng) -> Subject {
        Subject(random.usize(..self.memories.max(200) / 2) * 2)
    }
}

fn row(random: &mut Rng, number: usize, at: i64) -> ImportedRow {
    let (subject, length) = (Subject(random.usize(..2_000)), random.usize(100..1_500));
    let (kind, text, files_changed) = match number % 10 {
        0 => (LogKind::Prompt, subject.prompt(random), Vec::new()),
        8 => (LogKind::Answer, texts::prose(random, length / 8), Vec::new()),
        9 => (LogKind::Summary, format!("Request: {}", subject.prompt(random)), vec![subject.file()]),
        _ => (LogKind::Tool, texts::output(random, length), Vec::new()),
    };
    let (uid, session) = (format!("bench-{number:08}"), format!("past-{}", number / ROWS_PER_SESSION));
    ImportedRow {
        uid,
        at,
        kind,
        label: None,
        text,
        session,
        host: String::new(),
        files_read: vec![subject.file()],
        files_changed,
    }
}
