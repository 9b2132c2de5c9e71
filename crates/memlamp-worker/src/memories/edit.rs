//! Remember, update, forget and share.

use std::sync::Arc;

use memlamp_core::history::{RunKind, RunState};
use memlamp_core::memory::{Document, Layer, Memory, MemoryName, Place, scope};
use memlamp_core::project::Workspace;
use memlamp_core::{clock, text};
use memlamp_folders::Folder;
use memlamp_ipc::{Forget, MemoryRef, Remember, Saved, Share, UpdateMemory};
use memlamp_store::{Change, Identity, NewEntry};
use memlamp_writer::AgentEdit;

use super::fields::FieldWriter;
use super::remains::remains_in_index;
use super::{Finder, new_name, someone_else_s};
use crate::catalog::{self, Catalog};
use crate::context::Context;
use crate::history::{self, History, Writing};
use crate::sessions::{Caller, Sessions};
use crate::{Error, Result, refuse};

/// How many of the session's latest events of each sort an agent's words are traced to.
const EVENTS_SEARCHED: u32 = 400;

pub(crate) struct Editor {
    pub context: Arc<Context>,
    pub catalog: Arc<Catalog>,
    pub finder: Arc<Finder>,
    pub history: Arc<History>,
    pub sessions: Arc<Sessions>,
}

/// One request that is about to be saved.
struct Edit<'a> {
    workspace: &'a Workspace,
    kind: RunKind,
    /// `None` for the user.
    agent: Option<&'a Caller>,
    /// The first is the memory that the request was about. If it moves, the second deletes it where it was.
    changes: Vec<Change>,
    /// Whether the user insists on writing a secret in the repository.
    force: bool,
}

impl Editor {
    pub fn remember(&self, request: Remember, agent: Option<&Caller>) -> Result<Saved> {
        let Remember { workspace, place, mut fields, force } = request;
        let (configuration, settings) = (self.context.configuration(), self.context.settings(&workspace));
        let usual = if settings.default_shared { Place::Shared } else { Place::Personal };
        let folder = Folder::of(place.unwrap_or(usual), &workspace, &self.context.paths);
        let is_scoped = !scope::checked(fields.scope.as_deref().unwrap_or_default())?.is_empty();
        if fields.checks.iter().flatten().any(|check| !check.trim().is_empty()) {
            fields.layer.get_or_insert(Layer::Guidelines);
        }
        fields.layer.get_or_insert(if is_scoped { Layer::AreaContext } else { Layer::Technical });
        let head = text::head_and_tail(fields.text.get_or_insert_default(), memlamp_core::limits::MEMORY_FILE);
        let name = MemoryName::from_text(&configuration.redactor.redact(&head), None);
        let mut document = Document::default();
        document.set_text("name", Some(name.stem()));
        FieldWriter { redactor: &configuration.redactor, is_agent: agent.is_some() }.apply(&fields, &mut document)?;

        let writing = self.history.writing();
        let draft = Memory::parse(&folder.path, folder.place, 0, document.render().as_bytes());
        let says_the_same = |own: &&Arc<Memory>| {
            let fields = |m: &Memory| (m.layer, m.priority, m.scope.clone(), m.tags.clone());
            own.body == draft.body
                && fields(own) == fields(&draft)
                && draft.checks.iter().all(|c| own.checks.contains(c))
        };
        self.catalog.watcher.watch_memory_folders(&workspace);
        if let Some(same) = self.catalog.index.folder_index(&folder).memories().iter().find(says_the_same) {
            return Ok(Saved { memory: Memory::clone(same), run: None, remains: None, near_duplicates: Vec::new() });
        }
        let name = new_name(&settings, &workspace, &folder, &name, &mut document)?;
        let changes = vec![change(&workspace, &folder, name.as_str(), &document)?];
        self.save(&writing, Edit { workspace: &workspace, kind: RunKind::Remember, agent, changes, force })
    }

    pub fn update(&self, request: &UpdateMemory, agent: Option<&Caller>) -> Result<Saved> {
        let writing = self.history.writing();
        let (workspace, memory, folder) = self.find_to_change(&request.memory)?;
        let before = folder.bytes(&memory.file_name())?;
        if request.unchanged_from.is_some() && request.unchanged_from != before.as_ref().map(text::digest) {
            return Err(memlamp_core::Error::Changed(memory.path.clone()).into());
        }
        let mut document = Document::parse(&text::decode_whole(&memory.path, before.as_deref().unwrap_or_default())?);
        let writer = FieldWriter { redactor: &self.context.configuration().redactor, is_agent: agent.is_some() };
        writer.apply(&request.fields, &mut document)?;
        let mut changes = match request.place.filter(|place| *place != memory.place) {
            Some(place) => self.moved(&workspace, &memory, place, document)?,
            None => vec![change(&workspace, &folder, &memory.file_name(), &document)?],
        };
        if let Some(of_old_file) = changes.last_mut() {
            of_old_file.file.before = before;
        }
        let force = request.force;
        self.save(&writing, Edit { workspace: &workspace, kind: RunKind::Update, agent, changes, force })
    }

    pub fn forget(&self, request: &Forget, agent: Option<&Caller>) -> Result<Saved> {
        let writing = self.history.writing();
        let (workspace, memory, folder) = self.find_to_change(&request.memory)?;
        let changes = vec![Change::new(folder.change(&memory.file_name(), None)?, folder.place)];
        self.save(&writing, Edit { workspace: &workspace, kind: RunKind::Forget, agent, changes, force: false })
    }

    pub fn share(&self, request: &Share, agent: Option<&Caller>) -> Result<Saved> {
        let writing = self.history.writing();
        let (workspace, memory, folder) = self.find_to_change(&request.memory)?;
        if memory.place != Place::Personal {
            return refuse(format!("{} is {}; only a personal memory can be shared", memory.name, memory.place));
        }
        let bytes = folder.bytes(&memory.file_name())?.unwrap_or_default();
        let document = Document::parse(&text::decode_whole(&memory.path, &bytes)?);
        let mut changes = self.moved(&workspace, &memory, Place::Shared, document)?;
        changes[1].file.before = Some(bytes);
        self.save(&writing, Edit { workspace: &workspace, kind: RunKind::Share, agent, changes, force: request.force })
    }

    /// The addition of `document` in another place, and the deletion of the memory where it is.
    fn moved(&self, workspace: &Workspace, memory: &Memory, to: Place, mut document: Document) -> Result<Vec<Change>> {
        if to == Place::Shared && !workspace.worktree.is_dir() {
            let worktree = workspace.worktree.display();
            return refuse(format!("{worktree} is gone; if it has moved, `memlamp relink` follows it"));
        }
        let folder = Folder::of(to, workspace, &self.context.paths);
        let wanted = MemoryName::new(&memory.file_name()).unwrap_or_else(|_| MemoryName::from_text(&memory.name, None));
        let name = new_name(&self.context.settings(workspace), workspace, &folder, &wanted, &mut document)?;
        // A name that only repeats the file's follows the file. Any other is the author's text.
        if document.text("name").is_none() || memory.name != wanted.stem() {
            document.set_text("name", Some(&memory.name));
        }
        let mut addition = change(workspace, &folder, name.as_str(), &document)?;
        addition.identity = Identity::MovedFrom(memory.path.clone());
        addition.origin.quote =
            self.context.db.writer().origins(&memory.path)?.into_iter().find_map(|origin| origin.quote);
        let deletion = Folder::holding(&memory.path, memory.place).change(&memory.file_name(), None)?;
        Ok(vec![addition, Change::new(deletion, memory.place)])
    }

    fn find_to_change(&self, wanted: &MemoryRef) -> Result<(Workspace, Arc<Memory>, Folder)> {
        let (workspace, memory) = self.finder.find(wanted)?;
        ensure_not_index(&memory)?;
        let folder = Folder::holding(&memory.path, memory.place);
        Ok((workspace, memory, folder))
    }

    fn save(&self, writing: &Writing, mut edit: Edit) -> Result<Saved> {
        let parse = |change: &Change, bytes: Option<&[u8]>| {
            Some(Memory::parse(&change.file.path, change.place, clock::now(), bytes?))
        };
        let (first, last) = (&edit.changes[0], &edit.changes[edit.changes.len() - 1]);
        let (old, new) = (parse(last, last.file.before.as_deref()), parse(first, first.file.after.as_deref()));
        let Some(mut memory) = new.clone().or(old.clone()) else { return refuse("the memory is gone") };
        if first.place == Place::Shared && !edit.force {
            self.ensure_no_new_secret(&edit.changes[0], &memory)?;
        }
        let concern =
            edit.agent.map(|agent| self.concern(&edit, agent, old.as_ref(), new.as_ref())).transpose()?.flatten();
        let session = edit.agent.and_then(|agent| agent.session.as_deref());
        edit.changes[0].origin.agent = edit.agent.map(|_| session.unwrap_or_default().to_owned());

        let entry = NewEntry { workspace: Some(edit.workspace), session, kind: edit.kind };
        let folders = Folder::all(edit.workspace, &self.context.paths);
        let changes = history::with_index(edit.changes, &folders)?;
        let remains = remains_in_index(&folders, &changes).map(|remains| remains + ".");
        let run = match concern {
            _ if changes.is_empty() => None,
            Some(concern) => {
                writing.take_in_before(entry.workspace, &changes)?;
                Some(writing.hold(&changes, &concern, |store| store.add_entry(&entry))?)
            }
            None => {
                let reason = format!("{}: {}", past_tense(edit.kind), self.context.redact(&memory.description));
                Some(writing.write_entry(&entry, changes, &reason)?)
            }
        };
        if run.as_ref().is_none_or(|run| run.state != RunState::Held) {
            let modified = memory.path.metadata().and_then(|file| file.modified());
            memory.modified = modified.map_or(memory.modified, clock::from_system);
        }
        if let Some(session) = session {
            self.sessions.lock().agent_saved(session, &memory);
        }
        let remains = remains.filter(|_| edit.kind == RunKind::Forget && !memory.path.exists());
        let is_new = edit.kind == RunKind::Remember;
        let near_duplicates = if is_new { self.finder.near_duplicates_of(edit.workspace, &memory) } else { Vec::new() };
        Ok(Saved { memory, run, remains, near_duplicates })
    }

    /// Git carries a shared memory to other people, and does not forget it.
    fn ensure_no_new_secret(&self, change: &Change, memory: &Memory) -> Result<()> {
        let [before, after] =
            [&change.file.before, &change.file.after].map(|b| text::decode(b.as_deref().unwrap_or_default()));
        if self.context.adds_secret(&before, &after) {
            let name = &memory.name;
            return Err(Error::Unconfirmed(format!("{name} seems to hold a secret or private text")));
        }
        Ok(())
    }

    /// Why the user must see what an agent asks for before it is done, if they must.
    fn concern(
        &self,
        edit: &Edit,
        agent: &Caller,
        old: Option<&Memory>,
        new: Option<&Memory>,
    ) -> Result<Option<String>> {
        let hold_all = self.context.settings(edit.workspace).hold_all.then(|| "runs.hold_all is on".to_owned());
        // Sharing moves text that is there already.
        if edit.kind == RunKind::Share {
            return Ok(hold_all);
        }
        let is_kept = |check| new.is_some_and(|new| new.checks.contains(check));
        if let Some(old) = old.filter(|old| !old.checks.iter().all(is_kept)) {
            return Ok(Some(format!("{} has a check that the agent would remove or change", old.file_name())));
        }
        if let Some(concern) = old.map(|old| someone_else_s(&self.context, edit.workspace, old)).transpose()?.flatten()
        {
            return Ok(Some(concern));
        }
        let (reader, own) = (self.context.db.reader(), Some(agent.session.clone().unwrap_or_default()));
        let turn = agent.session.as_ref().map(|session| reader.latest_turn_of(edit.workspace, session)).transpose()?;
        let events = turn.flatten().map(|turn| reader.said_in_session(turn, EVENTS_SEARCHED)).transpose()?;
        let is_own = old
            .map(|old| reader.creation_origin(&old.path))
            .transpose()?
            .flatten()
            .is_some_and(|origin| origin.agent == own);
        let concern =
            memlamp_writer::vet_agent_edit(&AgentEdit { old, new, is_own, session_events: events.as_deref() });
        Ok(concern.or(hold_all))
    }
}

fn change(workspace: &Workspace, folder: &Folder, name: &str, document: &Document) -> Result<Change> {
    let file = folder.change(name, Some(document.render().into_bytes()))?;
    Ok(Change { origin: catalog::origin(workspace, document.body(), None), ..Change::new(file, folder.place) })
}

pub(super) fn ensure_not_index(memory: &Memory) -> Result<()> {
    if memory.is_index() {
        return refuse(format!("memlamp does not change your own text in the index; edit {}", memory.path.display()));
    }
    Ok(())
}

fn past_tense(kind: RunKind) -> &'static str {
    match kind {
        RunKind::Update => "Updated",
        RunKind::Forget => "Forgot",
        RunKind::Share => "Shared",
        _ => "Remembered",
    }
}
