//! Secrets that can be told by their shape.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder, RegexSet, RegexSetBuilder};

use super::Scan;
use super::values::is_placeholder;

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
    // The first line alone, as a sentence quotes it, is no key.
    (concat!(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:\\+[nr]|[^A-Za-z]){0,40}",
        r"(?:Proc-Type|Version:|Comment:|[A-Za-z0-9+/]{20}|[A-Za-z0-9+/=]+(?:\\+[nr]|\s)+-----END)",
        r"(?:[A-Z0-9 ]*KEY-----|(?s:.*?)(?:-----END [A-Z0-9 ]*-----|\z))"),
        ["-----BEGIN RSA PRIVATE KEY-----\n", "aB3+", "\n-----END RSA PRIVATE KEY-----"]),
    // The end of a key whose beginning was cut off.
    (r"(?:[A-Za-z0-9+/=]{40,}\s+)+(?:[A-Za-z0-9+/=]+\s+)?-----END [A-Z0-9 ]*PRIVATE KEY",
        ["", "aB3+", "\nQ==\n-----END PRIVATE KEY-----"]),
    (r#"://[^\s/:@"']*:([^\s/"'$<{?#][^\s/"'?#]*|[A-Za-z][^\s"'@?]*)@"#, ["postgres://app:", "aB3d", "@db/shop"]),
    (r"://([\w-]{20,})@", ["https://", "aB3d", "@git.test/a.git"]),
    (r#"\w:([^\s:"']+)@(?:tcp|unix)\("#, ["app:", "aB3d", "@tcp(db:3306)/shop"]),
    (r#"(?:oracle:\w+:|sqlplus +)\w+/([^\s@"']+)"#, ["sqlplus app/", "aB3d", "@db"]),
    (r#"(?i)\b(?:identified (?:with \w+ )?(?:by|as)|set password[^=\n]{0,40}=) +\\?["']([^"'\r\n]+)"#, ["CREATE USER a IDENTIFIED BY '", "aB3d", "';"]),
    (r"\bmachine \S+\s+login \S+\s+password (\S+)", ["machine a.test login b password ", "aB3d", ""]),
    // A report that names a secret in two words, as `netsh` does.
    (r"\b(?:Key|Secret|Password) (?:Content|Material)[ .]*: +(\S[^\r\n]*)", ["Key Content     : ", "aB3d", ""]),
    (r"<keyMaterial>([^<]+)", ["<keyMaterial>", "aB3d", "</keyMaterial>"]),
    // A line of a cookie jar.
    (r"\t(?:TRUE|FALSE)\t\d+\t\S+\t(\S+)", ["a.test\tTRUE\t/\tFALSE\t0\ts\t", "aB3d", ""]),
    // The hash of a password.
    (r"\$(?:2[abxy]|argon2(?:id|i|d)|apr1|[156y])\$[\w./$=,+]{20,}", ["$2b$12$", "aB3d", ""]),
];

/// One pass tells which patterns occur. Most text has none, so the patterns themselves are compiled only when needed.
#[derive(Debug, Default)]
pub(super) struct Shapes {
    any: OnceLock<RegexSet>,
    each: [OnceLock<Regex>; PATTERNS.len()],
}

impl Shapes {
    pub fn find(&self, scan: &mut Scan) {
        let any = self.any.get_or_init(|| {
            let patterns = PATTERNS.iter().map(|(pattern, _)| pattern);
            RegexSetBuilder::new(patterns).unicode(false).build().expect("the built-in patterns are valid")
        });
        let text = scan.text;
        for index in any.matches(text.as_bytes()) {
            let pattern = self.each[index].get_or_init(|| ascii_regex(PATTERNS[index].0));
            for groups in pattern.captures_iter(text.as_bytes()) {
                let found = groups.get(1).unwrap_or_else(|| groups.get_match());
                let secret = &text[text.floor_char_boundary(found.start())..text.ceil_char_boundary(found.end())];
                if !is_placeholder(secret) {
                    scan.hide(secret);
                }
            }
        }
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
