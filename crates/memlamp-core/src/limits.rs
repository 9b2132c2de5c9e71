//! Sizes past which input is refused or cut. Each is well above real use.

/// One hook payload, in bytes.
pub const HOOK_PAYLOAD: usize = 64 << 20;
/// One request on the socket, in bytes.
pub const REQUEST: usize = 32 << 20;
/// One memory file, in bytes.
pub const MEMORY_FILE: usize = 1 << 20;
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
