//! Remember, update, forget and share.

use memlamp_core::history::{Origin, RunSource};
use memlamp_core::memory::{self, Document, Layer, Memory, MemoryName, Place, Priority, scope};
use memlamp_core::pause::Part;
use memlamp_core::project::Workspace;
use memlamp_core::{clock, text};
use memlamp_ipc::{Agent, Forget, MemoryFields, MemoryRef, Remember, Saved, UpdateMemory};
use memlamp_store::folder::Folder;
use memlamp_store::{Change, NewEntry};

use super::{git, origin};
use crate::state::Worker;
use crate::{Result, refuse};

const WHY: &str = "**Why:**";

impl Worker {
    /// The session that an agent's write comes from, if that is known. Refuses the write during a pause.
    fn admit(&self, workspace: &Workspace, agent: Option<&Agent>) -> Result<Option<String>> {
        let Some(agent) = agent else { return Ok(None) };
        let caller = self.sessions.lock().caller(agent);
        let pauses = self.pauses_on(workspace, caller.as_ref().map(|caller| caller.session.as_str()));
        if caller.as_ref().is_some_and(|caller| caller.is_paused) || pauses.iter().any(|p| p.part == Part::Everything) {
            return refuse(memlamp_core::pause::NOT_SAVED);
        }
        Ok(caller.map(|caller| caller.session))
    }

    pub fn remember(&self, request: Remember) -> Result<Saved> {
        let Remember { workspace, place, mut fields, agent } = request;
        let session = self.admit(&workspace, agent.as_ref())?;
        let usual = if self.settings(&workspace).default_shared { Place::Shared } else { Place::Personal };

        let folder = Folder::of(place.unwrap_or(usual), &workspace, &self.paths);
        let text = self.checked_text(fields.text.as_deref().unwrap_or_default())?;
        let name = MemoryName::from_text(&text, None);
        let is_scoped = !scope::checked(fields.scope.as_deref().unwrap_or_default())?.is_empty();
        fields.layer.get_or_insert(if is_scoped { Layer::AreaContext } else { Layer::Technical });
        let mut document = Document::default();
        document.set_text("name", Some(name.stem()));
        self.apply(&fields, &mut document)?;

        let writing = self.writing();
        let draft = Memory::parse(&folder.path, folder.place, 0, document.render().as_bytes());
        let says_the_same = |own: &&std::sync::Arc<Memory>| {
            let fields = |m: &Memory| (m.layer, m.priority, m.scope.clone(), m.tags.clone());
            own.body == draft.body && fields(own) == fields(&draft)
        };
        self.attend(&workspace);
        if let Some(same) = self.library.shelf(&folder).memories().iter().find(says_the_same) {
            return Ok(Saved { memory: Memory::clone(same), run: None });
        }
        let name = self.new_name(&workspace, &folder, &name, &mut document)?;
        let change = self.change(&workspace, &folder, name.as_str(), &document)?;
        let entry = NewEntry { workspace: &workspace, session: session.as_deref(), source: RunSource::Remember };
        self.save(&writing, &entry, vec![change], "Remembered")
    }

    /// A free name for a new file in `folder`, which the document takes too. A shared one is signed, and gets a suffix
    /// of its own so that two people who save the same first words do not conflict in git.
    pub(crate) fn new_name(
        &self,
        workspace: &Workspace,
        folder: &Folder,
        wanted: &MemoryName,
        document: &mut Document,
    ) -> Result<MemoryName> {
        let is_shared = folder.place == Place::Shared;
        if is_shared && document.text("contributor").is_none() {
            let own = Some(self.settings(workspace).contributor).filter(|name| !name.is_empty());
            document.set_text("contributor", own.or_else(|| git::user_name(&workspace.worktree)).as_deref());
        }
        let suffixes = (1..).map(|number: u32| match (is_shared, number) {
            (true, _) => format!("-{}", &text::digest(format!("{}{number}", document.render()))[..4]),
            (false, 1) => String::new(),
            (false, _) => format!("-{number}"),
        });
        let mut names = suffixes.map(|suffix| format!("{}{suffix}.md", wanted.stem()));
        let name = MemoryName::new(
            &names.find(|name| folder.path.join(name).symlink_metadata().is_err()).unwrap_or_default(),
        )?;
        if !is_shared {
            document.set_text("name", Some(name.stem()));
        }
        Ok(name)
    }

    pub fn update_memory(&self, request: &UpdateMemory) -> Result<Saved> {
        let writing = self.writing();
        let (workspace, memory, folder) = self.find_to_change(&request.memory)?;
        let session = self.admit(&workspace, request.agent.as_ref())?;
        if request.unchanged_since.is_some_and(|modified| modified != memory.modified) {
            return Err(memlamp_core::Error::Changed(memory.path.clone()).into());
        }
        let before = folder.bytes(&memory.file_name())?;
        let mut document = Document::parse(&text::decode_whole(&memory.path, before.as_deref().unwrap_or_default())?);
        self.apply(&request.fields, &mut document)?;
        let mut change = self.change(&workspace, &folder, &memory.file_name(), &document)?;
        change.file.before = before;
        let entry = NewEntry { workspace: &workspace, session: session.as_deref(), source: RunSource::Update };
        self.save(&writing, &entry, vec![change], "Updated")
    }

    pub fn forget(&self, request: &Forget) -> Result<Saved> {
        let writing = self.writing();
        let (workspace, memory, folder) = self.find_to_change(&request.memory)?;
        let session = self.admit(&workspace, request.agent.as_ref())?;
        let entry = NewEntry { workspace: &workspace, session: session.as_deref(), source: RunSource::Forget };
        self.save(&writing, &entry, vec![deletion(&folder, &memory)?], "Forgot")
    }

    pub fn share(&self, wanted: &MemoryRef) -> Result<Saved> {
        let writing = self.writing();
        let (workspace, memory, folder) = self.find_to_change(wanted)?;
        if memory.place != Place::Personal {
            return refuse(format!("{} is {}; only a personal memory can be shared", memory.name, memory.place));
        }
        if !workspace.worktree.is_dir() {
            return refuse(format!(
                "{} is gone; if it has moved, `memlamp relink` follows it",
                workspace.worktree.display()
            ));
        }
        let (deletion, shared) = (deletion(&folder, &memory)?, Folder::of(Place::Shared, &workspace, &self.paths));
        let mut document = Document::parse(
            &self.redact(&text::decode_whole(&memory.path, deletion.file.before.as_deref().unwrap_or_default())?),
        );
        if document.text("name").is_none() {
            document.set_text("name", Some(&memory.name));
        }
        let wanted = MemoryName::new(&memory.file_name()).unwrap_or_else(|_| MemoryName::from_text(&memory.name, None));
        let name = self.new_name(&workspace, &shared, &wanted, &mut document)?;
        let mut addition = self.change(&workspace, &shared, name.as_str(), &document)?;
        addition.origin.quote = self.store().origins(&memory.path)?.into_iter().find_map(|origin| origin.quote);
        let entry = NewEntry { workspace: &workspace, session: None, source: RunSource::Share };
        self.save(&writing, &entry, vec![addition, deletion], "Shared")
    }

    fn find_to_change(&self, wanted: &MemoryRef) -> Result<(Workspace, std::sync::Arc<Memory>, Folder)> {
        let (workspace, memory) = self.find(wanted)?;
        if memory.is_index() {
            return refuse(format!(
                "memlamp does not change your own text in the index; edit {}",
                memory.path.display()
            ));
        }
        let folder = Folder::holding(&memory.path, memory.place);
        Ok((workspace, memory, folder))
    }

    fn checked_text(&self, text: &str) -> Result<String> {
        if text.len() > memlamp_core::limits::MEMORY_FILE {
            return refuse(format!(
                "the text is over the limit of {} MB for a memory",
                memlamp_core::limits::MEMORY_FILE >> 20
            ));
        }
        let text = self.redact(text).trim().to_owned();
        if text.is_empty() { refuse("there is nothing to remember: the text is empty") } else { Ok(text) }
    }

    fn apply(&self, fields: &MemoryFields, document: &mut Document) -> Result<()> {
        if let Some(text) = &fields.text {
            // A description that its author wrote outlives a small edit, but not one that it would contradict.
            let (text, old) = (self.checked_text(text)?, memory::describe(document.body()));
            if document.text("description").is_none() || memory::describe(&text) != old {
                document.set_text("description", Some(&memory::describe(&text)));
            }
            document.set_body(&text);
        }
        if let Some(description) = fields.description.as_deref().map(|text| self.redact(text)) {
            document.set_text("description", Some(description.trim()).filter(|text| !text.is_empty()));
        }
        if let Some(why) = fields.why.as_deref().map(|why| self.redact(why)).filter(|why| !why.trim().is_empty()) {
            let (fact, old) = document.body().split_once(WHY).unwrap_or((document.body(), ""));
            let end = [old.find("**How"), old.find("\n\n")].into_iter().flatten().min().unwrap_or(old.len());
            let rest = old[end..].strip_prefix('\n').unwrap_or(&old[end..]);
            document.set_body(&format!("{}\n\n{WHY} {}\n{rest}", fact.trim(), why.trim()));
        }
        if let Some(layer) = fields.layer {
            if document.text("type").is_none_or(|kind| kind != "reference" || layer.is_rule()) {
                document.set_text("type", Some(layer.client_type()));
            }
            document.set_text("layer", Some(&layer.to_string()));
        }
        if let Some(globs) = &fields.scope {
            document.set_list("scope", &scope::checked(globs)?);
        }
        if let Some(tags) = &fields.tags {
            let tags = tags.iter().map(|tag| text::one_line(&self.redact(tag), 60)).filter(|tag| !tag.is_empty());
            document.set_list("tags", &tags.collect::<Vec<_>>());
        }
        if let Some(priority) = fields.priority {
            document.set_text("priority", (priority == Priority::Always).then_some("always"));
        }
        Ok(())
    }

    fn change(&self, workspace: &Workspace, folder: &Folder, name: &str, document: &Document) -> Result<Change> {
        let file = folder.change(name, Some(document.render().into_bytes()))?;
        Ok(Change { file, place: folder.place, origin: origin(workspace, document.body(), None) })
    }

    /// Writes the changes, the first of which is the memory that the request was about.
    fn save(
        &self,
        writing: &crate::history::Writing,
        entry: &NewEntry,
        changes: Vec<Change>,
        verb: &str,
    ) -> Result<Saved> {
        let Change { file, place, .. } = &changes[0];
        let bytes = file.after.as_ref().or(file.before.as_ref()).map_or(&[][..], Vec::as_slice);
        let mut memory = Memory::parse(&file.path, *place, clock::now(), bytes);
        let changes = writing.with_index(changes)?;
        let reason = format!("{verb}: {}", memory.description);
        let run = if changes.is_empty() { None } else { Some(writing.write_entry(entry, &changes, &reason)?) };
        memory.modified =
            memory.path.metadata().and_then(|file| file.modified()).map_or(memory.modified, clock::from_system);
        if let Some(session) = entry.session {
            self.sessions.lock().agent_saved(session, &memory);
        }
        Ok(Saved { memory, run })
    }
}

fn deletion(folder: &Folder, memory: &Memory) -> Result<Change> {
    Ok(Change { file: folder.change(&memory.file_name(), None)?, place: folder.place, origin: Origin::default() })
}
