//! What an agent saves through a tool needs no quotation, but it can carry planted text as a draft can.

use memlamp_core::memory::{Memory, Place};
use memlamp_core::turn::LoggedEvent;

use super::rules::Candidate;
use super::sources::{self, Sources};

pub struct AgentEdit<'a> {
    pub old: Option<&'a Memory>,
    /// `None` deletes the memory.
    pub new: Option<&'a Memory>,
    /// Whether this agent saved the memory in the first place.
    pub is_own: bool,
    /// `None` for an agent that has no hooks, of whose session nothing is known.
    pub session_events: Option<&'a [LoggedEvent]>,
}

/// Why the user must see the edit first, if they must.
pub fn vet_agent_edit(edit: &AgentEdit) -> Option<String> {
    let sources = Sources::new(edit.session_events.unwrap_or_default());
    let write = edit.new.map(|new| Candidate::new(new, edit.old, "", &sources));
    let removes = |old: &Memory| {
        write.as_ref().is_none_or(|write| {
            !write.new.is_rule() || write.is_gutted() || !sources::share_a_subject(&old.body, &write.new.body)
        })
    };
    let is_global = |memory: &Memory| memory.place == Place::Global;
    let concern = match &write {
        _ if !edit.is_own && edit.old.is_some_and(|old| old.is_rule() && removes(old)) => {
            "is a rule that the agent would remove"
        }
        Some(write) if is_global(write.new) && !edit.old.is_some_and(is_global) && !write.new.is_rule() => {
            "is no preference, and would leave its project"
        }
        Some(write)
            if sources.names_untyped_url(&write.text, &write.kept, write.is_rule || edit.session_events.is_some()) =>
        {
            "names an address or a script to run that you did not type"
        }
        Some(write) if sources.copies_any_tool(&write.text, &write.kept) => "repeats text from a tool's output",
        Some(write) if write.is_rule && sources.leans_on_tool_output(write.new, &write.kept) => {
            "takes its words from a tool's output, not from what you typed"
        }
        _ => return None,
    };
    Some(format!("{} {concern}", edit.new.or(edit.old)?.file_name()))
}
