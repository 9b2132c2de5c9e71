//! Tells a program's options from its operands.

/// The options of a program that take a value.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Valued {
    /// One letter for each short option.
    pub short: &'static str,
    /// Whole words, dashes included, in any letter case.
    pub long: &'static [&'static str],
}

impl Valued {
    pub const fn new(short: &'static str, long: &'static [&'static str]) -> Self {
        Self { short, long }
    }

    /// Whether the word after `option` is its value. In `-Eu ci` it is; in `-uci` and `--user=ci` it is not.
    pub fn takes_next(self, option: &str) -> bool {
        if self.long.iter().any(|long| long.eq_ignore_ascii_case(option)) {
            return true;
        }
        letters(option).find(|c| self.short.contains(c)).is_some_and(|at| at + 2 == option.len())
    }

    /// The arguments that are neither empty, nor an option, nor an option's value.
    pub fn operands(self, arguments: &[String]) -> Vec<&str> {
        let mut operands = Vec::new();
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if word == "--" {
                operands.extend(words.by_ref());
            } else if !word.starts_with('-') {
                operands.push(word);
            } else if self.takes_next(word) {
                words.next();
            }
        }
        operands.retain(|word| !word.is_empty());
        operands
    }
}

/// The letters of a group of short options such as `-rn`. Any other word has none.
pub(crate) fn letters(word: &str) -> &str {
    word.strip_prefix('-').filter(|rest| !rest.starts_with('-')).unwrap_or_default()
}
