//! What comes back when a file is read, edited, written, mentioned or named in a command.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use memlamp_core::event::{Decision, EventBody, ToolCall, ToolKind};
use memlamp_core::memory::Memory;
use memlamp_core::settings::ReadMode;
use memlamp_core::text;
use memlamp_recall::{FolderIndex, Recalled};

use super::HookResponder;
use super::recall::LONGEST_OPENING;
use crate::catalog::scoped_to;
use crate::sessions::Occasion;
use crate::{Result, wording};

const MOST_MEMORIES: usize = 8;
const MOST_FILES: usize = 12;
const MOST_FILES_WITH_PAST_WORK: usize = 3;

impl HookResponder<'_> {
    pub(super) fn for_tool(&mut self, call: &ToolCall) -> Result<()> {
        // A refusal has no room for anything else.
        if !self.may_refuse() {
            self.catch_up()?;
        }
        self.recall_files(call.changed.iter().chain(&call.read))
    }

    pub(super) fn mentioned_files(&mut self, prompt: &str) -> Result<()> {
        self.recall_files(memlamp_hosts::by_id(&self.event.host).mentioned_files(prompt, &self.event.cwd).iter())
    }

    fn recall_files<'p>(&mut self, paths: impl Iterator<Item = &'p PathBuf>) -> Result<()> {
        let inside = paths.filter_map(|path| self.event.workspace.relative(path)).filter(|file| !file.is_empty());
        let files: Vec<String> = inside.take(MOST_FILES).collect();
        if self.settings.read_mode == ReadMode::Off || files.is_empty() {
            return Ok(());
        }
        self.recall(Occasion::Files(files))
    }

    /// `files` are from the top of the project.
    pub(super) fn for_files(&mut self, indexes: &[Arc<FolderIndex>], files: &[String]) -> Result<()> {
        let (hooks, workspace) = (self.hooks, &self.event.workspace);
        let mut memories = scoped_to(indexes, files);
        self.with_injected(|injected| memories.retain(|memory| !injected.was_offered(memory)));
        let subject = text::one_line(&files.join(", "), 200);
        if self.may_refuse() && !memories.is_empty() && self.refuses_read(&files[0]) {
            self.answer.decision = Some(Decision::Refuse(refusal(&subject, &memories)));
            return Ok(());
        }
        let mut left = memories.split_off(memories.len().min(MOST_MEMORIES));
        if !memories.is_empty() {
            let why = format!("its scope covers {}", hooks.context.redact(&subject));
            let found = memories.into_iter().map(|memory| Recalled::new(memory, "")).collect();
            left.extend(self.give(found, LONGEST_OPENING, &format!("Memories for {subject}"), &why));
        }
        if !left.is_empty() {
            self.with_injected(|injected| injected.pass_over(&left));
            self.delivery.injected.memories.extend_from_slice(&left);
            let more = text::count(left.len(), "more memory applies", "more memories apply");
            self.answer.context.push(format!("{more}; memlamp's recall tool has them."));
        }
        for file in files.iter().take(MOST_FILES_WITH_PAST_WORK) {
            if self.with_injected(|injected| injected.is_new_file(file)) {
                self.delivery.injected.files.push(file.clone());
                let work =
                    hooks.context.db.look_up(|store| store.past_work_in(workspace, file, &self.event.session))?;
                self.answer
                    .context
                    .extend(work.map(|work| format!("memlamp: past work in {file}: {}", wording::title(&work))));
            }
        }
        Ok(())
    }

    fn may_refuse(&self) -> bool {
        self.settings.read_mode == ReadMode::Block
            && matches!(&self.event.body, EventBody::BeforeTool(call) if call.kind == ToolKind::Read)
    }

    /// Each file is refused once at most, so an agent that will not call recall still gets on.
    fn refuses_read(&self, file: &str) -> bool {
        let mut sessions = self.hooks.sessions.lock();
        let refused = &mut sessions.session(&self.event.session).refused_reads;
        refused.len() < self.settings.max_blocks as usize && refused.insert(file.to_owned())
    }
}

fn refusal(file: &str, memories: &[Arc<Memory>]) -> String {
    let mut layers = BTreeMap::new();
    for memory in memories {
        *layers.entry(memory.layer).or_insert(0) += 1;
    }
    let layers: Vec<_> = layers.iter().map(|(layer, count)| format!("{count} {layer}")).collect();
    let mut topics: Vec<&str> = Vec::new();
    for topic in memories.iter().flat_map(|m| if m.tags.is_empty() { std::slice::from_ref(&m.name) } else { &m.tags }) {
        if !topics.contains(&topic.as_str()) && topics.len() < MOST_MEMORIES {
            topics.push(topic);
        }
    }
    format!(
        "memlamp has {} for {file} ({}), on: {}. Call memlamp's recall tool with this path, then read the file again.",
        text::count(memories.len(), "memory", "memories"),
        layers.join(", "),
        text::one_line(&topics.join(", "), 400)
    )
}
