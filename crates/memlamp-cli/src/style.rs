//! How text looks in a terminal.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const AMBER: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", printable(&text.to_string()))
}

/// Text from a memory or a session must not be able to steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !"\n\t".contains(c), "")
}

/// Such as `+7 −2`.
pub fn lines_changed((added, removed): (u32, u32)) -> String {
    format!("{} {}", paint(GREEN, format!("+{added}")), paint(RED, format!("−{removed}")))
}

/// Such as `3 times`.
pub fn times(count: u32) -> String {
    memlamp_core::text::count(count as usize, "time", "times")
}

/// Such as `2 calls, 5,310 tokens, $0.01`.
pub fn usage(usage: memlamp_core::history::Usage) -> String {
    let calls = memlamp_core::text::count(usage.calls as usize, "call", "calls");
    let tokens = indicatif::HumanCount((usage.input_tokens + usage.output_tokens) as u64);
    let decimals = if usage.cost_usd > 0.0 && usage.cost_usd < 0.01 { 4 } else { 2 };
    format!("{calls}, {tokens} tokens, ${:.decimals$}", usage.cost_usd)
}

pub fn secret_warning(file: impl std::fmt::Display) -> String {
    paint(AMBER, format!("{file} seems to hold a secret or private text, which was copied as it is."))
}
