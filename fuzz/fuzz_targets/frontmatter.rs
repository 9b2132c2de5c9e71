//! Any bytes are a memory file and an index, and changing one key leaves the memory's text alone.

#![no_main]

use std::path::Path;

use globset::GlobSet;
use memlamp_core::memory::{Document, Memory, Place, scope};
use memlamp_core::text;
use memlamp_folders::index;

fn parse(bytes: &[u8]) -> Memory {
    Memory::parse(Path::new("a.md"), Place::Shared, 0, bytes)
}

fn read_and_change(bytes: &[u8]) {
    let memory = parse(bytes);
    for glob in memory.scope.iter().take(2) {
        GlobSet::new(scope::matchers(glob)).unwrap_or_default().is_match("src/a.rs");
    }

    let mut document = Document::parse(&text::decode(bytes));
    document.set_text("description", Some("set"));
    document.set_list("tags", &["set".to_owned()]);
    let changed = parse(document.render().as_bytes());
    assert_eq!(changed.body, memory.body);
    assert_eq!(changed.description, "set");
    assert_eq!(changed.tags, ["set"]);

    let mut draft = Document::parse("---\nname: draft\n---\nText\n");
    draft.keep_from(&document);
    let drafted = parse(draft.render().as_bytes());
    assert_eq!((drafted.name.as_str(), drafted.body.as_str()), ("draft", "Text"));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_and_change(bytes);
    read_and_change(&[b"---\n", bytes, b"\n---\nText\n"].concat());

    let old = text::decode(bytes);
    let new = index::update(&old, &[(None, Some(parse(bytes)))], |_| None);
    assert!(index::fits(&new) || !index::fits(&old));
});
