CREATE TABLE projects (
    id INTEGER PRIMARY KEY,
    root TEXT NOT NULL,
    config_dir TEXT NOT NULL,
    memory_dir TEXT NOT NULL,
    last_seen INTEGER NOT NULL,
    UNIQUE (root, config_dir)
) STRICT;

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL, -- the client's id
    project INTEGER NOT NULL,
    worktree TEXT NOT NULL,
    transcript TEXT,
    launch TEXT, -- JSON, without secrets
    seen_from_start INTEGER NOT NULL,
    sensitive INTEGER NOT NULL DEFAULT 0,
    UNIQUE (key, project)
) STRICT;

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL,
    prompt_id TEXT,
    started INTEGER NOT NULL,
    ended INTEGER,
    answered INTEGER NOT NULL DEFAULT 0,
    model TEXT,
    effort TEXT,
    without_observations INTEGER NOT NULL DEFAULT 0,
    without_summary INTEGER NOT NULL DEFAULT 0,
    run INTEGER
) STRICT;
CREATE INDEX turns_by_session ON turns (session);
CREATE INDEX turns_by_run ON turns (run);

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,
    project INTEGER NOT NULL,
    session INTEGER NOT NULL,
    turn INTEGER,
    at INTEGER NOT NULL,
    logged INTEGER NOT NULL, -- retention counts from here, so imported rows get their full time
    kind TEXT NOT NULL,
    label TEXT,
    error TEXT, -- a digest of a failed command's error
    files_read TEXT NOT NULL, -- JSON
    files_changed TEXT NOT NULL, -- JSON
    text TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_project ON events (project, at);
CREATE INDEX events_by_session ON events (session, turn);
CREATE INDEX events_by_error ON events (project, error) WHERE error IS NOT NULL;
CREATE INDEX events_by_kind ON events (project, kind, at);

CREATE TABLE event_files (
    path TEXT NOT NULL,
    project INTEGER NOT NULL,
    is_note INTEGER NOT NULL, -- a summary or an observation of a turn that changed the file
    event INTEGER NOT NULL,
    PRIMARY KEY (path, project, is_note, event)
) STRICT, WITHOUT ROWID;

-- Holds words that memlamp has already split, and no copy of the text. Rows are added after their event's commit.
CREATE VIRTUAL TABLE event_words USING fts5 (words, content = '', contentless_delete = 1, tokenize = 'porter unicode61');

CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL,
    session INTEGER,
    source TEXT NOT NULL,
    state TEXT NOT NULL,
    obstacle TEXT,
    attempts INTEGER NOT NULL DEFAULT 0,
    not_before INTEGER,
    at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    duration INTEGER NOT NULL DEFAULT 0,
    model TEXT,
    forked INTEGER NOT NULL DEFAULT 0,
    calls INTEGER NOT NULL DEFAULT 0,
    input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    cost REAL NOT NULL DEFAULT 0,
    added INTEGER NOT NULL DEFAULT 0,
    removed INTEGER NOT NULL DEFAULT 0,
    to_save TEXT, -- the judge's finding, kept so that a retry need not ask again
    reason TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX runs_by_project ON runs (project);
CREATE INDEX runs_by_session ON runs (session);
CREATE INDEX runs_by_state ON runs (state, changed_at);

CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    path TEXT NOT NULL,
    place TEXT NOT NULL,
    added INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    origin TEXT NOT NULL, -- JSON
    before BLOB,
    after BLOB
) STRICT;
CREATE INDEX changes_by_run ON changes (run);
CREATE INDEX changes_by_path ON changes (path);

-- Holds rows only while files are being written. Any that a start finds are taken back.
CREATE TABLE journal (path TEXT NOT NULL, before BLOB, after BLOB) STRICT;

-- Each memory file as it was last seen, so that an edit from outside can be undone.
CREATE TABLE snapshot_folders (folder TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TABLE snapshots (
    folder TEXT NOT NULL,
    name TEXT NOT NULL,
    stamp TEXT NOT NULL,
    bytes BLOB NOT NULL,
    UNIQUE (folder, name)
) STRICT;
CREATE INDEX snapshot_stamps ON snapshots (folder, name, stamp);

CREATE TABLE uses (path TEXT PRIMARY KEY, at INTEGER NOT NULL, why TEXT NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE vectors (key TEXT PRIMARY KEY, vector BLOB NOT NULL) STRICT;

CREATE TABLE spend (
    day TEXT PRIMARY KEY,
    calls INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost REAL NOT NULL
) STRICT, WITHOUT ROWID;
