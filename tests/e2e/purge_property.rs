//! Random runs, edits, renames, shares, undos and purges. Each text has a marker of its own, which shows where it went.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use memlamp_tests::{Output, Sandbox, Session};
use serde_json::json;

use crate::identity::{memory_text, run_of};

const STEPS: usize = 40;
/// Few, so that one memory often takes the name that another had.
const NAMES: [&str; 3] = ["deploy.md", "prices.md", "style.md"];
const WORDS: [&str; 24] = [
    "builds", "carts", "orders", "invoices", "images", "tokens", "queues", "backups", "refunds", "coupons", "emails",
    "reports", "fonts", "routes", "caches", "locales", "vendors", "parcels", "ledgers", "badges", "banners", "audits",
    "drafts", "quotas",
];

struct World<'a> {
    sandbox: &'a Sandbox,
    random: fastrand::Rng,
    /// Each with the markers of its turns.
    sessions: Vec<(Session<'a>, Vec<String>)>,
    purged: Vec<String>,
    /// The markers that a person wrote, each of which the history has seen.
    typed: Vec<String>,
    count: usize,
}

impl World<'_> {
    fn marker(&mut self) -> String {
        self.count += 1;
        format!("mk{}qz", self.count)
    }

    fn sentence(&mut self, marker: &str) -> String {
        let [one, other] = [(); 2].map(|()| self.random.choice(WORDS).unwrap());
        format!("The {one} of {marker} have {other}.")
    }

    fn files(&self) -> BTreeMap<PathBuf, String> {
        let folders = [self.sandbox.memory_path(""), self.sandbox.repo.join(".memlamp/memories")];
        let files = folders.iter().flat_map(|folder| Sandbox::files(folder));
        let files = files.filter(|(path, _)| !path.ends_with("MEMORY.md") && !path.ends_with("README.md"));
        files.map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())).collect()
    }

    fn markers_in_files(&self) -> BTreeSet<String> {
        let text: String = self.files().into_values().collect();
        (1..=self.count).map(|number| format!("mk{number}qz")).filter(|marker| text.contains(marker)).collect()
    }

    fn some_file(&mut self, is_personal: bool) -> Option<(PathBuf, String)> {
        let files = self.files().into_iter();
        let fitting = files.filter(|(path, _)| !is_personal || !path.starts_with(&self.sandbox.repo));
        self.random.choice(Vec::from_iter(fitting))
    }

    fn attempt(&self, arguments: &[&str]) {
        let output = Output::of(&mut self.sandbox.memlamp(arguments), b"");
        println!("{arguments:?}: {}", output.errors.trim());
        let is_refusal = ["conflicts with", "already", "nothing to undo", "only a"]
            .iter()
            .any(|words| output.errors.contains(words));
        assert!(output.succeeded || is_refusal, "{output:?}");
    }

    fn play_a_turn(&mut self) {
        let marker = self.marker();
        let sentence = self.sentence(&marker);
        let quote = format!("remember this: {sentence}");
        let name = |path: &PathBuf| path.file_name().unwrap().display().to_string();
        let write = |name: &str, content: String| json!([{"name": name, "content": content, "quote": quote}]);
        let delete = |path| json!([{"name": name(path), "reason": "replaced", "quote": quote}]);
        let (old, other) = (self.some_file(true), self.some_file(true));
        let draft = match (self.random.u8(..9), &old, &other) {
            (0 | 1, Some((path, text)), _) => json!({"write": write(&name(path), format!("{text}{sentence}\n"))}),
            (2, Some((path, text)), _) => {
                json!({"write": write(&name(path), format!("{} with {marker}.\n", text.trim_end_matches(['.', '\n'])))})
            }
            (3, Some((path, _)), _) => json!({"write": write(&name(path), memory_text(&sentence, &sentence))}),
            (4, Some((path, _)), _) => json!({"delete": delete(path)}),
            (5, Some((path, text)), Some((merged, merged_text))) if path != merged => {
                let body = merged_text.rsplit("---\n").next().unwrap();
                json!({"write": write(&name(path), format!("{text}{body}{sentence}\n")), "delete": delete(merged)})
            }
            _ => {
                let free = self.random.choice(NAMES).filter(|name| self.sandbox.memory(name).is_none());
                let name = free.map_or(format!("{marker}.md"), Into::into);
                json!({"write": write(&name, memory_text(&sentence, &sentence))})
            }
        };
        let number = self.random.usize(..self.sessions.len());
        let (session, markers) = &mut self.sessions[number];
        markers.push(marker);
        let run = run_of(self.sandbox, session, &quote, draft.clone());
        println!("run {} of {} is {}: {draft}", run["id"], session.id, run["state"]);
    }

    fn edit_by_hand(&mut self) {
        let Some((path, text)) = self.some_file(false) else { return };
        let renamed = path.with_file_name(format!("file{}.md", self.random.u32(..)));
        let kind = self.random.u8(..7);
        println!("hand edit {kind} of {} (new name {})", path.display(), renamed.display());
        match kind {
            0 | 1 => {
                let marker = self.marker();
                let line = format!("A note on {marker} by hand{}.", self.count);
                self.sandbox.write(&path, format!("{text}{line}\n"));
                self.typed.push(marker);
            }
            2 => self.sandbox.write(&path, text.replace(" have ", " often have ")),
            3 => self.sandbox.write(renamed, text),
            4 => std::fs::remove_file(path).unwrap(),
            _ => std::fs::rename(path, renamed).unwrap(),
        }
        // A new worker compares the folders, however soon after the edit it is asked.
        self.sandbox.run(&["worker", "stop"]);
        self.sandbox.run(&["runs"]);
    }

    fn use_a_command(&mut self) {
        let (kind, file) = (self.random.u8(..5), self.some_file(false));
        match (kind, file.as_ref().and_then(|(path, _)| path.to_str())) {
            (0, Some(path)) => self.attempt(&["update", path, "--priority", "always"]),
            (1, Some(path)) => self.attempt(&["forget", path]),
            (2 | 3, Some(path)) => self.attempt(&["share", path]),
            _ => {
                let marker = self.marker();
                let sentence = self.sentence(&marker);
                self.attempt(&["remember", &sentence]);
                self.typed.push(marker);
            }
        }
    }

    fn undo_or_approve(&mut self) {
        let (verb, states) = if self.random.u8(..3) == 0 { ("approve", "undone,held") } else { ("undo", "updated") };
        let Some(id) = self.random.choice(self.sandbox.column(&["runs", "--state", states, "--limit", "5"], "id"))
        else {
            return;
        };
        let (before, shown) = (self.markers_in_files(), self.sandbox.run(&["runs", &id]));
        self.attempt(&[verb, &id]);
        for lost in before.difference(&self.markers_in_files()) {
            assert!(shown.contains(lost), "{verb} lost {lost}, which is not in:\n{shown}");
        }
    }

    fn purge(&mut self) {
        let (number, id) = (self.random.usize(..self.sessions.len()), self.marker().replace("mk", "session"));
        let next = (Session::new(self.sandbox, &id, &self.sandbox.repo), Vec::new());
        let (session, markers) = std::mem::replace(&mut self.sessions[number], next);
        let (before, files) = (self.markers_in_files(), self.files());
        println!("purge {} with {markers:?}", session.id);
        self.sandbox.run(&["purge", "--session", &session.id, "--yes"]);
        self.sandbox.api.forget_requests();
        self.purged.extend(markers);

        let after = self.markers_in_files();
        let lost: Vec<_> = before.difference(&after).filter(|marker| !self.purged.contains(marker)).collect();
        assert!(lost.is_empty(), "lost {lost:?} from {files:#?}, leaving {:#?}", self.files());
        self.assert_purged_are_gone();
        let kept = self.sandbox.kept_and_sent();
        let lost: Vec<_> = self.typed.iter().filter(|marker| !kept.contains(*marker)).collect();
        assert!(lost.is_empty(), "neither a file nor the history has {lost:?}");
    }

    fn assert_purged_are_gone(&self) {
        self.sandbox.assert_nowhere(&Vec::from_iter(self.purged.iter().map(String::as_str)));
    }
}

fn interleave(seed: u64) {
    println!("seed {seed}");
    let sandbox = &Sandbox::new();
    let sessions = ["one", "two", "three"].map(|id| (sandbox.session(id), Vec::new())).into();
    let random = fastrand::Rng::with_seed(seed);
    let mut world = World { sandbox, random, sessions, purged: Vec::new(), typed: Vec::new(), count: 0 };
    for _ in 0..STEPS {
        match world.random.u8(..20) {
            0..=7 => world.play_a_turn(),
            8..=11 => world.edit_by_hand(),
            12..=14 => world.use_a_command(),
            15..=17 => world.undo_or_approve(),
            _ => world.purge(),
        }
    }
    for _ in 0..3 {
        world.purge();
        world.undo_or_approve();
    }
    world.assert_purged_are_gone();
    assert!(!world.purged.is_empty(), "seed {seed} tried too little");
}

/// `MEMLAMP_TEST_SEEDS=50` tries more, and `MEMLAMP_TEST_FIRST_SEED` says where to begin.
#[test]
fn no_purged_marker_is_left_anywhere_and_no_other_text_is_lost() {
    let number = |name, usual| std::env::var(name).map_or(usual, |number| number.parse::<u64>().unwrap());
    let first = number("MEMLAMP_TEST_FIRST_SEED", 1);
    (first..first + number("MEMLAMP_TEST_SEEDS", 3)).for_each(interleave);
}
