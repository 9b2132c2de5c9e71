//! Secrets that can be told by their shape.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder, RegexSet, RegexSetBuilder};

/// Each pattern with an example: a prefix, a filler to repeat, and a suffix. Examples are put together in the test so
/// that this file holds nothing that a secret scanner would stop. Where a pattern has a group, only the group is secret.
#[rustfmt::skip]
const PATTERNS: &[(&str, [&str; 3])] = &[
    (r"\bsk-(?:ant|proj|svcacct|admin|or)-[\w-]{8,}|sk-ant-[a-z]+\d\d-[\w-]{8,}", ["sk-ant-api03-", "aB3_", ""]),
    (r"\bsk-[A-Za-z0-9]{20,}[\w-]*", ["sk-", "aB3d", ""]),
    (r"\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,}", ["sk_live_", "aB3d", ""]),
    (r"\b(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16,}", ["AKIA", "AB3D", ""]),
    (r"AIza[\w-]{30,}", ["AIza", "aB3-", ""]),
    (r"\b(?:ya29\.|GOCSPX-|glpat-|glrt-|pypi-AgE|hvs\.|lin_api_|sntrys_|dckr_pat_)[\w.-]{20,}", ["glpat-", "aB3d", ""]),
    (r"(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})", ["ghp_", "aB3d", ""]),
    (r"\b(?:xox[abeoprs]|xapp)-[\w-]{10,}", ["xoxb-", "12a-", ""]),
    (r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
        ["https://hooks.slack.com/services/", "T0a/", ""]),
    (r"\b(?:npm_|hf_|gsk_|r8_|xai-|pplx-|do[opr]_v1_|shp(?:at|ss|ca)_|sbp_|dapi|ntn_)[A-Za-z0-9]{30,}",
        ["npm_", "aB3d", ""]),
    (r"\bSG\.[\w-]{16,}\.[\w-]{16,}", ["SG.", "aB3d", ".0123456789abcdef"]),
    (r"\b\d{8,10}:AA[\w-]{30,}", ["123456789:AA", "aB3d", ""]),
    (r"AGE-SECRET-KEY-1[A-Z0-9]{20,}", ["AGE-SECRET-KEY-1", "AB3D", ""]),
    (r"(?:AccountKey=|SharedAccessKey=|[?&](?:sig|X-Amz-Signature)=)([\w+/%=]{20,})", ["AccountKey=", "aB3+", ";"]),
    (r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*", ["eyJ", "aB3d", ".eyJzdWIiOjF9.c2ln"]),
    (r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z0-9 ]*-----|\z)",
        ["-----BEGIN RSA PRIVATE KEY-----\n", "aB3+", "\n-----END RSA PRIVATE KEY-----"]),
    // The end of a key whose beginning was cut off.
    (r"(?:[A-Za-z0-9+/=]{40,}\s+)+(?:[A-Za-z0-9+/=]+\s+)?-----END [A-Z0-9 ]*PRIVATE KEY",
        ["", "aB3+", "\nQ==\n-----END PRIVATE KEY-----"]),
    (r#"(?i)authorization["']?\s*[:=]\s*["']?(?:bearer|basic|token) +([\w.~+/=-]{8,})"#,
        ["Authorization: Basic ", "aB3d", ""]),
    (r"\bBearer +([\w.~+/=-]{20,})", ["Bearer ", "aB3d", ""]),
    (r"(?im)^\W*(?:set-)?cookie: *([\w.-]+=[^\r\n]{8,})", ["Cookie: sid=", "aB3d", ""]),
    (r#"://[^\s/:@"']*:([^\s/"'$<{?#][^\s/"'?#]*|[A-Za-z][^\s"'@?]*)@"#, ["postgres://app:", "aB3d", "@db/shop"]),
    (r"://([\w-]{20,})@", ["https://", "aB3d", "@git.test/a.git"]),
    (r"(?i)\b(?:password|identified by) +'([^'\r\n]+)'", ["CREATE USER a WITH PASSWORD '", "aB3d", "';"]),
    (r"(?i)<(?:password|secret|token|api_?key)>([^<\s$]+)</", ["<password>", "aB3d", "</password>"]),
    (r#"\(["'][A-Z_]*(?:PASSWORD|SECRET|TOKEN|API_KEY)["'], *["']([^"'\s]{4,})["']"#, ["define('DB_PASSWORD', '", "aB3d", "')"]),
    (r#"name: *[A-Z_]*(?:PASSWORD|SECRET|TOKEN|API_KEY)\s+value: *["']?([^\s"'$]+)"#, ["name: A_TOKEN\n  value: ", "aB3d", ""]),
    (r#"\b(?:(?:sshpass|docker login)[^\r\n]*? -p|redis-cli[^\r\n]*? -a) +["']?([^\s"'$]+)"#, ["sshpass -p ", "aB3d", " ssh a"]),
    (r#"[A-Z]_KEY["']? *[=:] *["']?([0-9a-f]{24,})"#, ["MAPS_KEY=", "ab3d", ""]),
    (r#"\bcurl [^\r\n]*?(?:-u|--user) +["']?[\w.@-]+:([^\s"'$][^\s"']*)"#, ["curl -u admin:", "aB3d", ""]),
    (r#"\bmysql(?:dump|admin)? (?:[^\r\n]*? )?-p["']?([^\s"'$][^\s"']{3,})"#, ["mysql -u root -p", "aB3d", ""]),
];

/// One pass tells which patterns occur. Most text has none, so the patterns themselves are compiled only when needed.
#[derive(Debug, Default)]
pub(super) struct Shapes {
    any: OnceLock<RegexSet>,
    each: [OnceLock<Regex>; PATTERNS.len()],
}

impl Shapes {
    pub fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let any = self.any.get_or_init(|| {
            let patterns = PATTERNS.iter().map(|(pattern, _)| pattern);
            RegexSetBuilder::new(patterns).unicode(false).build().expect("the built-in patterns are valid")
        });
        any.matches(text.as_bytes()).into_iter().flat_map(|index| {
            let found = self.each[index].get_or_init(|| ascii_regex(PATTERNS[index].0)).captures_iter(text.as_bytes());
            found.filter_map(|groups| Some(groups.get(1).or(groups.get(0))?.range()))
        })
    }
}

/// Without Unicode classes the fast engine runs on any text.
pub(super) fn ascii_regex(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the built-in patterns are valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pattern_hides_its_example() {
        for (pattern, [prefix, filler, suffix]) in PATTERNS {
            let example = format!("first line\n{prefix}{}{suffix}\n", filler.repeat(10));
            assert!(ascii_regex(pattern).is_match(example.as_bytes()), "{pattern}");
            assert!(!crate::redact::Redactor::default().redact(&example).contains(filler), "{pattern}");
        }
    }
}
