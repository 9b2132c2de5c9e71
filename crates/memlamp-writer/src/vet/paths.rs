//! The paths and the addresses that a text names.

const DELIMITERS: [char; 12] = ['`', '"', '\'', '(', ')', '[', ']', ',', ';', '=', '“', '”'];
const PLACEHOLDERS: [char; 7] = ['*', '<', '{', '$', '?', '%', '…'];

/// Each path as far as it is fixed. `and/or`, `/review` and a branch's name are not paths.
pub(super) fn paths(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || DELIMITERS.contains(&c)).filter(|word| !word.contains("://"));
    words.filter_map(|word| {
        let word = word.trim_start_matches('*').trim_end_matches(['.', ':', '!', '?', '*']);
        let fixed = match word.find(PLACEHOLDERS) {
            Some(at) => &word[..=word[..at].rfind(['/', '\\'])?],
            None => word,
        };
        // A line's number may follow.
        let fixed =
            fixed.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok()).map_or(fixed, |(file, _)| file);
        is_path(fixed).then_some(fixed)
    })
}

fn is_path(word: &str) -> bool {
    let parts: Vec<&str> = word.split(['/', '\\']).collect();
    let [first, .., last] = parts[..] else { return false };
    let has_extension = |part: &str| part.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    // As in `package.json/yarn.lock`, or a host with a path.
    if has_extension(first) && !first.starts_with('.') {
        return false;
    }
    match first {
        "" => parts.len() > 2 && !parts[1].is_empty(),
        "~" | "." | ".." => !parts[1].is_empty(),
        _ => first.ends_with(':') || has_extension(last) || last.is_empty(),
    }
}

/// The hosts of the addresses, other than this machine.
pub(super) fn hosts(text: &str) -> impl Iterator<Item = &str> {
    let ends_host = |c: char| c.is_whitespace() || ['/', ':', '>'].contains(&c) || DELIMITERS.contains(&c);
    let hosts = text.split("://").skip(1).filter_map(move |rest| rest.split(ends_host).next());
    hosts.filter(|host| !["", "localhost", "127.0.0.1"].contains(host))
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_are_told_from_other_words_with_a_slash() {
        let text = "See `/srv/wiki/pages`, ~/notes, src/a.ts:12, docs/adr/*.md and C:\\tools\\x. \
            Not and/or, CI/CD, /review, feat/cart, a.js/b.js, 1/2.5 or https://example.test/a.md";
        assert_eq!(
            Vec::from_iter(super::paths(text)),
            ["/srv/wiki/pages", "~/notes", "src/a.ts", "docs/adr/", "C:\\tools\\x"]
        );
    }
}
