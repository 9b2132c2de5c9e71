use std::path::Path;

use memlamp_core::memory::Place;

use super::*;

/// What kind of memory it is goes by its name.
fn memory(name: &str, text: &str) -> Memory {
    let keys = [("rule", "type: feedback"), ("scoped", "scope: src")].into_iter().find(|(kind, _)| name.contains(kind));
    let text = keys.map_or(text.to_owned(), |(_, keys)| format!("---\n{keys}\n---\n{text}"));
    Memory::parse(&Path::new("/m").join(name), Place::Personal, 0, text.as_bytes())
}

fn change(name: &str, before: Option<&str>, after: Option<&str>) -> MemoryChange {
    let [before, after] = [before, after].map(|text| text.map(|text| memory(name, text)));
    MemoryChange { name: name.to_owned(), before, after }
}

fn add(index: &str, name: &str) -> String {
    update(index, &[change(name, None, Some("A fact"))], |name| Some(memory(name, "A fact")))
}

fn generated(names: impl Iterator<Item = String>) -> String {
    names.map(|name| line_to(&name, &memory(&name, "A fact")) + "\n").collect()
}

#[test]
fn a_full_index_gives_up_its_oldest_generated_line_and_never_a_person_s() {
    let own = "# Notes\n- [Mine](0.md) — in my own words\n";
    let updated = add(&(own.to_owned() + &generated((1..199).map(|n| format!("{n}.md")))), "new.md");
    assert!(updated.starts_with(&format!("{own}- [2](2.md)")) && updated.ends_with("- [New](new.md) — A fact\n"));
    assert!(fits(&updated) && is_full(&updated));

    let full_of_own_text = "A line of my own\n".repeat(200);
    assert_eq!(add(&full_of_own_text, "new.md"), full_of_own_text);
}

#[test]
fn a_full_index_gives_up_scoped_notes_then_other_notes_and_a_rule_only_for_a_rule() {
    let names = (0..198).map(|n| format!("rule{n}.md")).chain(["note.md".into(), "scoped.md".into()]);
    let first = add(&generated(names), "rule-a.md");
    assert!(first.contains("(note.md)") && !first.contains("(scoped.md)"));
    let second = add(&first, "rule-b.md");
    assert!(second.contains("(rule0.md)") && !second.contains("(note.md)"));
    assert_eq!(add(&second, "another-note.md"), second);
    let third = add(&second, "rule-c.md");
    assert!(third.contains("(rule-c.md)") && !third.contains("(rule0.md)"));
}

#[test]
fn the_index_knows_its_own_lines_from_a_person_s() {
    let own = "- [ ] Ask about [deploys](deploys.md)\n";
    for (name, text) in [("runbook.md", "See [the runbook](docs/deploy.md) first"), ("c#-style.md", "A fact")] {
        let added = update(own, &[change(name, None, Some(text))], |_| None);
        assert_eq!(added.lines().count(), 2);
        let deletions = [change(name, Some(text), None), change("deploys.md", Some("Gone"), None)];
        assert_eq!(update(&added, &deletions, |_| None), own);
    }
    assert_eq!(mention(own, "deploys.md"), Some(1));
    assert_eq!(
        ["a.md", "b.md", "c.md"].map(|file| mention("x\r- `a.md`: data.md, [[b]]", file)),
        [Some(2), Some(2), None]
    );

    let too_long = |text: &str| format!("- [A](a.md) — {text}\n{}", "A line of my own\n".repeat(200));
    assert_eq!(update(&too_long("Old"), &[change("a.md", Some("Old"), Some("New"))], |_| None), too_long("New"));
}

#[test]
fn a_pointer_in_any_form_follows_its_memory() {
    let forms = [
        ("- ★ [T](a.md) — old\n", "- ★ [T](a.md) — New\n", ""),
        ("1. **[T](./a.md)**: old\n", "1. **[T](./a.md)** — New\n", ""),
        ("| [T](a.md) | old |\n", "| [T](a.md) | New |\n", ""),
        ("- [T](a.md) — old,\n  and wrapped,\nand again\n", "- [A](a.md) — New\n", ""),
        ("- [T](a.md) old · older · [Z](z.md) z\n", "- [T](a.md) — New · [Z](z.md) z\n", "- [Z](z.md) z\n"),
        ("- [Z](z.md), **[T](a.md)** old\n", "- [Z](z.md), **[T](a.md)** — New\n", "- [Z](z.md)\n"),
    ];
    for ending in ["\n", "\r\n", "\r"] {
        let index = |line: &str| format!("\u{feff}{line}mine\n").replace('\n', ending);
        for (old, reworded, forgotten) in forms {
            let after = |text| update(&index(old), &[change("a.md", Some("Old"), text)], |_| None);
            assert_eq!([after(Some("New")), after(None)], [index(reworded), index(forgotten)]);
            assert_eq!(own_text(old), None);
        }
    }
}

#[test]
fn a_huge_index_is_updated_with_one_read_of_each_file_at_most() {
    let reads = std::cell::Cell::new(0);
    let on_disk = |name: &str| {
        reads.set(reads.get() + 1);
        Some(memory(name, "A fact"))
    };
    let own = "- [Mine](0.md) — in my own words\n".repeat(100);
    let lines = "- [1](1.md) — A fact\n".repeat(40_000);
    let updated = update(&format!("{own}{lines}"), &[change("new.md", None, Some("A fact"))], on_disk);
    assert!(updated.starts_with(&own) && updated.ends_with("- [New](new.md) — A fact\n"));
    assert_eq!((updated.lines().count(), reads.get()), (200, 2));
}
