//! The writer: judges a session's turns, drafts memories from them, and vets the draft.
//!
//! A [`Case`] and a [`Model`] give a [`Plan`]. It reads no file, database or clock, and names no host.

mod case;
mod checks;
mod replies;
mod request;
mod signals;
mod suggest;
mod vet;

use memlamp_core::redact::Redactor;

pub use case::{Case, Drafted, Edit, ExistingFile, MemoryFile, PathProbe, Plan, Target, Verdict};
pub use checks::{CheckLog, CheckReport, Example, Trial};
pub use signals::{Signals, prompts};
pub use suggest::{
    LearnCase, Learned, Lesson, MESSAGES_PER_CALL, MemoryText, Said, Topic, estimate_tokens, in_batches,
    obvious_changes,
};
pub use vet::{AgentEdit, vet_agent_edit};

/// Each thing that a model is asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Judge,
    Draft,
    /// The drafter sees where its checks would have fired.
    Revise,
    Vet,
    Learn,
    Tidy,
}

impl Step {
    pub fn name(self) -> &'static str {
        match self {
            Self::Judge => "judge",
            Self::Draft => "draft",
            Self::Revise => "revise",
            Self::Vet => "vet",
            Self::Learn => "learn",
            Self::Tidy => "tidy",
        }
    }

    /// The system prompt.
    pub fn instructions(self) -> &'static str {
        match self {
            Self::Judge => include_str!("prompts/judge.txt"),
            Self::Draft => concat!(include_str!("prompts/draft.txt"), include_str!("prompts/checks.txt")),
            Self::Revise => concat!(include_str!("prompts/revise.txt"), include_str!("prompts/checks.txt")),
            Self::Vet => include_str!("prompts/vet.txt"),
            Self::Learn => concat!(include_str!("prompts/learn.txt"), include_str!("prompts/suggested_checks.txt")),
            Self::Tidy => concat!(include_str!("prompts/tidy.txt"), include_str!("prompts/suggested_checks.txt")),
        }
    }
}

pub trait Model {
    type Error;

    /// Asks with the step's instructions and this text, and nothing else.
    fn ask(&mut self, step: Step, text: &str) -> Result<String, Self::Error>;

    /// Asks at the end of the session's own conversation. `None` if that is not possible, or went wrong.
    fn ask_in_session(&mut self, _step: Step, _text: &dyn Fn() -> String) -> Result<Option<String>, Self::Error> {
        Ok(None)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Error<E> {
    Model(E),
    /// What was wrong with the reply.
    BadReply(String),
}

#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub redactor: &'a Redactor,
    pub signals: &'a Signals,
}

impl Writer<'_> {
    pub fn judge<M: Model>(self, case: &Case, model: &mut M) -> Result<Verdict, Error<M::Error>> {
        let reply = model.ask(Step::Judge, &request::for_judge(self, case)).map_err(Error::Model)?;
        let must_draft = self.signals.must_be_drafted(case.events());
        match replies::verdict(&reply, self.redactor) {
            Ok(verdict) => Ok(Verdict { is_update: verdict.is_update || must_draft, ..verdict }),
            Err(_) if must_draft => Ok(Verdict { is_update: true, ..Verdict::default() }),
            Err(fault) => Err(Error::BadReply(fault.to_owned())),
        }
    }

    /// `to_save` is what the judge found, if it said.
    pub fn draft<M: Model>(
        self,
        case: &Case,
        to_save: Option<&str>,
        model: &mut M,
    ) -> Result<Drafted, Error<M::Error>> {
        let forked =
            model.ask_in_session(Step::Draft, &|| request::for_fork(self, case, to_save)).map_err(Error::Model)?;
        // A fork that goes wrong in any way, as by reaching for a tool, is no reason to lose the memory.
        let draft = match forked.and_then(|reply| replies::draft(&reply).ok()) {
            Some(draft) => draft,
            None => {
                let reply = model.ask(Step::Draft, &request::for_drafter(self, case, to_save)).map_err(Error::Model)?;
                replies::draft(&reply).map_err(|fault| Error::BadReply(fault.to_owned()))?
            }
        };
        let mut drafted = vet::vet(self.redactor, case, draft).map_err(Error::BadReply)?;
        if let Drafted::Plan(plan) = &mut drafted
            && plan.concerns.is_empty()
            && !plan.edits.is_empty()
        {
            let reply = model.ask(Step::Vet, &vet::meaning::request(self, case, plan)).map_err(Error::Model)?;
            plan.concerns.extend(replies::objection(&reply, self.redactor));
        }
        Ok(drafted)
    }
}
