//! Folders of memory files: reading them, keeping their index in step, and working with versions of a file.
//!
//! It is given paths, and knows nothing of the database or of sessions.

pub mod diff;
pub mod erase;
mod folder;
pub mod index;
mod link;
mod listing;
pub mod rebase;

pub use folder::{Folder, is_index};
pub use link::{apply_with_link, link_target};
pub use listing::{Listed, Listing, Stamp, is_conflict_copy};
