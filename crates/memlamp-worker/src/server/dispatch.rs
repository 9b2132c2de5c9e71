//! Which part of the worker answers each request.

use std::sync::Arc;

use memlamp_core::clock::{self, DAY};
use memlamp_core::event::{EventBody, ToolKind};
use memlamp_core::history::DailyUsage;
use memlamp_core::log::{LogQuery, LogRow};
use memlamp_core::{limits, settings};
use memlamp_ipc::{Call, Failure, Notice, Project, Request, SetSetting, Stop};

use super::encode;
use crate::lifecycle::{Ending, Exit, Host};
use crate::state::Worker;
use crate::{Error, Result, pausing, refuse, setup};

pub(super) fn answer(worker: &Arc<Worker>, request: Request) -> Vec<u8> {
    // Spooled events are older than any request. What comes back for a file need not wait for them.
    if !matches!(&request, Request::Hook(hook) if only_recalls(&hook.event.body)) {
        worker.drain_spool();
    }
    let paths = &worker.paths;
    match request {
        Request::Hook(call) => reply(worker, call, |call| worker.answer_hook(call)),
        Request::Watch(call) => reply(worker, call, |_| refuse("a watch has no single reply")),
        Request::Stop(call) => reply(worker, call, |call| Ok(stop(worker, &call))),
        Request::Refresh(call) => reply(worker, call, |_| {
            // Autostart is a setting that the desktop keeps, so no file of ours shows that it changed.
            worker.announce(Notice::Settings);
            then_refresh(worker, Ok(()))
        }),
        Request::CheckDatabase(call) => reply(worker, call, |_| Ok(worker.reader().check()?)),
        Request::ImportMemories(call) => reply(worker, call, |call| worker.import_memories(call)),
        Request::ImportLog(call) => reply(worker, call, |call| worker.import_log(call)),
        Request::Relink(call) => reply(worker, call, |call| worker.relink(&call)),
        Request::GetStatus(call) => reply(worker, call, |call| Ok(worker.status(&call))),
        Request::Resume(call) => reply(worker, call, |call| then_refresh(worker, pausing::write_resume(paths, &call))),
        Request::Switch(call) => reply(worker, call, |_| then_refresh(worker, pausing::write_switch(paths))),
        Request::ListProjects(call) => reply(worker, call, |_| projects(worker)),
        Request::ListRuns(call) => reply(worker, call, |query| worker.list_runs(&query)),
        Request::GetRun(call) => reply(worker, call, |call| Ok(worker.reader().run_with_diffs(call.id)?)),
        Request::Undo(call) => reply(worker, call, |call| worker.undo(&call)),
        Request::Approve(call) => reply(worker, call, |call| worker.approve(call.id)),
        Request::Reject(call) => reply(worker, call, |call| worker.reject(call.id)),
        Request::Retry(call) => reply(worker, call, |call| worker.retry(call.id)),
        Request::Purge(call) => reply(worker, call, |call| worker.purge(call)),
        Request::ListMemories(call) => reply(worker, call, |call| worker.list_memories(&call)),
        Request::ShowMemory(call) => reply(worker, call, |call| worker.show_memory(&call.memory)),
        Request::Recall(call) => reply(worker, call, |call| worker.recall(&call)),
        Request::Remember(call) => reply(worker, call, |call| worker.remember(call)),
        Request::UpdateMemory(call) => reply(worker, call, |call| worker.update_memory(&call)),
        Request::Forget(call) => reply(worker, call, |call| worker.forget(&call)),
        Request::Share(call) => reply(worker, call, |call| worker.share(&call.memory)),
        Request::SearchLog(call) => reply(worker, call, |query| search_log(worker, &query)),
        Request::GetSpend(call) => reply(worker, call, |call| spend(worker, call.days)),
        Request::ListSettings(call) => reply(worker, call, |call| Ok(setup::list_settings(paths, &call))),
        Request::SetSetting(call) => reply(worker, call, |call| then_refresh(worker, set_setting(worker, &call))),
    }
}

fn only_recalls(body: &EventBody) -> bool {
    matches!(body, EventBody::BeforeTool(call) if call.kind != ToolKind::MemoryFileWrite)
}

/// Ties each answer's type to its request's.
fn reply<C: Call>(worker: &Worker, call: C, answer: impl FnOnce(C) -> Result<C::Reply>) -> Vec<u8> {
    encode(&answer(call).map_err(|error| {
        worker.report(&error);
        match error {
            // The client asks again, and the next worker has a new database.
            Error::Store(memlamp_store::Error::Damaged(_)) => Failure::Stopping,
            error => Failure::Refused(error.to_string()),
        }
    }))
}

fn then_refresh<T>(worker: &Worker, outcome: Result<T>) -> Result<T> {
    worker.cancel_paused_runs();
    worker.scheduler.wake();
    outcome
}

fn stop(worker: &Worker, request: &Stop) -> bool {
    let declines = request.for_tray && worker.host == Host::Tray;
    if !declines {
        worker.end(Ending::Exit(if request.for_tray { Exit::Superseded } else { Exit::Stopped }));
    }
    !declines
}

fn projects(worker: &Worker) -> Result<Vec<Project>> {
    let projects = worker.reader().projects()?.into_iter();
    Ok(projects.map(|(workspace, last_seen)| Project { name: workspace.name(), workspace, last_seen }).collect())
}

fn search_log(worker: &Worker, query: &LogQuery) -> Result<Vec<LogRow>> {
    if let Some(words) = &query.words {
        limits::check_query(words)?;
        worker.index_log()?;
    }
    Ok(worker.reader().search(query)?)
}

fn spend(worker: &Worker, days: u32) -> Result<Vec<DailyUsage>> {
    // Noon is on the same date whether or not the clocks changed in between.
    let noon = clock::next_midnight(clock::now()) - DAY / 2;
    let days = (0..i64::from(days.min(366))).rev().map(|ago| clock::day(noon - ago * DAY));
    days.map(|day| Ok(DailyUsage { usage: worker.reader().spend(&day)?, day })).collect()
}

fn set_setting(worker: &Worker, request: &SetSetting) -> Result<()> {
    let SetSetting { key, value, project, dry_run } = request;
    match project {
        _ if *dry_run => settings::check(key, value, project.as_deref()).map(drop)?,
        Some(project) if value.is_null() => settings::unset(&worker.paths, key, project)?,
        _ => settings::set(&worker.paths, key, value, project.as_deref())?,
    }
    Ok(())
}
