use proptest::prelude::*;

use super::*;

#[test]
fn the_template_holds_the_defaults() {
    let file = read::parse(&write::template());
    assert_eq!((file.general, file.problems), (Settings::default(), Vec::new()));
}

#[test]
fn one_bad_value_is_named_and_resets_nothing_else() {
    for bad in ["max_chars = \"many\"", "max_chars = many", "max_chars = 1,200", "max_chars = [1,"] {
        let file = read::parse(&format!("writer = Agent\n[injection]\n{bad}\nenabled = false\n"));
        assert_eq!((file.general.writer, file.general.injection), (Writer::Agent, false), "{bad}");
        assert_eq!(file.general.injection_chars, 1_200);
        assert!(file.problems[0].message.contains("injection.max_chars"), "{:?}", file.problems);
        assert!(file.pauses(None).is_empty());
    }
}

#[test]
fn a_value_that_is_endless_or_too_deep_is_one_problem() {
    for bad in [format!("[\n{}", "1,\n".repeat(50_000)), "[".repeat(100_000), "{a = ".repeat(50_000)] {
        let file = read::parse(&format!("[injection]\nmax_chars = {bad}\nenabled = false\n"));
        assert_eq!((file.general.injection, file.problems.len()), (false, 1), "{bad:.20}");
    }
}

#[test]
fn a_word_without_quotes_is_read_in_the_middle_of_the_template() {
    let file = read::parse(&write::template().replace("projects = \"all\"", "projects = opted_in"));
    assert_eq!((file.general.recorded_projects, file.problems), (RecordedProjects::OptedIn, Vec::new()));
}

#[test]
fn an_unreadable_privacy_setting_pauses_recording() {
    for text in [
        "[privacy]\npatterns = [\"\\d+\"]",
        "privacy.patterns = ['(']",
        "[recording]\nprojects = some",
        "recording.opted_in = ['.']",
        "[log]\npatterns = ['a']",
    ] {
        assert_eq!(read::parse(text).pauses(None)[0].cause, Cause::UnreadableSetting, "{text}");
    }
}

#[test]
fn a_table_added_at_the_end_holds_over_the_template() {
    let file = read::parse(&format!("{}\n[privacy]\npatterns = [\n  'a=b',\n]\n", write::template()));
    assert_eq!((file.general.patterns.0, file.problems), (vec!["a=b".to_owned()], Vec::new()));
}

#[test]
fn setting_a_value_keeps_comments_and_other_projects() {
    let home = tempfile::tempdir().unwrap();
    let (paths, root) = (Paths::under(home.path().into()), paths::resolve(home.path()));
    std::fs::write(paths.settings(), "# mine\r\nWriter = \"agent\" # why\r\n").unwrap();
    set(&paths, "writer", &"background".into(), None).unwrap();
    set(&paths, "hooks.read.mode", &"off".into(), Some(&root)).unwrap();
    assert!(
        std::fs::read_to_string(paths.settings()).unwrap().starts_with("# mine\r\nWriter = \"background\" # why\r\n")
    );
    let file = SettingsFile::load(&paths);
    assert_eq!((file.for_project(&root).read_mode, file.general.read_mode), (ReadMode::Off, ReadMode::Inject));
}

#[test]
fn checkpoints_thin_out() {
    let due: Vec<_> = (0..50).filter(|turn| Settings::default().schedule.is_due(*turn)).collect();
    assert_eq!(due, [3, 6, 9, 14, 19, 24, 29, 39, 49]);
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn a_stray_line_never_resets_the_settings_around_it(stray in "[a-z=\"'# ,語\\]]{0,20}") {
        let file = read::parse(&format!("[injection]\nmax_chars = 7\n{stray}\nenabled = false\n"));
        prop_assert_eq!((file.general.injection_chars, file.general.injection), (7, false));
    }
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn a_hook_comes_to_the_same_pauses_and_folders_as_the_whole_file(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(STRAY_LINES)), 0..5),
    ) {
        let template = write::template();
        let mut lines: Vec<&str> = template.lines().collect();
        edits.iter().for_each(|(at, line)| lines.insert(at.index(lines.len() + 1), line));
        let for_hook = |file: SettingsFile| {
            let own = file.for_project(Path::new("/shop"));
            (file.pauses(Some(Path::new("/shop"))), own.patterns, own.unattended, own.memory_folder, own.provider_key_variable)
        };
        let text = lines.join("\n");
        prop_assert_eq!(for_hook(read::parse_for_hook(&text)), for_hook(read::parse(&text)));
    }
}

#[rustfmt::skip]
const STRAY_LINES: &[&str] = &[
    "[log]", "[recording]", "[Privacy]", "[recall", "[projects.'/shop']", "[projects.'/shop'.memories]", "folder = 'notes'",
    "projects = \"opted_in\"", "recording.projects = opted_in", "unattended = \"recall_only\"", "patterns = [", "  'a',", "]",
    "Patterns = ['(']", "key_variable = \"KEY\"", "max_chars = \"", "max_chars = '''", "stray words", "a = { privacy = 1 }",
];
