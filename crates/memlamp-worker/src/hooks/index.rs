//! `MEMORY.md`, for the hosts that do not load it by themselves.

use memlamp_core::memory::INDEX_NAME;
use memlamp_core::{file_read, limits, text};
use memlamp_folders::index;

use super::HookResponder;

const HEADING: &str = "memlamp: the index of this project's memories. When a line bears on the task, give the name of its \
    file to memlamp's recall tool, as an id. A memory says what was true when it was written.";

impl HookResponder<'_> {
    /// Gives the lines that the primary host would have loaded, and says whether there were any.
    pub(super) fn give_index(&mut self) -> bool {
        let file = self.event.workspace.memory_dir.join(INDEX_NAME);
        let bytes = file_read::head(&file, limits::MEMORY_FILE).unwrap_or_default();
        let lines: String = index::loaded_lines(&text::decode(&bytes)).collect();
        let is_given = self.settings.injection && !lines.trim().is_empty();
        if is_given {
            self.answer.context.push(format!("{HEADING}\n\n{}", text::with_line_feeds(lines.trim())));
        }
        is_given
    }
}
