//! Which part of the worker answers each request.

use memlamp_core::actor::Actor;
use memlamp_core::clock::{self, DAY};
use memlamp_core::event::{EventBody, ToolKind};
use memlamp_core::history::DailyUsage;
use memlamp_core::log::{LogQuery, LogRow};
use memlamp_core::pause::{Cause, Subject};
use memlamp_core::project::Workspace;
use memlamp_core::{limits, settings};
use memlamp_ipc::{Call, Failure, Notice, Project, Request, SetNeverRecorded, SetSetting, Stop};
use memlamp_store::recovery;

use super::{encode, gate};
use crate::context::{Context, Ending, Exit};
use crate::worker::{Mode, Worker};
use crate::{Error, Result, chores, pausing, refuse, setup};

pub(super) fn answer(worker: &Worker, actor: &Actor, request: Request) -> Vec<u8> {
    let Worker { context, editor, finder, review, .. } = worker;
    if matches!(request, Request::Hook(_)) {
        context.db.note_hook();
    }
    // Spooled events are older than any request. What comes back for a file need not wait for them.
    if !matches!(&request, Request::Hook(hook) if only_recalls(&hook.event.body)) {
        worker.intake.drain_spool();
    }
    let agent = match gate::admit(context, &worker.sessions, actor, &request) {
        Ok(agent) => agent,
        Err(error) => return encode(&Err::<(), _>(failure(context, error))),
    };
    let (paths, agent) = (&context.paths, agent.as_ref());
    match request {
        Request::Hook(call) => reply(context, call, |call| worker.hooks.answer(call)),
        Request::Watch(call) => reply(context, call, |_| refuse("a watch has no single reply")),
        Request::Serve(call) => reply(context, call, |_| refuse("a session that serves has no single reply")),
        Request::Answered(call) => reply(context, call, |call| {
            worker.accounts.live.deliver(call);
            Ok(())
        }),
        Request::Stop(call) => reply(context, call, |call| Ok(stop(worker, &call))),
        Request::Refresh(call) => reply(context, call, |_| {
            // Autostart is a setting that the desktop keeps, so no file of ours shows that it changed.
            context.announce(Notice::Settings);
            then_refresh(worker, Ok(()))
        }),
        Request::CheckDatabase(call) => reply(context, call, |_| Ok(recovery::check(&paths.database())?)),
        Request::ImportMemories(call) => reply(context, call, |call| worker.importer.import(call, agent)),
        Request::ImportLog(call) => reply(context, call, |call| worker.intake.import_log(call, agent.is_some())),
        Request::ImportSessions(call) => reply(context, call, |call| worker.session_importer.import(&call)),
        Request::Relink(call) => reply(context, call, |call| worker.relinker.relink(&call)),
        Request::GetStatus(call) => reply(context, call, |call| Ok(worker.status.status(&call))),
        Request::Resume(call) => reply(context, call, |call| then_refresh(worker, pausing::write_resume(paths, &call))),
        Request::Switch(call) => reply(context, call, |_| then_refresh(worker, pausing::write_switch(paths))),
        Request::ListProjects(call) => reply(context, call, |_| projects(worker)),
        Request::ListRuns(call) => reply(context, call, |query| review.list(&query)),
        Request::GetRun(call) => reply(context, call, |call| Ok(context.db.reader().run_in_full(call.id)?)),
        Request::Undo(call) => reply(context, call, |call| review.undo(&call)),
        Request::Approve(call) => reply(context, call, |call| review.approve(call.id)),
        Request::Reject(call) => reply(context, call, |call| review.reject(call.id)),
        Request::Retry(call) => reply(context, call, |call| review.retry(call.id)),
        Request::Purge(call) => reply(context, call, |call| worker.purger.purge(call)),
        Request::ListMemories(call) => reply(context, call, |call| finder.list(&call)),
        Request::ShowMemory(call) => reply(context, call, |call| finder.show(&call.memory)),
        Request::Recall(call) => reply(context, call, |call| finder.recall(&call, agent)),
        Request::Remember(call) => reply(context, call, |call| editor.remember(call, agent)),
        Request::UpdateMemory(call) => reply(context, call, |call| editor.update(&call, agent)),
        Request::Forget(call) => reply(context, call, |call| editor.forget(&call, agent)),
        Request::Share(call) => reply(context, call, |call| editor.share(&call, agent)),
        Request::ListChecks(call) => reply(context, call, |call| worker.check_requests.list(call)),
        Request::SwitchCheck(call) => reply(context, call, |call| worker.check_requests.switch(call)),
        Request::TryChecks(call) => reply(context, call, |call| worker.check_requests.try_out(&call)),
        Request::ListStops(call) => reply(context, call, |call| worker.check_requests.stops(&call)),
        Request::ChangeMemories(call) => reply(context, call, |call| editor.change_several(&call)),
        Request::ListUses(call) => reply(context, call, |call| finder.uses_in(&call.session)),
        Request::GetInbox(call) => reply(context, call, |call| worker.inbox.list(&call)),
        Request::Accept(call) => reply(context, call, |call| worker.inbox.accept(&call)),
        Request::Dismiss(call) => reply(context, call, |call| worker.inbox.dismiss(call.id)),
        Request::Learn(call) => reply(context, call, |call| worker.learner.learn(&call)),
        Request::DeclineLearning(call) => reply(context, call, |_| worker.inbox.decline_learning()),
        Request::Tidy(call) => reply(context, call, |call| worker.tidier.tidy(&call)),
        Request::StopSuggesting(call) => reply(context, call, |_| worker.learner.stop()),
        Request::SearchLog(call) => reply(context, call, |query| search_log(context, &query)),
        Request::GetSpend(call) => reply(context, call, |call| spend(context, call.days)),
        Request::ListSettings(call) => reply(context, call, |call| Ok(setup::list_settings(paths, &call))),
        Request::SetSetting(call) => reply(context, call, |call| then_refresh(worker, set_setting(context, &call))),
        Request::SwitchHost(call) => {
            reply(context, call, |call| then_refresh(worker, setup::switch_host(paths, &call.id, call.on).map(drop)))
        }
        Request::SetNeverRecorded(call) => reply(context, call, |SetNeverRecorded { project, never }| {
            then_refresh(worker, Ok(settings::set_never_recorded(paths, &project, never)?))
        }),
    }
}

fn only_recalls(body: &EventBody) -> bool {
    *body == EventBody::BatchEnd
        || matches!(body, EventBody::BeforeTool(call) if call.kind != ToolKind::MemoryFileWrite)
}

/// Ties each answer's type to its request's.
fn reply<C: Call>(context: &Context, call: C, answer: impl FnOnce(C) -> Result<C::Reply>) -> Vec<u8> {
    encode(&crate::catch_panic(|| answer(call)).map_err(|error| failure(context, error)))
}

fn failure(context: &Context, error: Error) -> Failure {
    context.report(&error);
    match error {
        // The client asks again, and the next worker has checked or mended the database.
        Error::Store(memlamp_store::Error::Damaged(_)) => Failure::Stopping,
        Error::Unconfirmed(message) => Failure::Unconfirmed(message),
        error => Failure::Refused(error.to_string()),
    }
}

fn then_refresh<T>(worker: &Worker, outcome: Result<T>) -> Result<T> {
    worker.scheduler.cancel_paused_runs();
    worker.context.wakeups.tick();
    outcome
}

fn stop(worker: &Worker, request: &Stop) -> bool {
    let declines = request.for_tray && worker.mode == Mode::Tray;
    if !declines {
        worker.context.end(Ending::Exit(if request.for_tray { Exit::Superseded } else { Exit::Stopped }));
    }
    !declines
}

fn projects(Worker { context, catalog, .. }: &Worker) -> Result<Vec<Project>> {
    let (mut workspaces, settings) = (catalog.discovery.workspaces()?, &context.configuration().file);
    for root in settings.never_recorded() {
        if !workspaces.iter().any(|(known, _)| known.root == root) {
            let found = memlamp_hosts::primary().locate(&root, settings).workspace;
            workspaces.push((Workspace { worktree: root.clone(), root, ..found }, 0));
        }
    }
    let project = |(workspace, last_seen)| {
        let ruling = context.ruling(&Subject::new(&workspace, None));
        let never_recorded = ruling.pauses.iter().any(|pause| pause.cause == Cause::NeverRecord);
        Project { name: workspace.name(), workspace, last_seen, never_recorded }
    };
    Ok(workspaces.into_iter().map(project).collect())
}

fn search_log(context: &Context, query: &LogQuery) -> Result<Vec<LogRow>> {
    if let Some(words) = &query.words {
        limits::check_query(words)?;
        chores::index_log(context)?;
    }
    Ok(context.db.reader().search(query)?)
}

fn spend(context: &Context, days: u32) -> Result<Vec<DailyUsage>> {
    // Noon is on the same date whether or not the clocks changed in between.
    let noon = clock::next_midnight(clock::now()) - DAY / 2;
    let days = (0..i64::from(days.min(366))).rev().map(|ago| clock::day(noon - ago * DAY));
    days.map(|day| Ok(DailyUsage { usage: context.db.reader().spend(&day)?, day })).collect()
}

fn set_setting(context: &Context, request: &SetSetting) -> Result<()> {
    let SetSetting { key, value, project, dry_run } = request;
    match project {
        _ if *dry_run => settings::check(key, value, project.as_deref()).map(drop)?,
        Some(project) if value.is_null() => settings::unset(&context.paths, key, project)?,
        _ => settings::set(&context.paths, key, value, project.as_deref())?,
    }
    Ok(())
}
