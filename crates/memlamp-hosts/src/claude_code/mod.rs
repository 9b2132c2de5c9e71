//! All that knows Claude Code: its hook JSON, its folders, its plugin, and running it as a model.
//!
//! The client changes weekly, so its formats are read leniently, once, into memlamp's own types.

pub mod as_model;
pub mod client_settings;
pub mod folders;
pub mod health;
pub mod hook;
pub mod launch;
pub mod pauses;
pub mod plugin;
pub mod transcript;
