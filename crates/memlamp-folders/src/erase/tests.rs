use super::*;

const PURGED: Cause = Cause::Purged;
const HAND: Cause = Cause::Outside;

/// What is left of the last version. An empty text is no file.
fn erased(first: &str, versions: &[(Cause, &str)]) -> String {
    let bytes = |text: &str| Some(text.as_bytes().to_vec()).filter(|bytes| !bytes.is_empty());
    let mut eraser = Eraser::new(bytes(first).as_deref());
    for (cause, version) in versions {
        eraser.advance(bytes(version).as_deref(), *cause, &Related::default());
    }
    String::from_utf8(eraser.clean().unwrap_or_default()).unwrap()
}

#[test]
fn an_extended_sentence_comes_back_whichever_of_its_words_was_edited_since() {
    let (old, extended) =
        ("Deploy only from main.\n", "Deploy only from main until the wombat deal closes on Friday.\n");
    for (from, to, expected) in [
        ("Friday", "Monday", old),
        ("until", "till", old),
        ("closes", "really closes", old),
        ("Deploy", "Release", "Release only from main.\n"),
        ("Friday.", "Friday. Tag each release.", "Deploy only from main. Tag each release.\n"),
    ] {
        assert_eq!(erased(old, &[(PURGED, extended), (HAND, &extended.replace(from, to))]), expected, "{to}");
    }
}

#[test]
fn a_purged_line_goes_when_edited_moved_or_brought_back_and_other_lines_stay() {
    let made = (PURGED, "secret merger plan\n");
    assert_eq!(erased("", &[made]), "");
    assert_eq!(erased("", &[made, (HAND, "the secret merger plan, edited\nmine\n")]), "mine\n");
    assert_eq!(
        erased("", &[made, (HAND, "secret merger plan\nmine\n"), (HAND, "mine\nsecret merger plan\n")]),
        "mine\n"
    );
    assert_eq!(erased("", &[made, (HAND, "mine\n"), (HAND, "mine\nsecret merger plan\n")]), "mine\n");
    assert_eq!(erased("", &[made, (HAND, ""), (HAND, made.1)]), "");
    assert_eq!(erased("", &[made, (HAND, "My plan for lunch is soup\n")]), "My plan for lunch is soup\n");
}

#[test]
fn what_a_purged_change_removed_comes_back_once() {
    assert_eq!(
        erased("a rule\nanother\n", &[(PURGED, "another\n"), (HAND, "another\nmine\n")]),
        "a rule\nanother\nmine\n"
    );
    assert_eq!(erased("a rule\nanother\n", &[(PURGED, "another\n"), (HAND, "a rule\nanother\n")]), "a rule\nanother\n");
    assert_eq!(erased("a rule\n", &[(PURGED, "")]), "a rule\n");
    assert_eq!(erased("a rule\n", &[(PURGED, "a rule\nsecret\n"), (HAND, "")]), "");
}

#[test]
fn the_frontmatter_stays_whole() {
    let file = |description: &str, body: &str| {
        format!("---\ndescription: {description}\nmetadata:\n  type: project\n---\n{body}\n")
    };
    let (made, own) = (file("secret merger", "secret merger"), "Strip image metadata. Each project has a type.");
    let added = file("secret merger", &format!("secret merger\n{own}"));
    assert_eq!(
        erased("", &[(PURGED, &made), (HAND, &added)]),
        format!("---\nmetadata:\n  type: project\n---\n{own}\n")
    );

    let (old, changed) = (file("How to deploy", "Use the script"), file("Wombat deal", "Use the script"));
    let reworded = file("Releasing", "Use the script");
    assert_eq!(erased(&old, &[(PURGED, &changed), (Cause::Command, &reworded)]), reworded);
}

#[test]
fn a_later_model_keeps_what_it_quotes_and_loses_what_it_took_over() {
    let (made, quote) = ((PURGED, "The buyer is wombat\n"), Cause::Model { quote: "no, the buyer is okapi now" });
    assert_eq!(erased("", &[made, (quote, "The buyer is okapi\n")]), "The buyer is okapi\n");
    assert_eq!(erased("", &[made, (quote, "Okapi outbid wombat and buys us\n")]), "Okapi outbid and buys us\n");
    let again = Cause::Model { quote: "something else" };
    assert_eq!(erased("", &[made, (quote, "The buyer is okapi\n"), (again, made.1)]), made.1);
}

#[test]
fn a_file_in_another_encoding_gets_its_own_bytes_back() {
    let mut eraser = Eraser::new(Some(b"caf\xe9\r\n"));
    eraser.advance(Some(b"secret\n"), PURGED, &Related::default());
    assert_eq!(eraser.clean().unwrap(), b"caf\xe9\r\n");
}
