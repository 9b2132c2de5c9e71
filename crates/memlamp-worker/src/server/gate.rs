//! Every request passes through here with its actor, before any part of the worker sees it.

use memlamp_core::actor::{Action, Actor};
use memlamp_core::pause::{self, Marker, Subject};
use memlamp_core::project::Workspace;
use memlamp_ipc::{Forget, Remember, Request, Share, UpdateMemory};

use crate::context::Context;
use crate::sessions::{Caller, Sessions};
use crate::{Result, refuse};

/// Refuses what the actor may not do at this moment. If the actor is an agent, returns what is known of it.
pub(super) fn admit(
    context: &Context,
    sessions: &Sessions,
    actor: &Actor,
    request: &Request,
) -> Result<Option<Caller>> {
    let Actor::Agent(agent) = actor else { return Ok(None) };
    let (action, workspace) = classify(request);
    action.map_or(Ok(()), |action| actor.permit(action))?;
    let mut caller = sessions.lock().caller(agent);
    let marker =
        caller.session.as_ref().and_then(|session| Marker::read(&context.paths.marker(session))).unwrap_or_default();
    let environment = agent.environment.union(marker.environment());
    let ruling =
        context.ruling(&Subject { workspace, session: caller.session.as_deref(), environment, ..Subject::default() });
    caller.withheld = caller.withheld.union(marker.withheld_from_turn(&ruling));
    if action == Some(Action::WriteMemory) && (caller.withheld.everything || workspace.is_none()) {
        return refuse(pause::NOT_SAVED);
    }
    match ruling.quit() {
        Some(quit) if matches!(request, Request::Recall(_)) => refuse(quit.describe()),
        _ => Ok(Some(caller)),
    }
}

/// What the request would change, and in which project.
fn classify(request: &Request) -> (Option<Action>, Option<&Workspace>) {
    let action = match request {
        Request::Remember(Remember { force: true, .. })
        | Request::UpdateMemory(UpdateMemory { force: true, .. })
        | Request::Share(Share { force: true, .. }) => Action::Insist,
        Request::Remember(Remember { workspace, .. }) => return (Some(Action::WriteMemory), Some(workspace)),
        Request::UpdateMemory(UpdateMemory { memory, .. })
        | Request::Forget(Forget { memory })
        | Request::Share(Share { memory, .. }) => return (Some(Action::WriteMemory), memory.workspace.as_ref()),
        Request::ImportMemories(call) => {
            return ((!call.dry_run).then_some(Action::WriteMemory), Some(&call.workspace));
        }
        Request::ImportLog(call) => return ((!call.dry_run).then_some(Action::WriteMemory), Some(&call.workspace)),
        // An agent can write a transcript, and its prompts would be logged as the user's words.
        Request::ImportSessions(call) => return ((!call.dry_run).then_some(Action::SpeakAsUser), None),
        Request::Recall(call) => return (None, call.workspace.as_ref()),
        Request::Undo(_) | Request::Approve(_) | Request::Reject(_) | Request::Retry(_) => Action::DecideRun,
        Request::SwitchCheck(_) => Action::SwitchCheck,
        Request::Accept(_) | Request::Dismiss(_) | Request::DeclineLearning(_) => Action::DecideSuggestion,
        Request::Learn(call) => return ((!call.dry_run).then_some(Action::AskForSuggestions), None),
        Request::Tidy(_) | Request::StopSuggesting(_) => Action::AskForSuggestions,
        Request::ChangeMemories(_) => Action::ChangeSeveral,
        Request::Resume(_) | Request::Switch(_) => Action::EndPause,
        Request::SetSetting(_) | Request::SetNeverRecorded(_) | Request::Relink(_) => Action::ChangeSettings,
        Request::SwitchHost(_) => Action::ChangeSettings,
        Request::Purge(_) => Action::Purge,
        Request::Hook(_) | Request::Serve(_) | Request::Answered(_) => Action::SpeakAsUser,
        Request::Watch(_)
        | Request::Stop(_)
        | Request::Refresh(_)
        | Request::CheckDatabase(_)
        | Request::GetStatus(_)
        | Request::ListProjects(_)
        | Request::ListRuns(_)
        | Request::GetRun(_)
        | Request::ListMemories(_)
        | Request::ShowMemory(_)
        | Request::ListUses(_)
        | Request::GetInbox(_)
        | Request::ListChecks(_)
        | Request::TryChecks(_)
        | Request::ListStops(_)
        | Request::SearchLog(_)
        | Request::GetSpend(_)
        | Request::ListSettings(_) => return (None, None),
    };
    (Some(action), None)
}
