//! Memories as commands, the MCP server and the window see and change them.

mod edit;
mod find;
mod git;
mod labels;
mod moving;

pub(crate) use find::scoped_to;
pub(crate) use git::Ancestry;
pub(crate) use labels::origin;
