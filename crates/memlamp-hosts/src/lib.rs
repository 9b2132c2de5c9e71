//! The coding agents that memlamp serves, each in a folder of its own.

pub mod claude_code;
mod json;
