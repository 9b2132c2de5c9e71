//! Any text can be redacted, and nothing around a key lets it through.

#![no_main]

use std::sync::LazyLock;

use memlamp_core::redact::Redactor;

const KEY_BODY: &str = "Zq7Lm2Xw9Rt4Vb8Nc3Hk6Jd1Fs5Gp0YuAe2K";

static REDACTOR: LazyLock<Redactor> = LazyLock::new(Redactor::default);

libfuzzer_sys::fuzz_target!(|text: &str| {
    REDACTOR.finds_secret(text);
    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let with_key = format!("{before} ghp_{KEY_BODY} {after}");
    assert!(!REDACTOR.redact(&with_key).contains(KEY_BODY) || text.contains(KEY_BODY));
    assert!(!REDACTOR.redact_tool_text(&with_key).contains(KEY_BODY) || text.contains(KEY_BODY));
});
