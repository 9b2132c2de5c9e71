-- A project is its root. A workspace is a project under one config folder, with the personal memories that it has there.
ALTER TABLE projects RENAME TO old_projects;
CREATE TABLE projects (id INTEGER PRIMARY KEY, root TEXT NOT NULL UNIQUE) STRICT;
CREATE TABLE workspaces (
    id INTEGER PRIMARY KEY,
    project INTEGER NOT NULL,
    config_dir TEXT NOT NULL,
    memory_dir TEXT NOT NULL,
    last_seen INTEGER NOT NULL,
    UNIQUE (project, config_dir)
) STRICT;
INSERT INTO projects SELECT min(id), root FROM old_projects GROUP BY root;
INSERT INTO workspaces SELECT o.id, p.id, config_dir, memory_dir, last_seen FROM old_projects o JOIN projects p USING (root);
DROP TABLE old_projects;
UPDATE events SET project = w.project FROM workspaces w WHERE w.id = events.project AND w.project != w.id;
UPDATE OR REPLACE event_files SET project = w.project FROM workspaces w WHERE w.id = event_files.project AND w.project != w.id;

ALTER TABLE sessions RENAME COLUMN project TO workspace;
-- Empty for a session that was imported, or logged before sessions had a host.
ALTER TABLE sessions ADD COLUMN host TEXT NOT NULL DEFAULT '';

-- For a tool, `text` is its input. An author is 'user', 'agent', 'local' or 'outside'.
ALTER TABLE events ADD COLUMN author TEXT NOT NULL DEFAULT 'local';
ALTER TABLE events ADD COLUMN output_author TEXT;
ALTER TABLE events ADD COLUMN output TEXT;
UPDATE events SET author = iif(kind = 'prompt', 'user', 'agent') WHERE kind IN ('prompt', 'answer', 'proposal');
-- Format 2 joined the two at an arrow, and did not note where output came from. The safe guess is from outside.
UPDATE events SET
    author = 'agent',
    text = iif(instr(text, char(10, 8594, 32)), substr(text, 1, instr(text, char(10, 8594, 32)) - 1), text),
    output = iif(instr(text, char(10, 8594, 32)), substr(text, instr(text, char(10, 8594, 32)) + 3), NULL),
    output_author = iif(instr(text, char(10, 8594, 32)), 'outside', NULL)
WHERE kind IN ('tool', 'tool_failure');

-- Whether a pause began during the turn.
ALTER TABLE turns ADD COLUMN is_cut INTEGER NOT NULL DEFAULT 0;
-- How far the host's transcript is still to be read for it: 'to_last_row', 'to_end', or not at all.
ALTER TABLE turns ADD COLUMN dialogs TEXT;
CREATE INDEX unread_turns ON turns (id) WHERE dialogs IS NOT NULL;

ALTER TABLE runs RENAME COLUMN source TO kind;
ALTER TABLE runs RENAME COLUMN obstacle TO blocked_by;
-- Both `project` and `workspace` are 0 for an edit of a global memory from outside.
ALTER TABLE runs ADD COLUMN workspace INTEGER NOT NULL DEFAULT 0;
UPDATE runs SET workspace = project, project = coalesce((SELECT project FROM workspaces WHERE id = runs.project), project);
UPDATE runs SET state = 'rejected' WHERE state = 'skipped' AND reason = 'rejected';
-- Whether the judge has passed it on to the drafter, and with what words, if any.
ALTER TABLE runs ADD COLUMN is_judged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs RENAME COLUMN to_save TO finding;
UPDATE runs SET is_judged = 1, finding = nullif(finding, '') WHERE finding IS NOT NULL;
-- A waiting run is not tried before `retry_at`. A failed one may get another try once a later call has worked.
ALTER TABLE runs RENAME COLUMN not_before TO retry_at;
ALTER TABLE runs ADD COLUMN awaits_working_call INTEGER NOT NULL DEFAULT 0;
UPDATE runs SET awaits_working_call = retry_at > 0, retry_at = NULL WHERE retry_at IN (0, 9223372036854775807);
-- How often it has been written: never if it is only a draft, and more than once if it was undone and restored.
ALTER TABLE runs ADD COLUMN writes INTEGER NOT NULL DEFAULT 0;
UPDATE runs SET writes = 1 WHERE state IN ('updated', 'undone');

CREATE TABLE replies (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    step TEXT NOT NULL,
    prompt_version TEXT NOT NULL,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX replies_by_run ON replies (run);

-- Each version of a memory file, once, however many changes and memories have it.
CREATE TABLE contents (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, bytes BLOB NOT NULL) STRICT;

-- The memories that exist, each as it was last seen. The id is the memory's identity.
CREATE TABLE memories (
    id INTEGER PRIMARY KEY,
    folder TEXT NOT NULL,
    name TEXT NOT NULL,
    place TEXT NOT NULL,
    content INTEGER NOT NULL,
    stamp TEXT NOT NULL DEFAULT '', -- empty makes the next look compare the bytes
    file_id TEXT, -- what the file system knows it by, under any name
    link TEXT, -- its target, if it is a symlink
    modified INTEGER, -- the file's own time
    written INTEGER, -- when its text was written, if the file has since been changed in other ways
    UNIQUE (folder, name)
) STRICT;
CREATE INDEX memories_by_content ON memories (content);
ALTER TABLE snapshot_folders RENAME TO seen_folders;

-- The old changes and snapshots are carried over by code, which works out the identities.
ALTER TABLE changes RENAME TO old_changes;
CREATE TABLE changes (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT, -- the order in which changes were made; it never changes
    run INTEGER NOT NULL,
    write INTEGER NOT NULL, -- which of the run's writes it belongs to; 0 is a draft
    memory INTEGER, -- absent from a draft of a new memory
    path TEXT NOT NULL,
    place TEXT NOT NULL,
    added INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    before INTEGER,
    after INTEGER,
    modified INTEGER, -- the file's own time, for an edit from outside
    link TEXT,
    origin TEXT -- JSON
) STRICT;
CREATE INDEX changes_of_run ON changes (run, write);
CREATE INDEX changes_of_memory ON changes (memory);
CREATE INDEX deletions ON changes (before) WHERE after IS NULL;

ALTER TABLE journal ADD COLUMN link TEXT;

-- When a session's agent was changing a memory file by itself. `until` is absent while it may still be.
CREATE TABLE agent_writes (session INTEGER NOT NULL, path TEXT NOT NULL, since INTEGER NOT NULL, until INTEGER) STRICT;

INSERT INTO counters SELECT 'clock trusted', logged FROM events ORDER BY logged DESC LIMIT 1;

-- Each time that a check held an action. Checks that fired together share an event.
CREATE TABLE stops (
    event TEXT NOT NULL,
    check_id TEXT NOT NULL,
    version TEXT NOT NULL, -- a digest of the memory as it then was
    project INTEGER NOT NULL,
    session INTEGER, -- absent, and `action` empty, once the session has left the log
    at INTEGER NOT NULL,
    action TEXT NOT NULL,
    is_heeded INTEGER, -- absent until the agent has heeded or overruled it
    ends_streak INTEGER NOT NULL DEFAULT 0, -- the user has since switched the check on again
    UNIQUE (event, check_id, version)
) STRICT;
CREATE INDEX stops_of_check ON stops (check_id, at);

-- What is known of a check besides its text. `root` is its project's, or empty for a global memory.
CREATE TABLE check_marks (root TEXT NOT NULL, check_id TEXT NOT NULL, mark TEXT NOT NULL, PRIMARY KEY (root, check_id, mark))
    STRICT, WITHOUT ROWID;

-- Thai, Lao, Burmese and Khmer are now split into pairs of characters, so a log that has any is indexed again.
DELETE FROM counters WHERE name = 'indexed_until' AND EXISTS (
    SELECT 1 FROM events WHERE length(text) != octet_length(text)
    AND text GLOB '*[' || char(0xe00, 45, 0xeff, 0x1000, 45, 0x1049, 0x1780, 45, 0x17d3) || ']*'
);
INSERT INTO event_words (event_words)
    SELECT 'delete-all' WHERE NOT EXISTS (SELECT 1 FROM counters WHERE name = 'indexed_until');

ALTER TABLE sessions ADD COLUMN is_from_transcript INTEGER NOT NULL DEFAULT 0;
-- The turns and the whole transcripts that have been imported, each by a digest. They stay when their rows go.
CREATE TABLE imported_parts (key TEXT PRIMARY KEY, events INTEGER NOT NULL, turn INTEGER) STRICT, WITHOUT ROWID;
-- A digest of the id of each session that a purge has touched, so that its transcript is never imported.
CREATE TABLE purged_sessions (digest TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
-- Each relink. `old` is a digest of the root that the project had.
CREATE TABLE project_moves (old TEXT PRIMARY KEY, root TEXT NOT NULL, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- A state is 'gathering' (said in one session so far), 'waiting', 'accepted' or 'dismissed'.
CREATE TABLE suggestions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace INTEGER NOT NULL,
    worktree TEXT NOT NULL,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    at INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    is_global INTEGER NOT NULL,
    recipient TEXT NOT NULL, -- a digest of the account or endpoint that wrote it, which alone may be shown it again
    title TEXT NOT NULL,
    reason TEXT NOT NULL,
    files TEXT NOT NULL, -- JSON; empty once it is decided
    known_row INTEGER NOT NULL, -- the newest event and change that its text can have come from
    known_change INTEGER NOT NULL,
    run INTEGER -- the entry that accepting it made
) STRICT;
CREATE INDEX suggestions_by_state ON suggestions (state);
CREATE INDEX suggestions_by_fingerprint ON suggestions (fingerprint);

-- What the user said that a suggestion rests on. It outlasts its event, without the quotation, for a purge to follow.
CREATE TABLE evidence (
    suggestion INTEGER NOT NULL,
    event INTEGER NOT NULL,
    session INTEGER NOT NULL,
    at INTEGER NOT NULL,
    quote TEXT NOT NULL
) STRICT;
CREATE INDEX evidence_of_suggestion ON evidence (suggestion, event);

-- The user's messages that were given to a run to learn from. `run` is absent once they have been read.
CREATE TABLE learned_rows (event INTEGER PRIMARY KEY, run INTEGER) STRICT;
CREATE INDEX learned_rows_by_run ON learned_rows (run) WHERE run IS NOT NULL;
-- For a run that has no session, the host and the account that serve it.
ALTER TABLE runs ADD COLUMN host TEXT;
ALTER TABLE runs ADD COLUMN launch TEXT; -- JSON, without secrets
-- A turn that a pause cut short is never sent to a model to learn from.
UPDATE turns SET is_cut = 1 WHERE run IN (SELECT id FROM runs WHERE reason GLOB 'a pause began before the turn ended*');

-- Each time that a memory was recalled. When a session leaves the log, only a count is left of its rows.
ALTER TABLE uses RENAME TO last_uses;
CREATE TABLE uses (
    path TEXT NOT NULL,
    session TEXT, -- the host's id; empty if it is not known, and absent from a row that says nothing of any session
    at INTEGER NOT NULL,
    why TEXT NOT NULL,
    times INTEGER NOT NULL
) STRICT;
INSERT INTO uses SELECT path, '', at, why, 1 FROM last_uses;
DROP TABLE last_uses;
CREATE INDEX uses_by_path ON uses (path, times);
CREATE INDEX uses_by_session ON uses (session);
