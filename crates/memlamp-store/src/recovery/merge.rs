//! Puts the rows of an older database before those of the current one.

use std::path::Path;

use crate::database::path_text;
use crate::{Result, Store};

/// A table whose ids give the order of its rows. The older rows keep theirs, and the newer ones move up past them.
struct Ordered {
    table: &'static str,
    id: &'static str,
    /// The tables and columns that hold its ids.
    references: &'static [(&'static str, &'static str)],
}

const ORDERED: [Ordered; 6] = [
    Ordered { table: "turns", id: "id", references: &[("events", "turn"), ("imported_parts", "turn")] },
    Ordered {
        table: "events",
        id: "id",
        references: &[("evidence", "event"), ("learned_rows", "event"), ("suggestions", "known_row")],
    },
    Ordered {
        table: "runs",
        id: "id",
        references: &[
            ("turns", "run"),
            ("changes", "run"),
            ("replies", "run"),
            ("learned_rows", "run"),
            ("suggestions", "run"),
        ],
    },
    Ordered { table: "changes", id: "sequence", references: &[("suggestions", "known_change")] },
    Ordered { table: "replies", id: "id", references: &[] },
    Ordered { table: "suggestions", id: "id", references: &[("evidence", "suggestion")] },
];

/// A table whose rows are the same in both databases when their keys are. The older rows take the newer ones' ids.
struct Keyed {
    table: &'static str,
    key: &'static [&'static str],
    references: &'static [(&'static str, &'static str)],
}

const KEYED: [Keyed; 4] = [
    Keyed {
        table: "projects",
        key: &["root"],
        references: &[("workspaces", "project"), ("events", "project"), ("runs", "project"), ("stops", "project")],
    },
    Keyed {
        table: "workspaces",
        key: &["project", "config_dir"],
        references: &[("sessions", "workspace"), ("runs", "workspace"), ("suggestions", "workspace")],
    },
    Keyed {
        table: "sessions",
        key: &["key", "workspace"],
        references: &[
            ("turns", "session"),
            ("events", "session"),
            ("runs", "session"),
            ("agent_writes", "session"),
            ("stops", "session"),
            ("evidence", "session"),
        ],
    },
    Keyed {
        table: "contents",
        key: &["digest"],
        references: &[("changes", "before"), ("changes", "after"), ("memories", "content")],
    },
];

/// The tables whose rows need no id of their own. Where both databases have a key, the newer row stays.
const UNORDERED: [&str; 11] = [
    "agent_writes",
    "check_marks",
    "counters",
    "evidence",
    "imported_parts",
    "learned_rows",
    "project_moves",
    "purged_sessions",
    "seen_folders",
    "stops",
    "uses",
];

/// `older` is a scratch copy in the current format, and is changed. `finish` is part of the same commit.
pub(super) fn put_before(store: &Store, older: &Path, finish: impl FnOnce() -> Result<()>) -> Result<()> {
    store.execute("ATTACH ? AS older", [path_text(older)])?;
    let merged = store.atomically(|| {
        KEYED.iter().try_for_each(|keyed| merge_keyed(store, keyed))?;
        merge_memories(store)?;
        // Release 0.1.0 named a note after its run's number, which each database counted from 1.
        store.batch("UPDATE older.events SET uid = uid || '-' || at WHERE uid GLOB 'note-*'")?;
        ORDERED.iter().try_for_each(|ordered| make_room(store, ordered))?;
        for table in ORDERED.map(|ordered| ordered.table).into_iter().chain(UNORDERED) {
            store.batch(&format!("INSERT OR IGNORE INTO main.{table} SELECT * FROM older.{table}"))?;
        }
        store.batch(
            "INSERT INTO main.spend SELECT * FROM older.spend WHERE true ON CONFLICT DO UPDATE SET
                calls = calls + excluded.calls, input_tokens = input_tokens + excluded.input_tokens,
                output_tokens = output_tokens + excluded.output_tokens, cost = cost + excluded.cost",
        )?;
        store.rebuild_file_index()?;
        store.reset_word_index()?;
        finish()
    });
    store.batch("DETACH older")?;
    merged
}

fn merge_keyed(store: &Store, Keyed { table, key, references }: &Keyed) -> Result<()> {
    let sql = "SELECT group_concat(name) FROM pragma_table_info(?) WHERE name != 'id'";
    let (columns, key): (String, _) = (store.value(sql, [table])?, key.join(", "));
    store.batch(&format!(
        "INSERT OR IGNORE INTO main.{table} ({columns}) SELECT {columns} FROM older.{table} ORDER BY id;
         CREATE TABLE older.new_ids (old INTEGER PRIMARY KEY, new INTEGER);
         INSERT INTO older.new_ids SELECT o.id, m.id FROM older.{table} o JOIN main.{table} m USING ({key});"
    ))?;
    for (table, column) in *references {
        // By way of negative ids, so that no row meets another's key on the way. An id that leads nowhere stays negative.
        store.batch(&format!(
            "UPDATE older.{table} SET {column} = -{column};
             UPDATE older.{table} SET {column} = new FROM older.new_ids WHERE old = -{column};"
        ))?;
    }
    store.batch("DROP TABLE older.new_ids")
}

/// A memory that both databases know is one memory. The newer one first saw it at the path where the older last did.
fn merge_memories(store: &Store) -> Result<()> {
    let sql = "SELECT max((SELECT coalesce(max(id), 0) FROM main.memories), (SELECT coalesce(max(memory), 0) FROM main.changes))";
    let offset: i64 = store.value(sql, [])?;
    let separator = std::path::MAIN_SEPARATOR;
    store.batch(&format!(
        "CREATE TABLE older.first_paths (path TEXT PRIMARY KEY, memory INTEGER);
         INSERT OR IGNORE INTO older.first_paths SELECT path, memory FROM main.changes WHERE before IS NOT NULL
            AND (memory, run, write) IN (SELECT memory, run, write FROM main.changes WHERE sequence IN
                (SELECT min(sequence) FROM main.changes GROUP BY memory)) ORDER BY sequence;
         INSERT OR IGNORE INTO older.first_paths SELECT folder || '{separator}' || name, id FROM main.memories;
         UPDATE older.changes SET memory = coalesce((SELECT f.memory FROM older.memories m
            JOIN older.first_paths f ON f.path = m.folder || '{separator}' || m.name WHERE m.id = changes.memory), memory + {offset});
         INSERT OR IGNORE INTO main.memories SELECT id + {offset}, folder, name, place, content, stamp, file_id, link,
             modified, written FROM older.memories WHERE folder NOT IN (SELECT folder FROM main.seen_folders);"
    ))
}

fn make_room(store: &Store, Ordered { table, id, references }: &Ordered) -> Result<()> {
    // The id of a row that was lost must not be given out again, or what refers to it would refer to a stranger.
    let mut offset = 0;
    for (table, column) in references.iter().chain([&(*table, *id)]) {
        offset = offset.max(store.value::<i64>(&format!("SELECT coalesce(max({column}), 0) FROM older.{table}"), [])?);
    }
    if store.execute("UPDATE main.sqlite_sequence SET seq = seq + ? WHERE name = ?", (offset, table))? == 0 {
        store.execute("INSERT INTO main.sqlite_sequence VALUES (?, ?)", (table, offset))?;
    }
    store.batch(&format!("UPDATE main.{table} SET {id} = -{id} - {offset}; UPDATE main.{table} SET {id} = -{id};"))?;
    for (table, column) in *references {
        // By way of negative ids, since the column may be a key.
        store.batch(&format!(
            "UPDATE main.{table} SET {column} = -{column} - {offset}; UPDATE main.{table} SET {column} = -{column};"
        ))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::super::salvage::DERIVED;
    use super::*;

    #[test]
    fn every_table_is_brought_back_unless_it_is_derived() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("memlamp.db")).unwrap();
        let sql = "SELECT name FROM sqlite_schema WHERE type = 'table'";
        let mut tables: Vec<String> = store.rows(sql, [], |row| row.get(0)).unwrap();
        let merged =
            [&ORDERED.map(|own| own.table)[..], &KEYED.map(|own| own.table), &UNORDERED, &["memories", "spend"]]
                .concat();
        tables
            .retain(|table| !merged.contains(&table.as_str()) && !DERIVED.iter().any(|start| table.starts_with(start)));
        assert_eq!(tables, [""; 0]);
    }
}
