use memlamp_core::log::{ImportedRow, LogKind, LogQuery};
use memlamp_core::project::Workspace;
use tempfile::TempDir;

use crate::Store;

struct Log {
    store: Store,
    rows: i64,
    _folder: TempDir,
}

fn project(name: &str) -> Workspace {
    Workspace { root: name.into(), worktree: name.into(), config_dir: "config".into(), memory_dir: "memory".into() }
}

impl Log {
    fn of(texts: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut log = Self { store: Store::open(&folder.path().join("log.db")).unwrap(), rows: 0, _folder: folder };
        log.add("shop", LogKind::Prompt, &[], texts);
        log
    }

    /// A row's time is its id.
    fn add(&mut self, name: &str, kind: LogKind, files: &[&str], texts: &[&str]) {
        let row = |text: &&str| {
            self.rows += 1;
            ImportedRow {
                uid: self.rows.to_string(),
                at: self.rows,
                kind,
                label: None,
                text: text.to_string(),
                session: format!("{name}-session"),
                host: String::new(),
                files_read: files.iter().map(ToString::to_string).collect(),
                files_changed: Vec::new(),
            }
        };
        let rows: Vec<_> = texts.iter().map(row).collect();
        self.store.import_rows(&project(name), &rows, false).unwrap();
        while self.store.index_words(1 << 20).unwrap() {}
    }

    fn ids(&self, query: LogQuery) -> Vec<i64> {
        self.store.search(&query).unwrap().iter().map(|row| row.id).collect()
    }
}

fn words(text: &str) -> LogQuery {
    LogQuery { words: Some(text.into()), ..LogQuery::default() }
}

#[test]
fn rows_with_more_and_rarer_words_come_first_and_then_the_newest() {
    let log = Log::of(&["deploys failed on staging", "staging is up", "deploy done", "deploy again", "lunch"]);
    assert_eq!(log.ids(words("when did we deploy to staging?")), [1, 2, 4, 3]);
}

#[test]
fn a_short_row_comes_before_a_long_one_with_the_same_words() {
    assert_eq!(Log::of(&["the cache", &format!("cache {}", "output ".repeat(300))]).ids(words("cache")), [1, 2]);
}

#[test]
fn parts_of_identifiers_starts_of_words_chinese_and_japanese_are_found() {
    let log =
        Log::of(&["call refreshToken()", "数据库迁移失败", "デプロイに失敗した", "MAX_RETRY_COUNT", "kubernetes"]);
    for (text, id) in
        [("token", 1), ("refreshtoken", 1), ("迁移", 2), ("库", 2), ("デプロイ", 3), ("retry", 4), ("kube", 5)]
    {
        assert_eq!(log.ids(words(text)), [id], "{text}");
    }
}

#[test]
fn query_syntax_is_only_text() {
    let log = Log::of(&["near the end"]);
    assert_eq!(log.ids(words("NEAR(\"end* OR -x:")), [1]);
    for text in ["\"", "*", "xqzvk", "\u{345}"] {
        assert!(log.ids(words(text)).is_empty(), "{text}");
    }
}

#[test]
fn filters_apply_before_the_limit_however_many_newer_rows_match() {
    let mut log = Log::of(&[]);
    log.add("old", LogKind::Summary, &["src/auth/login.rs"], &["build cache"]);
    log.add("busy", LogKind::Tool, &[], &["build"; 3_000]);
    log.add("busy", LogKind::Tool, &[], &["cache"; 3_000]);
    let first = LogQuery { limit: Some(1), ..words("build") };
    assert_eq!(log.ids(first.clone()), [3_001]);
    for query in [
        LogQuery { workspace: Some(project("old")), ..first.clone() },
        LogQuery { kinds: vec![LogKind::Summary], ..first.clone() },
        LogQuery { file: Some("src/auth/".into()), ..first.clone() },
        LogQuery { session: Some("old-".into()), ..first.clone() },
        LogQuery { until: Some(2), ..first.clone() },
        LogQuery { words: Some("build cache".into()), ..first.clone() },
    ] {
        assert_eq!(log.ids(query.clone()), [1], "{query:?}");
    }
    assert!(log.ids(LogQuery { file: Some("src/au".into()), ..first.clone() }).is_empty());
    assert!(log.ids(LogQuery { workspace: Some(project("unknown")), ..first }).is_empty());
}

#[test]
fn a_large_project_is_found_behind_the_newer_rows_of_another() {
    let mut log = Log::of(&["build"; 26_000]);
    log.add("busy", LogKind::Tool, &[], &["build"; 3_000]);
    assert_eq!(
        log.ids(LogQuery { workspace: Some(project("shop")), limit: Some(2), ..words("build") }),
        [26_000, 25_999]
    );
}

#[test]
fn a_timeline_holds_the_neighbours_in_the_same_session() {
    let mut log = Log::of(&["a", "b", "c"]);
    log.add("other", LogKind::Prompt, &[], &["d"]);
    log.add("shop", LogKind::Answer, &[], &["e", "f"]);
    assert_eq!(log.ids(LogQuery { around: Some(3), limit: Some(3), ..LogQuery::default() }), [2, 3, 5]);
    assert_eq!(log.ids(LogQuery { before: Some(3), ..LogQuery::default() }), [2, 1]);
}
