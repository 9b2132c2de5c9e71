//! A call as checks see it, read back from the text that the log kept of it.

use memlamp_core::call::CallDetail;

/// The log has a tool's input as `key: value` lines too, but with quotes around some values.
pub(crate) fn with_lines(tool: &str, input: &str) -> CallDetail {
    let mut detail = CallDetail::new(tool);
    for line in input.lines() {
        match line.split_once(": ") {
            Some((key, value)) => detail.add_leaf(key, unquoted(value)),
            None => detail.text.extend(["\n", line]),
        }
    }
    detail
}

pub(crate) fn unquoted(value: &str) -> &str {
    value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|text| !text.contains('"')).unwrap_or(value)
}
