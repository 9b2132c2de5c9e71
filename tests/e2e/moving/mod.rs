//! Importing, exporting and relinking.

mod claude_mem;
mod discovery;
mod export;
mod files;
mod relink;
mod rule_files;
mod sessions;
mod sessions_left_out;

/// Has the shape of a GitHub token.
const TOKEN: &str = "ghp_q7Zx81kQpLm0Tr0ub4dorN3vW5yH2cJ6aB9d";

fn text_of(path: &std::path::Path) -> &str {
    path.to_str().unwrap()
}
