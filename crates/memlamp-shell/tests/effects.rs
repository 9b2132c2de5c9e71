//! Lines, and what they do to files.
#![cfg(unix)]

use std::path::{Path, PathBuf};

use memlamp_shell::{Dialect, Effects, Environment, Line};
use proptest::prelude::*;

fn effects_in(cwd: &Path, line: &str, dialect: Dialect) -> Effects {
    let mut environment = Environment::new(cwd);
    environment.set("HOME", "/home/me");
    Line::parse(line, dialect).effects(environment)
}

fn effects(line: &str) -> Effects {
    effects_in(Path::new("/work"), line, Dialect::Bash)
}

fn paths(base: &Path, names: &[&str]) -> Vec<PathBuf> {
    names.iter().map(|name| base.join(name)).collect()
}

fn may_write_memory(line: &str) -> bool {
    effects(line).may_write.iter().any(|path| path.starts_with("/my memory"))
}

#[test]
fn the_usual_ways_of_writing_a_file_are_seen() {
    for line in [
        "echo hi > '/my memory/a.md'",
        "echo hi>>/my\\ memory/a.md 2>&1",
        "mkdir -p \"/my memory\" && cat > \"/my memory/a.md\" <<'EOF'\nit's > here\nEOF",
        "cat <<-EOF | sudo tee -a '/my memory/a.md'\n\tdon't\n\tEOF\nls",
        "cd '/my memory'; sed -i 's/a/b/' a.md",
        "D='/my memory'\nrm -f \"${D}/a.md\"",
        "export D='/my memory'; rm \"$D/$name\"",
        "cp notes.md '/my memory/'",
        "bash -c \"touch '/my memory/a.md'\"",
        "(echo a; echo b) > '/my memory/a.md'",
        "find '/my memory' -name '*.md' -delete",
        "python3.12 - <<EOF\nopen('/my memory/a.md', 'w').write('x')\nEOF",
    ] {
        assert!(may_write_memory(line), "{line}");
    }
}

#[test]
fn reading_and_mentioning_are_not_writing() {
    for line in [
        "cat '/my memory/a.md' > /tmp/copy 2>/dev/null",
        "grep -ri pnpm '/my memory' | head",
        "cp '/my memory/a.md' .",
        "sed -n 1p '/my memory/a.md'",
        "cat > notes <<EOF\nrm '/my memory/a.md'\nEOF",
        "echo \"> /my memory/a.md\" # > '/my memory/b.md'",
        "[[ a > '/my memory/a.md' ]]",
    ] {
        assert!(!may_write_memory(line), "{line}");
    }
}

#[test]
fn only_the_files_among_the_arguments_are_written() {
    for (line, written) in [
        ("sed -i '' s/a/b/ a b", &["a", "b"][..]),
        ("sed -Ei.bak -e s/a/b/ -e s/c/d/ a", &["a"]),
        ("perl -pi -e s/a/b/ a", &["a"]),
        ("perl -Mstrict run.pl a", &[]),
        ("truncate -s 0 a; rm -- -b; dd if=c of=d", &["a", "-b", "d"]),
        ("make > $LOG 2> /dev/null | tee >(wc) ~/a", &["/home/me/a"]),
    ] {
        assert_eq!(effects(line).written(), paths(Path::new("/work"), written), "{line}");
    }
    let line = "$d = '/notes'; Set-Content -Path $d/a -Value text; make > $null";
    assert_eq!(effects_in(Path::new("/work"), line, Dialect::PowerShell).written(), [Path::new("/notes/a")]);
}

#[test]
fn a_change_of_folder_lasts_as_long_as_its_shell() {
    for (line, written) in [
        ("cd x; touch a; cd -; touch b", &["x/a", "b"][..]),
        ("(cd x; touch a); (touch b); touch c", &["x/a", "b", "c"]),
        ("sh -c 'cd x'; echo $(cd y) > a; eval cd z; touch $PWD/b", &["a", "z/b"]),
        ("env -C x touch a > b", &["b", "x/a"]),
        ("cd $(mktemp -d); touch a /b; cd; touch c", &["/b", "/home/me/c"]),
    ] {
        assert_eq!(effects(line).written(), paths(Path::new("/work"), written), "{line}");
    }
}

#[test]
fn a_write_knows_its_command() {
    let writes = effects("make; touch a; make > a").writes;
    assert_eq!(writes.iter().map(|write| write.command).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn what_exists_is_named_and_folders_are_searched() {
    let folder = tempfile::tempdir().unwrap();
    let top = folder.path();
    std::fs::create_dir(top.join("src")).unwrap();
    std::fs::write(top.join("src/a.rs"), "").unwrap();
    for (line, named, searched) in [
        ("cat src/a.rs missing", &["src/a.rs"][..], &[][..]),
        ("wc < src/a.rs; tool --in=src", &["src/a.rs", "src"], &[]),
        ("git -C src diff a.rs", &["src", "src/a.rs"], &[]),
        ("./src/a.rs", &["src/a.rs"], &[]),
        ("rm src/a.rs", &[], &[]),
        ("cat src/*.rs", &["src"], &["src"]),
        ("cat */a.rs", &[], &["."]),
        ("grep 'a.*b' src/a.rs; echo $?", &["src/a.rs"], &[]),
        ("grep -rn -A 3 word src", &["src"], &["src"]),
        ("rg -t rust src", &["src"], &["."]),
        ("rg word src/a.rs", &["src/a.rs"], &[]),
        ("cd src && find .. -name x", &["src", "src/.."], &["src/.."]),
        ("ls; ls -lR src", &["src"], &["src"]),
    ] {
        let effects = effects_in(top, line, Dialect::Bash);
        assert_eq!((effects.named, effects.searched), (paths(top, named), paths(top, searched)), "{line}");
    }
}

#[test]
fn paths_do_not_grow_with_the_line() {
    for step in ["cd a/b; touch c;", "A=$A$A/x; touch /$A;"] {
        let effects = effects(&format!("A=a; {} touch /last", step.repeat(200)));
        assert!(effects.may_write.iter().all(|path| path.as_os_str().len() <= 1_024 && path.iter().count() <= 64));
        assert_eq!(effects.may_write.last().unwrap(), Path::new("/last"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_write_is_seen_whatever_follows_it(rest in r#"([a語 \n'"\\<>|&;$={}()#~/*-]|cd |rm |rg ){0,60}"#) {
        let line = format!("touch '/my memory/a.md'\n{rest}");
        prop_assert!(may_write_memory(&line));
    }
}
