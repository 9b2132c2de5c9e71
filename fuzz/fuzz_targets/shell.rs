//! Any text is a shell line, and what stands before it is still found.

#![no_main]

use std::path::Path;

use memlamp_shell::{Dialect, Environment, Line};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for dialect in [Dialect::Bash, Dialect::PowerShell] {
        let source = format!("git push\n{text}");
        let line = Line::parse(&source, dialect);
        let texts: Vec<String> = line.commands().iter().map(|command| command.text()).collect();
        assert_eq!(texts.first().map(String::as_str), Some("git push"));
        line.effects(Environment::inherit(Path::new("/no/such/folder"), &[]));
    }
});
