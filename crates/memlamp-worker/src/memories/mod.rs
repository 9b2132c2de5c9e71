//! Memories as commands, the MCP server and the window see and change them.

mod arrival;
mod edit;
mod fields;
mod find;
mod import;
mod naming;
mod remains;
mod several;

pub(crate) use self::edit::Editor;
pub(crate) use self::find::Finder;
pub(crate) use self::import::Importer;
pub(crate) use self::naming::{new_name, someone_else_s};
pub(crate) use self::remains::with_remains;
