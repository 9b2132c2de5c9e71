use proptest::prelude::*;

use super::*;

fn parse(bytes: impl AsRef<[u8]>) -> Memory {
    Memory::parse(Path::new("/m/deploys.md"), Place::Personal, 0, bytes.as_ref())
}

const CLEAN: &str = "---\nname: deploys\ndescription: \"Deploys: only on Tuesday, see #ops\"\nmetadata:\n  type: feedback\n  \
    scope: [\"src/**/*.{ts,tsx}\", \"ops/**\"]\n  priority: always\n---\nAsk first.\n---\n[[ops]] 火曜日\n";

#[test]
fn every_way_of_saving_a_file_reads_the_same() {
    let expected = parse(CLEAN);
    assert_eq!(expected.description, "Deploys: only on Tuesday, see #ops");
    assert_eq!((expected.layer, expected.priority), (Layer::Guidelines, Priority::Always));
    assert_eq!(expected.scope, ["src/**/*.{ts,tsx}", "ops/**"]);
    assert_eq!(expected.body, "Ask first.\n---\n[[ops]] 火曜日");

    let scope = "[\"src/**/*.{ts,tsx}\", \"ops/**\"]";
    let description = "\"Deploys: only on Tuesday, see #ops\"";
    for variant in [
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{CLEAN}"),
        format!("\n\n{}", CLEAN.replacen("---", "--- ", 2)),
        CLEAN.replace("metadata:", "metadata: ").replace("\n  ", "\n\t"),
        CLEAN.replace("metadata:", "originSessionId: 1").replace("\n  ", "\n"),
        CLEAN.replace("name: deploys\n", ""),
        CLEAN.replace("name: deploys", "name: deploys  # checked"),
        CLEAN.replace("  type:", "\ttype:"),
        CLEAN.replace("  priority:", "    priority:"),
        CLEAN.replace(": ", ":\u{a0}").replace("\n  ", "\n\u{a0}\u{a0}"),
        CLEAN.replace("type: feedback", "Type: Feedback   # a comment").replace("always", "ALWAYS"),
        CLEAN.replace(description, "Deploys: only on Tuesday, see #ops"),
        CLEAN.replace(description, ">-\n  Deploys: only on\n  Tuesday, see #ops"),
        CLEAN.replace(description, "“Deploys: only on Tuesday, see #ops”"),
        CLEAN.replace(scope, "[src/**/*.{ts,tsx}, ops/**]"),
        CLEAN.replace(scope, "src\\**\\*.{ts,tsx}, ./ops/"),
        CLEAN.replace(scope, "\n  - src/**/*.{ts,tsx}\n  - 'ops/**'"),
        CLEAN
            .replace(":\n  type: feedback\n  ", ": {type: feedback, ")
            .replace("\n  priority: always", ", priority: always}"),
    ] {
        assert_eq!(parse(&variant), expected, "{variant}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(parse(utf16), expected);
}

#[test]
fn a_file_without_frontmatter_is_a_memory() {
    let memory = parse("# Deploy days\n\nTuesdays.\n");
    assert_eq!((memory.name.as_str(), memory.description.as_str()), ("deploys", "Deploy days"));
    assert_eq!(parse("---\nA rule, between rules\n---\nmore").body, "---\nA rule, between rules\n---\nmore");
}

#[test]
fn a_change_keeps_unknown_keys_and_line_endings() {
    let mut document =
        Document::parse("---\r\nname: a\r\nmetadata: \r\n    node_type: memory\r\nx: 1\r\n---\r\nOld\r\n");
    document.set_text("priority", Some("always"));
    document.set_body("New");
    let expected =
        "---\r\nname: a\r\nmetadata: \r\n    node_type: memory\r\n    priority: always\r\nx: 1\r\n---\r\nNew\r\n";
    assert_eq!(document.render(), expected);

    let mut draft = Document::parse("---\nname: b\n---\nDraft\n");
    draft.keep_from(&document);
    assert_eq!(
        draft.render(),
        "---\r\nname: b\r\nmetadata: \r\n  node_type: memory\r\n  priority: always\r\nx: 1\r\n---\r\nDraft\r\n"
    );
}

#[test]
fn only_bare_markdown_names_are_accepted() {
    for name in
        ["../a.md", "/a.md", "a/b.md", r"a\b.md", "C:a.md", "a.txt", ".md", ".a.md", "nul.md", "CLAUDE.md", "a\n.md"]
    {
        assert!(MemoryName::new(name).is_err(), "{name}");
    }
    assert_eq!(MemoryName::from_text("Use pnpm here, never npm!", None).as_str(), "use-pnpm-never-npm.md");
}

#[test]
fn a_value_past_the_yaml_limits_is_read_as_plain_text_and_costs_no_other_key() {
    let many: Vec<_> = (0..20_000).map(|n| format!("tag{n}")).collect();
    for (tags, expected) in [
        (format!("\n  {}a", "- ".repeat(8_000)), vec!["a".to_owned()]),
        (format!("[{}]", many.join(", ")), many.clone()),
    ] {
        let memory = parse(format!("---\ntags: {tags}\nname: kept\n---\nBody\n"));
        assert_eq!((memory.name.as_str(), memory.body.as_str(), memory.tags), ("kept", "Body", expected));
    }
}

#[test]
fn a_change_does_not_multiply_a_file_s_size() {
    let keys: String = (0..100_000).map(|n| format!("k{n}: 1\n")).collect();
    let earlier = Document::parse(&format!("---\n{keys}---\n"));
    let mut draft = Document::parse(&format!("---\nname: a\nmetadata:\n{}type: user\n---\n", " ".repeat(100_000)));
    draft.keep_from(&earlier);
    draft.keep_from(&Document::parse(&format!("---\nmetadata:\n{}---\n", keys.replace('k', "  n"))));
    assert_eq!((draft.text("k99999").as_deref(), draft.text("n99999").as_deref()), (Some("1"), Some("1")));
    assert!(draft.render().len() < 3 * keys.len());

    let mut repeated = Document::parse(&format!("---\n{}---\n", "name: old\n".repeat(100_000)));
    repeated.set_text("name", Some("new"));
    assert_eq!(repeated.render(), "---\nname: new\n---\n");
}

#[test]
fn a_scope_past_the_limits_is_refused() {
    let refusal = |globs: Vec<String>| scope::checked(&globs).unwrap_err().to_string();
    let braces = |depth| format!("{}a{}", "{".repeat(depth), "}".repeat(depth));
    assert!(refusal(vec![braces(100_000)]).contains("over the limit of 1000 bytes"));
    assert!(refusal(vec![braces(400)]).contains("is not a glob"));
    assert!(refusal((0..101).map(|n| format!("*.{n}")).collect()).contains("over the limit of 100 patterns"));
    assert!(scope::matchers(&braces(100_000)).is_empty());
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_file_can_be_read_and_changed(lines in prop::collection::vec("---|metadata:| *(name|type|scope): ?\\PC{0,12}|\\PC{0,9}", 0..12)) {
        let text = format!("---\n{}", lines.join("\n"));
        let mut document = Document::parse(&text);
        document.set_text("description", Some("set"));
        let (before, after) = (parse(&text), parse(document.render()));
        prop_assert_eq!((after.description.as_str(), after.body), ("set", before.body));
    }

    #[test]
    fn what_is_set_is_read_back(text in "[!-~語]( ?[!-~語]){1,30}", tags in prop::collection::vec("[a-z*:#&]{1,6}", 0..4)) {
        let mut document = Document::default();
        document.set_text("description", Some(&text));
        document.set_list("tags", &tags);
        let memory = parse(document.render());
        prop_assert_eq!((memory.description, memory.tags), (text, tags));
    }

    #[test]
    fn a_made_name_is_always_valid(text in "\\PC{0,200}") {
        let name = MemoryName::from_text(&text, None);
        prop_assert!(MemoryName::new(name.as_str()).is_ok() && !name.is_index());
    }
}
