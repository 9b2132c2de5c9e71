//! A run that has a model read a batch of the user's prompts. What it finds gathers from run to run, and goes to the
//! inbox once the user has said it in two sessions.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memlamp_core::history::RunState;
use memlamp_core::memory::likeness::{Likeness, WordSet};
use memlamp_core::memory::{Memory, Place};
use memlamp_core::suggestion::{FileEdit, SuggestedChange, SuggestionKind};
use memlamp_core::text;
use memlamp_store::Outcome;
use memlamp_store::SuggestionState::{Dismissed, Gathering};
use memlamp_writer::{LearnCase, Learned, Lesson, Topic};

use super::job::{Job, RunError};
use super::lessons::{Known, Lessons};
use super::model::RunModel;
use super::suggested_checks::without_refused_checks;
use crate::history::IfPaused;
use crate::inbox;

pub(super) fn run(job: &Job) -> Result<(), RunError> {
    let (services, workspace) = (job.services, &job.run.workspace);
    let context = &services.context;
    let mut messages = context.db.reader().messages_to_learn(job.run.id)?;
    let sessions: HashSet<String> = messages.iter().map(|message| message.session.clone()).collect();
    let paused: HashSet<&String> = sessions.iter().filter(|key| context.is_paused(workspace, Some(key))).collect();
    job.ensure_wanted()?;
    messages.retain(|message| !paused.contains(&message.session));

    let (recipient, known) = (recipient(job), known_suggestions(job)?);
    let mut memories: Vec<_> = services.catalog.rescan(workspace).iter().flat_map(|i| i.memories()).cloned().collect();
    memories.sort_by_key(|memory| (!memory.is_rule(), std::cmp::Reverse(memory.modified)));
    let case = LearnCase {
        project: workspace.name(),
        instructions: memlamp_hosts::by_id(&job.run.host).instructions(workspace),
        topics: topics(&known, &recipient),
        messages,
        memories,
    };
    let learned = context.configuration().writer().learn(&case, &mut RunModel::new(job));
    let Learned { mut lessons, again } = learned.map_err(RunError::from_writer)?;
    drop_known_lessons(&mut lessons, &case.memories);
    let changes = without_refused_checks(job, lessons.iter().map(as_change).collect())?;

    let writing = services.history.writing();
    job.ensure_wanted()?;
    // A session that was paused during the call is left out of the next one.
    if sessions.iter().any(|key| !paused.contains(key) && context.is_paused(workspace, Some(key))) {
        return Err(RunError::Requeue);
    }
    writing.take_in_project(workspace, IfPaused::Wait)?;
    let rows: Vec<i64> = case.messages.iter().map(|message| message.row).collect();
    // Hooks get in between the steps. A run that is cut short here does them all again, which adds nothing twice.
    let mut found = Lessons { workspace, recipient: &recipient, known: known_suggestions(job)?, offered: 0 };
    for (id, said) in &again {
        context.db.step(|store| store.atomically(|| found.add_evidence(store, *id, said)))?;
    }
    for (change, lesson) in changes.iter().zip(&lessons) {
        context.db.step(|store| store.atomically(|| found.add(store, change, &lesson.said)))?;
    }
    context.db.step(|store| store.finish_learning(job.run.id, &rows))?;
    inbox::announce(context);
    let (read, made) =
        (text::count(rows.len(), "prompt", "prompts"), text::count(found.offered, "suggestion", "suggestions"));
    Ok(job.set_outcome(&Outcome::new(RunState::Skipped, format!("Read {read}, and made {made}")))?)
}

/// Who is sent this run's request.
fn recipient(Job { run, settings, .. }: &Job) -> String {
    let (url, launch) = (&settings.provider_url.0, &run.launch);
    let account = url.is_empty().then_some((&launch.account, &launch.signs, &launch.provider_settings));
    text::digest(format!("{:?}", (&run.host, &run.workspace.config_dir, url, account)))
}

/// What was learned in this project, and in others that are not paused.
fn known_suggestions(job: &Job) -> crate::Result<Vec<Known>> {
    let (context, workspace) = (&job.services.context, &job.run.workspace);
    let all = context.db.reader().learned_suggestions()?;
    let mut known: Vec<Known> = all.into_iter().map(|stored| Known::new(stored, workspace)).collect();
    let mut is_open: HashMap<(PathBuf, PathBuf), bool> = HashMap::new();
    known.retain(|Known { stored, is_own, .. }| {
        let other = &stored.workspace;
        let look = || other.root != workspace.root && !context.is_paused(other, None);
        *is_own || *is_open.entry((other.root.clone(), other.config_dir.clone())).or_insert_with(look)
    });
    Ok(known)
}

/// What the model is told of earlier runs. Nothing goes to another account or endpoint than the one that wrote it.
fn topics(known: &[Known], recipient: &str) -> Vec<Topic> {
    let mut shown: Vec<&Known> = known.iter().filter(|known| known.stored.recipient == recipient).collect();
    shown.retain(|known| {
        !known.stored.change.title.is_empty() && (known.is_own || known.stored.is_global || known.may_be_global)
    });
    shown.sort_by_key(|known| (known.stored.state == Gathering, !known.is_own, std::cmp::Reverse(known.stored.id)));
    let topic = |Known { stored, .. }: &Known| Topic {
        id: stored.id,
        title: stored.change.title.clone(),
        is_declined: stored.state == Dismissed,
    };
    shown.into_iter().map(topic).collect()
}

fn drop_known_lessons(lessons: &mut Vec<Lesson>, memories: &[Arc<Memory>]) {
    let known: Vec<WordSet> = memories.iter().map(|memory| WordSet::of(&memory.description)).collect();
    lessons.retain(|lesson| {
        let wording = WordSet::of(&as_change(lesson).title);
        !known.iter().any(|known| known.likeness(&wording) == Likeness::Same)
    });
}

fn as_change(Lesson { name, content, .. }: &Lesson) -> SuggestedChange {
    SuggestedChange {
        kind: SuggestionKind::Learn,
        title: Memory::parse(Path::new(name.as_str()), Place::Personal, 0, content.as_bytes()).description,
        reason: String::new(),
        files: vec![FileEdit {
            place: Place::Personal,
            name: name.to_string(),
            before: None,
            after: Some(content.clone()),
        }],
    }
}
