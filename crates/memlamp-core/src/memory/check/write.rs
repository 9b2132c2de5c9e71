//! A check as one line of YAML. Ids are digests of this form, so changing it would reset every check's counts.

use super::Check;

pub(super) fn flow_map(check: &Check) -> String {
    let entries = [
        ("on", check.on.map(|on| on.to_string())),
        ("match", check.pattern.as_deref().map(quoted)),
        ("unless", check.unless.as_deref().map(quoted)),
        ("path", globs(&check.path)),
        ("unless_ran", check.unless_ran.as_deref().map(quoted)),
        ("unless_edited", globs(&check.unless_edited)),
        ("unless_asked", check.unless_asked.as_deref().map(quoted)),
        ("enabled", (!check.enabled).then(|| "false".to_owned())),
    ];
    let entries: Vec<_> = entries.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}", value?))).collect();
    format!("{{{}}}", entries.join(", "))
}

fn globs(globs: &[String]) -> Option<String> {
    match globs {
        [] => None,
        // Outside a list, a comma would split the glob in two.
        [glob] if !glob.contains([',', '"', '\'']) => Some(quoted(glob)),
        _ => Some(format!("[{}]", globs.iter().map(|glob| quoted(glob)).collect::<Vec<_>>().join(", "))),
    }
}

/// Single quotes leave a pattern's backslashes alone, but cannot hold a line break.
fn quoted(text: &str) -> String {
    if text.contains(char::is_control) {
        return serde_json::Value::from(text).to_string();
    }
    format!("'{}'", text.replace('\'', "''"))
}
