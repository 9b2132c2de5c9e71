-- Those of a run's attempts that did not reach a model.
ALTER TABLE runs ADD COLUMN outages INTEGER NOT NULL DEFAULT 0;

-- With the time in the key, a hook finds a file's latest note without sorting.
ALTER TABLE event_files RENAME TO untimed_files;
CREATE TABLE event_files (
    path TEXT NOT NULL,
    project INTEGER NOT NULL,
    is_note INTEGER NOT NULL, -- a summary or an observation of a turn that changed the file
    at INTEGER NOT NULL,
    event INTEGER NOT NULL,
    PRIMARY KEY (path, project, is_note, at DESC, event)
) STRICT, WITHOUT ROWID;
INSERT INTO event_files SELECT f.path, f.project, f.is_note, e.at, f.event FROM untimed_files f JOIN events e ON e.id = f.event;
DROP TABLE untimed_files;
