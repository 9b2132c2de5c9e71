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
        assert!(file.pauses(&[]).is_empty());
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
fn a_file_with_no_break_spaces_can_be_read_and_one_with_carriage_returns_alone_can_be_changed() {
    let file = read::parse("[judge]\nmodel\u{a0}=\u{a0}\"tiny\"\n");
    assert_eq!((file.general.judge_model.as_str(), file.problems), ("tiny", Vec::new()));

    let folder = tempfile::tempdir().unwrap();
    let paths = Paths::under(folder.path().to_owned());
    std::fs::write(paths.settings(), "# Mine\rwriter = \"agent\"\r").unwrap();
    set(&paths, "budget.daily_calls", &7.into(), None).unwrap();
    let settings = SettingsFile::load(&paths).general;
    assert_eq!((settings.writer, settings.daily_calls), (Writer::Agent, 7));
}

#[test]
fn an_unreadable_privacy_setting_pauses_recording() {
    for text in [
        "[privacy]\npatterns = [\"\\d+\"]",
        "privacy.patterns = ['(']",
        "[recording]\nprojects = some",
        "recording.opted_in = ['.']",
        "[log]\npatterns = ['a']",
        "[provder]\nurl = 'http://localhost'",
        "[recordng]\nprojects = 'opted_in'",
        "provider.url = 'http://'",
        "[projects.shop]\nprovider.url = 'http://localhost'",
    ] {
        assert_eq!(read::parse(text).pauses(&[])[0].cause, Cause::UnreadableSetting, "{text}");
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
fn the_copy_for_hooks_holds_what_was_set_and_only_for_the_same_bytes() {
    let home = tempfile::tempdir().unwrap();
    let paths = Paths::under(home.path().into());
    std::fs::create_dir(paths.runtime()).unwrap();
    let text = b"privacy.patterns = ['\"\\w+\"', \"'a+'\"]\n[projects.'/shop']\nwriter = 'agent'\n";
    std::fs::write(paths.settings(), text).unwrap();
    SettingsFile::load_for_hook(&paths);
    let copy = cache::read(&paths, text).unwrap();
    assert_eq!(copy.general.patterns.0, [r#""\w+""#, "a+"]);
    assert_eq!(copy.for_project(&paths::resolve(Path::new("/shop"))).writer, Writer::Agent);
    assert!(cache::read(&paths, b"privacy.patterns = []").is_none());
}

#[test]
fn a_pattern_works_however_it_is_wrapped() {
    for typed in [
        r"ACME-\d{6}",
        r"  ACME-\d{6} ",
        r"'ACME-\d{6}'",
        r"'ACME-\d{6}',",
        r#""ACME-\d{6}""#,
        r#""ACME-\\d{6}""#,
        r"‘ACME-\d{6}’",
        r"`ACME-\d{6}`",
        r"['ACME-\d{6}']",
        r#"["ACME-\d{6}"]"#,
        r#"["\bACME-[0-9]{6}\b"]"#,
        r#""['ACME-\d{6}']""#,
        r"'other', 'ACME-\d{6}'",
        "'other'\r\n\r\n'ACME-\\d{6}'\r\n",
        "[\n  'other', # why\n  'ACME-\\d{6}',\n]",
        r"patterns = ['ACME-\d{6}']",
    ] {
        for value in [typed.into(), typed.split('\n').collect::<Value>()] {
            assert_eq!(try_patterns(&value, "A case: ACME-123456.").unwrap(), "A case: [redacted].", "{value}");
        }
    }
    for stored in [r#"["'ACME-\\d{6}'"]"#, r#"["['ACME-\\d{6}']"]"#, r#"'"ACME-\d{6}"'"#] {
        assert_eq!(read::parse(&format!("privacy.patterns = {stored}")).general.patterns.0, [r"ACME-\d{6}"]);
    }
}

#[test]
fn quotes_and_brackets_that_belong_to_a_pattern_stay() {
    for pattern in [
        r#""[^"]*""#,
        r#""pin": "\d+""#,
        r#""\w+""#,
        r#"['"]x['"]"#,
        r#"\"\d+\""#,
        r#"["]x["]"#,
        "[123]",
        "[a-f]x[0-9]",
    ] {
        assert_eq!(check("privacy.patterns", &pattern.into(), None).unwrap(), Value::from([pattern]));
    }
}

#[test]
fn a_value_that_cannot_work_is_refused() {
    for (key, value, rule) in [
        ("judge.model", " ", "must name a model"),
        ("draft.model", "\"\"", "must name a model"),
        ("draft.model", "one\ntwo", "one line"),
        ("provider.url", "http://", "whole address"),
        ("provider.url", "https:///v1", "whole address"),
        ("provider.url", "http://:11434", "whole address"),
        ("provider.url", "http://localhost:port/v1", "whole address"),
        ("provider.url", "http://http://localhost", "whole address"),
        ("provider.url", "http://localhost/v 1", "whole address"),
        ("provider.url", "localhost:11434", "must begin with"),
        ("provider.url", "https://example.test/v1?key=1", "no ? or #"),
        ("provider.url", "https://me:pw@example.test/v1", "no password"),
        ("memories.folder", "notes", "whole path"),
        ("memories.folder", "$HOME/notes", "whole path"),
        ("recording.opted_in", "~/work/*", "each folder by itself"),
        ("recording.opted_in", "~/work, ~/shop", "each folder by itself"),
        ("privacy.patterns", r"[ID\d+]", "needs quotes"),
        ("privacy.patterns", "a(?=b)", "look-around"),
        ("runs.timeout_seconds", "0", "1 or more"),
        ("hooks.stop.schedule", "10, 3:9", "rising order"),
    ] {
        let project = Definition::named(key).unwrap().per_project.then_some(Path::new("/shop"));
        let refusal = check(key, &value.into(), project).expect_err(value).to_string();
        assert!(refusal.starts_with(key) && refusal.contains(rule), "{value}: {refusal}");
    }
}

#[test]
fn a_value_is_kept_in_its_usual_spelling() {
    for (key, typed, kept) in [
        ("judge.model", "\"llama3.1:8b\"", "llama3.1:8b"),
        ("writer", "'agent'", "agent"),
        ("memories.contributor", "O'Neil", "O'Neil"),
        ("provider.url", "HTTP://[::1]:11434/v1", "http://[::1]:11434/v1"),
        ("provider.url", "", ""),
        ("provider.key_variable", "${OPENAI_API_KEY}", "OPENAI_API_KEY"),
        ("provider.key_variable", "LLAMA31405B_KEY", "LLAMA31405B_KEY"),
        ("provider.key_variable", "my_gpt4_key", "my_gpt4_key"),
        ("provider.key_variable", "OpenRouterApiKey", "OpenRouterApiKey"),
        ("provider.key_variable", "", ""),
    ] {
        assert_eq!(check(key, &typed.into(), None).unwrap(), kept);
    }
    assert_eq!(check("recording.opted_in", &"'~/a, b'\n~/c".into(), None).unwrap(), Value::from(["~/a, b", "~/c"]));
}

#[test]
fn a_key_is_not_taken_for_a_variable_s_name_and_is_not_repeated() {
    for key in [
        "sk-made-up",
        "gsk_madeUpForTestsQwErTyUiOpAsDf",
        "AIzaMd_eUp0Fr_tEsTs9x_QwErTy",
        "abcdef0123456789abcdef0123456789",
        "0123456789",
        "MADEUP7FORTESTS2QWERTY",
        "OPENAI_API_KEY=made-up",
        "Bearer madeup",
    ] {
        let refusal = check("provider.key_variable", &key.into(), None).expect_err(key).to_string();
        let file = read::parse(&format!("provider.key_variable = '{key}'"));
        assert_eq!((file.general.provider_key_variable.as_str(), file.pauses(&[])), ("", Vec::new()));
        for message in [&refusal, &file.problems[0].message] {
            assert!(message.contains("not the key itself") && !message.contains(key), "{message}");
        }
    }
}

#[test]
fn a_project_s_value_goes_into_the_table_that_holds_for_it() {
    let home = tempfile::tempdir().unwrap();
    let (paths, root) = (Paths::under(home.path().into()), paths::resolve(home.path()));
    let tables = format!("[projects.'{0}']\n[projects.'{0}/.']\nwriter = 'background'\n", root.display());
    std::fs::write(paths.settings(), tables).unwrap();
    set(&paths, "writer", &"agent".into(), Some(&root)).unwrap();
    assert_eq!(SettingsFile::load(&paths).for_project(&root).writer, Writer::Agent);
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
    fn a_hook_has_the_same_settings_as_the_worker_after_every_edit(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(STRAY_LINES)), 0..5),
    ) {
        let home = tempfile::tempdir().unwrap();
        let paths = Paths::under(home.path().into());
        std::fs::create_dir(paths.runtime()).unwrap();
        let seen = |file: SettingsFile| (file.for_project(Path::new("/shop")), file.general, file.problems);
        let template = write::template();
        let mut lines: Vec<&str> = template.lines().collect();
        for (at, line) in edits {
            lines.insert(at.index(lines.len() + 1), line);
            std::fs::write(paths.settings(), lines.join("\n")).unwrap();
            for _ in 0..2 {
                prop_assert_eq!(seen(SettingsFile::load_for_hook(&paths)), seen(SettingsFile::load(&paths)));
            }
        }
    }
}

#[rustfmt::skip]
const STRAY_LINES: &[&str] = &[
    "[log]", "[recording]", "[Privacy]", "[recall", "[projects.'/shop']", "[projects.'/shop'.memories]", "folder = 'notes'",
    "projects = \"opted_in\"", "recording.projects = opted_in", "unattended = \"recall_only\"", "patterns = [", "  'a',", "]",
    "Patterns = ['(']", "key_variable = \"KEY\"", "max_chars = \"", "max_chars = '''", "stray words", "a = { privacy = 1 }",
];
