//! The command line. Help, the man page and completions all come from here.

use clap::{Parser, Subcommand};

use crate::commands::{
    checks, config, export, hosts, inbox, init, log, memories, pause, purge, recalled, relink, runs, suggest,
    uninstall, worker,
};
use crate::import;

/// Memory for coding agents that you can see, pause and undo.
///
/// Commands act on the project of the current folder.
#[derive(Parser)]
#[command(name = "memlamp", version, max_term_width = 110)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print JSON
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Connect the coding agents that are found, and download the embedding model
    Init(init::Init),
    /// Show whether memory is recording, what it has spent, and any problem
    Status,
    /// Stop recording. Recall goes on
    Pause(pause::Pause),
    /// Record again
    Resume(pause::Resume),
    /// Never record a project. This is a setting and no pause, so the lamp stays green
    NeverRecord(pause::NeverRecord),
    /// Open the window
    Open,

    /// Save a memory
    Remember(memories::Remember),
    /// Change a memory
    Update(memories::Update),
    /// Delete a memory, or several
    Forget(memories::Forget),
    /// Move a personal memory into the repository, for the team
    Share(memories::Share),
    /// Show a memory, where it came from and when it was last used
    Show(memories::Named),
    /// List the memories
    List(memories::List),
    /// Show the memories that are scoped to these paths
    Recall(memories::Recall),
    /// Search the memories
    Search(memories::Search),
    /// List the checks that stop the agent before it breaks a rule, or try, accept or switch them
    Checks(checks::Checks),
    /// Show which memories a session was given, and why
    Recalled(recalled::Recalled),
    /// Show or search the log of sessions
    Log(log::Log),

    /// Suggest memories for what you keep saying, from your prompts in the log
    Learn(suggest::Learn),
    /// Suggest how to merge duplicates, settle contradictions and repair stale memories
    Tidy(suggest::Tidy),
    /// List the suggestions that wait for you, or show one with its diff
    Inbox(inbox::Inbox),
    /// Write a suggestion
    Accept(inbox::Accept),
    /// Drop a suggestion for good
    Dismiss(inbox::Chosen),

    /// List the changes to memory, or show one with its diff
    Runs(runs::Runs),
    /// Take back a change to memory
    Undo(runs::Undo),
    /// Write a run that is held, or write an undone one again
    Approve(runs::Numbered),
    /// Drop a run that is held, waiting or failed
    Reject(runs::Numbered),
    /// Queue a failed, waiting, held, skipped or rejected run again
    Retry(runs::Numbered),
    /// Erase a stretch of the log, and take back the runs made from it. This cannot be undone
    Purge(purge::Purge),

    /// Bring in your agents' old sessions, rule files such as CLAUDE.md, an export, or claude-mem's or aide's data
    Import(import::Import),
    /// Write the memories, and with --log the log, to a file for another machine
    Export(export::Export),
    /// Follow a project whose folder was renamed or moved
    Relink(relink::Relink),

    /// Show which coding agents are connected, or switch one on or off
    Hosts(hosts::Hosts),
    /// Show or change settings
    Config(config::Config),
    /// Check everything that memlamp depends on, and say how to put right what is wrong
    Doctor,
    /// Remove the plugins and autostart, and stop the worker. Memories stay
    Uninstall(uninstall::Uninstall),
    /// Run the worker without a tray, or stop it
    Worker(worker::Worker),
    /// Serve memory to an MCP client, on standard input and output
    Mcp,
    /// Answer one hook, whose payload is on standard input
    Hook {
        /// The coding agent that calls. Without it, Claude Code
        host: Option<std::ffi::OsString>,
    },
    /// Serve the Claude Code mod
    #[command(subcommand, hide = true)]
    Band(crate::band::Band),
    /// Put this program's folder on the user's PATH, or take it off
    #[cfg(windows)]
    #[command(hide = true)]
    UserPath { change: crate::commands::user_path::Change },
    /// Print the man page
    #[command(hide = true)]
    Man,
    /// Print a shell's completions
    #[command(hide = true)]
    Completions { shell: clap_complete::Shell },
}
