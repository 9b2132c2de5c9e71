//! Takes off the quotes and brackets that belong in `config.toml`, where they were typed as part of a value.

/// Each opening quote with its closing one. Word processors and chat programs curl them.
const QUOTES: [(char, char); 5] = [('\'', '\''), ('"', '"'), ('‘', '’'), ('“', '”'), ('`', '`')];

/// The quoted text at the start of `text`, and what follows it.
fn split_quoted(text: &str) -> Option<(String, &str)> {
    let (open, close) = QUOTES.into_iter().find(|(open, _)| text.starts_with(*open))?;
    let (inner, rest) = text[open.len_utf8()..].split_once(close)?;
    // TOML doubles each backslash between double quotes. Where one stands alone, the text is meant as it is.
    let is_escaped = open == '"' && !inner.replace(r"\\", "").contains('\\');
    Some((if is_escaped { inner.replace(r"\\", r"\") } else { inner.to_owned() }, rest))
}

/// `text` without the spaces and the one pair of quotes around it.
pub(super) fn unquoted(text: &str) -> String {
    match split_quoted(text.trim()) {
        Some((inner, "")) => inner.trim().to_owned(),
        _ => text.trim().to_owned(),
    }
}

/// The items of a text that holds quoted items and nothing else, such as `'a'`, `'a', 'b'` or `['a', 'b']`.
pub(super) fn list(text: &str) -> Option<Vec<String>> {
    let text = text.trim();
    if let Ok(toml_edit::Value::Array(items)) = text.parse() {
        return items.iter().map(|item| item.as_str().map(str::to_owned)).collect();
    }
    let mut rest = text.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(text).trim();
    let mut items = Vec::new();
    loop {
        let (item, after) = split_quoted(rest)?;
        items.push(item);
        if after.is_empty() {
            return Some(items);
        }
        rest = after.trim_start().strip_prefix(',')?.trim_start();
        if rest.is_empty() {
            return Some(items);
        }
    }
}
