//! Sizes past which input is refused or cut. Each is well above real use.
//!
//! A pipe or a device in place of a memory, settings, instruction or git file is never opened.

/// One hook payload, in bytes. A larger one is dropped, and the status says so.
pub const HOOK_PAYLOAD: usize = 64 << 20;
/// How deep in a tool's JSON text is still read. It must stay under the parser's own limit of 128. What lies
/// deeper is left out, and the log's row says so.
pub const JSON_DEPTH: usize = 100;
/// An id or a name in a payload, in bytes. A longer one drops the event.
pub const NAME: usize = 1_000;
/// A path, in bytes. Linux opens none that is longer. A tool's longer path is logged as text and recalls nothing; as
/// the session's folder or transcript, it drops the event.
pub const PATH: usize = 4_096;
/// The background tasks that one payload names.
pub const TASKS: usize = 1_000;
/// One request on the socket, in bytes.
pub const REQUEST: usize = 32 << 20;
/// One message to the MCP server, in bytes. The largest memory fits, with each of its letters escaped.
pub const MCP_MESSAGE: usize = 4 << 20;
/// One memory file, in bytes.
pub const MEMORY_FILE: usize = 1 << 20;
/// One frontmatter value that is read as YAML, in bytes. A larger or deeper one, or one with an alias, is plain text.
pub const YAML_VALUE: usize = 64 << 10;
/// How deep the lists and maps of such a value may nest.
pub const YAML_DEPTH: usize = 16;
/// One glob of a scope, in bytes.
pub const GLOB: usize = 1_000;
/// The globs with wildcards in one scope. A write with more is refused, and in a file the rest match nothing.
pub const SCOPE_PATTERNS: usize = 100;
/// The checks of one memory.
pub const CHECKS: usize = 4;
/// One pattern or glob of a check, in bytes.
pub const CHECK_PATTERN: usize = 500;
/// The globs under one key of a check.
pub const CHECK_GLOBS: usize = 16;
/// The input of a tool call that checks read, in bytes. Of a larger one they see the name, the files and the first
/// commands.
pub const CHECKED_CALL: usize = 1 << 20;
/// `config.toml`, or a settings file of the client, in bytes. A larger `config.toml` pauses recording. Of a larger
/// settings file the `autoMemory` settings are not read, though `CLAUDE_MEM_ENABLED` still pauses.
pub const SETTINGS_FILE: usize = 1 << 20;
/// What is read of an instruction file such as `CLAUDE.md`, in bytes.
pub const INSTRUCTION_FILE: usize = 256 << 10;
/// What the log keeps of a prompt or an answer, in bytes.
pub const MESSAGE: usize = 32_000;
/// What the log keeps of a tool's input, and of its output, in bytes.
pub const TOOL_TEXT: usize = 2_400;
/// What a hook passes on beyond the kept size, so that redaction sees a secret whole before the final cut.
pub const REDACTION_MARGIN: usize = 12_000;
/// The words of one search, in bytes.
pub const QUERY: usize = 10_000;

pub fn check_query(words: &str) -> crate::Result<()> {
    let refusal = || crate::Error::Invalid(format!("the search is over the limit of {QUERY} bytes"));
    if words.len() > QUERY { Err(refusal()) } else { Ok(()) }
}
