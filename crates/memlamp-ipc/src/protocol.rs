//! Which reply each request gets, and what wraps them on the wire.

use memlamp_core::actor::Actor;
use memlamp_core::event::HookAnswer;
use memlamp_core::history::{DailyUsage, Run, RunQuery, Use};
use memlamp_core::log::{LogQuery, LogRow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::checks::*;
use crate::live::*;
use crate::replies::*;
use crate::requests::*;
use crate::session_import::*;
use crate::suggestions::*;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn is_newer(version: &str, than: &str) -> bool {
    version != than
        && matches!((semver::Version::parse(version), semver::Version::parse(than)), (Ok(a), Ok(b)) if a > b)
}

/// The version stands outside the request, so that a worker can tell that it is outdated without understanding more.
#[derive(Debug, Serialize, Deserialize)]
pub struct Envelope<R> {
    pub version: String,
    #[serde(default)]
    pub actor: Actor,
    pub request: R,
}

/// A reply is a `Result` with this as its error.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    /// The request was not carried out. The message says why, for a person to read.
    Refused(String),
    /// The request was not carried out, and will be if the user insists. The message says what the doubt is.
    Unconfirmed(String),
    /// The worker is stopping and did not look at the request. Another will take its place.
    Stopping,
}

pub trait Call: Into<Request> {
    type Reply: Serialize + DeserializeOwned + Send + 'static;
}

macro_rules! calls {
    (programs { $($own:ident($own_request:ty) -> $own_reply:ty,)+ }
     everyone { $($name:ident($request:ty) -> $reply:ty,)+ }) => {
        #[derive(Debug, Clone, Serialize, Deserialize, TS)]
        #[allow(clippy::large_enum_variant, reason = "there is one per connection")]
        pub enum Request {
            $(#[ts(skip)] $own($own_request),)+
            $($name($request),)+
        }

        impl Request {
            /// Whether only our own programs send it, and never the window's page.
            pub fn is_for_programs(&self) -> bool {
                matches!(self, $(Self::$own(_))|+)
            }
        }

        $(calls!(@call $own, $own_request, $own_reply);)+
        $(calls!(@call $name, $request, $reply);)+

        /// For the window's generated types: each request's name with its reply's type. `visitor` sees every reply.
        pub fn reply_declarations(config: &ts_rs::Config, visitor: &mut impl ts_rs::TypeVisitor) -> Vec<(&'static str, String)> {
            $(visitor.visit::<$reply>(); <$reply>::visit_generics(visitor);)+
            vec![$((stringify!($name), <$reply>::name(config))),+]
        }
    };
    (@call $name:ident, $request:ty, $reply:ty) => {
        impl From<$request> for Request {
            fn from(request: $request) -> Self {
                Self::$name(request)
            }
        }

        impl Call for $request {
            type Reply = $reply;
        }
    };
}

/// For a client that passes on requests without looking into them.
impl Call for Request {
    type Reply = serde_json::Value;
}

calls! {
    programs {
        Hook(Hook) -> HookAnswer,
        Watch(Watch) -> Notice,
        Serve(Serve) -> Order,
        Answered(Answered) -> (),
        Stop(Stop) -> bool,
        Refresh(Refresh) -> (),
        CheckDatabase(CheckDatabase) -> (),
        ImportMemories(ImportMemories) -> Imported,
        ImportLog(ImportLog) -> Imported,
        Relink(Relink) -> Relinked,
    }
    everyone {
        GetStatus(GetStatus) -> Status,
        Resume(Resume) -> Vec<PauseView>,
        Switch(Switch) -> (),
        ListProjects(ListProjects) -> Vec<Project>,
        ImportSessions(ImportSessions) -> SessionsImported,
        ListRuns(RunQuery) -> RunPage,
        GetRun(GetRun) -> Run,
        Undo(Undo) -> Run,
        Approve(Approve) -> Run,
        Reject(Reject) -> Run,
        Retry(Retry) -> Run,
        Purge(Purge) -> Purged,
        ListMemories(ListMemories) -> Vec<MemoryView>,
        ShowMemory(ShowMemory) -> MemoryDetail,
        Recall(Recall) -> Vec<MemoryView>,
        Remember(Remember) -> Saved,
        UpdateMemory(UpdateMemory) -> Saved,
        Forget(Forget) -> Saved,
        Share(Share) -> Saved,
        ChangeMemories(ChangeMemories) -> Option<Run>,
        ListUses(ListUses) -> Vec<Use>,
        GetInbox(GetInbox) -> Inbox,
        Accept(Accept) -> Run,
        Dismiss(Dismiss) -> (),
        Learn(Learn) -> LearningPlan,
        DeclineLearning(DeclineLearning) -> (),
        Tidy(Tidy) -> Tidying,
        StopSuggesting(StopSuggesting) -> u32,
        ListChecks(ListChecks) -> Vec<CheckView>,
        SwitchCheck(SwitchCheck) -> Option<Run>,
        TryChecks(TryChecks) -> Vec<CheckTrial>,
        ListStops(ListStops) -> Vec<StopView>,
        SearchLog(LogQuery) -> Vec<LogRow>,
        GetSpend(GetSpend) -> Vec<DailyUsage>,
        ListSettings(ListSettings) -> Vec<SettingView>,
        SetSetting(SetSetting) -> (),
        SetNeverRecorded(SetNeverRecorded) -> (),
        SwitchHost(SwitchHost) -> (),
    }
}
