//! What a shell command shows of the files that it uses. This reads the command and runs nothing, so it is a best
//! effort: enough to stop an agent that writes a memory file the usual ways, not a sandbox.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use memlamp_core::paths;
use memlamp_core::redact::is_secret_file;

const MOST_PATHS: usize = 40;
const MOST_COMMANDS: usize = 1_000;
const LONGEST_PATH: usize = 1_024;

/// These change every file that they name, the last one that they name, or whatever their script says.
#[rustfmt::skip]
const WRITES_ALL: &[&str] = &[
    "tee", "rm", "mv", "touch", "truncate", "unlink", "shred", "sponge", "set-content", "add-content", "clear-content",
    "out-file", "new-item", "remove-item", "move-item",
];
const WRITES_LAST: &[&str] = &["cp", "install", "ln", "rsync", "copy-item"];
const INTERPRETERS: &[&str] = &["python", "node", "bun", "deno", "ruby", "perl", "php", "awk"];
const SIGNS_OF_WRITING: &[&str] =
    &["write", "append", "unlink", "remove", "rename", "'w'", "\"w\"", "'a'", "\"a\"", "print >"];
const WRAPPERS: &[&str] =
    &["sudo", "env", "command", "time", "nohup", "exec", "xargs", "export", "then", "do", "else", "{"];

#[derive(Debug, Default, PartialEq)]
pub(super) struct Effects {
    /// Files and folders that it names, and that exist.
    pub named: Vec<PathBuf>,
    pub written: Vec<PathBuf>,
    /// `written`, and the paths in a script that writes something.
    pub may_write: Vec<PathBuf>,
    pub secret_files: Vec<String>,
    pub runs_memlamp_write: bool,
}

#[derive(Debug, Default)]
struct Simple {
    words: Vec<String>,
    /// Where output is redirected to.
    targets: Vec<String>,
}

pub(super) fn effects(command: &str, cwd: &Path, is_powershell: bool) -> Effects {
    let mut reader =
        Reader { cwd: cwd.to_owned(), variables: HashMap::new(), has_read_script: false, effects: Effects::default() };
    reader.read(command, is_powershell, 0);
    reader.effects
}

struct Reader {
    cwd: PathBuf,
    variables: HashMap<String, String>,
    has_read_script: bool,
    effects: Effects,
}

impl Reader {
    fn read(&mut self, command: &str, is_powershell: bool, depth: u8) {
        for Simple { words, targets } in split(command, !is_powershell).into_iter().take(MOST_COMMANDS) {
            let mut words = words.as_slice();
            while let [first, rest @ ..] = words {
                match first.split_once('=').filter(|(name, _)| name.chars().all(is_in_name)) {
                    Some((name, value)) => drop(self.variables.insert(name.to_owned(), self.expand(value))),
                    None if WRAPPERS.contains(&first.as_str()) => {}
                    None => break,
                }
                words = rest;
            }
            let program = words.first().and_then(|word| Path::new(word).file_stem()).unwrap_or_default();
            let (program, arguments) = (program.to_string_lossy().to_lowercase(), words.get(1..).unwrap_or_default());
            let has = |wanted: fn(&str) -> bool| arguments.iter().any(|word| wanted(word));
            let operands: Vec<&String> = arguments.iter().filter(|word| !word.starts_with('-')).collect();
            let in_place = has(|word| word.starts_with("--in-place") || word.starts_with("-i") || word == "-pi");
            let written: &[&String] = match program.as_str() {
                "sed" | "perl" if in_place => operands.get(1..).unwrap_or_default(),
                "find" if has(|word| word == "-delete") => &operands[..operands.len().min(1)],
                name if WRITES_ALL.contains(&name) => &operands,
                name if WRITES_LAST.contains(&name) => &operands[operands.len().saturating_sub(1)..],
                _ => &[],
            };
            let dd_target = arguments.iter().filter_map(|word| word.strip_prefix("of=")).filter(|_| program == "dd");
            let written = written.iter().copied().chain(&targets).map(String::as_str).chain(dd_target);
            let written: Vec<_> =
                written.filter_map(|word| self.path(word)).filter(|p| !p.starts_with("/dev")).collect();
            let flag_values = arguments.iter().filter_map(|word| Some(word.strip_prefix("--")?.split_once('=')?.1));
            let script = words.first().filter(|word| word.contains('/'));
            let named = operands.iter().copied().chain(script).map(String::as_str).chain(flag_values).take(MOST_PATHS);
            let named = named.filter_map(|word| self.path(before_pattern(word)));
            let named: Vec<_> = named.filter(|path| !written.contains(path) && path.exists()).collect();
            self.effects.named.extend(named.into_iter().take(MOST_PATHS.saturating_sub(self.effects.named.len())));
            self.effects.may_write.extend(written.iter().cloned());
            self.effects
                .written
                .extend(written.into_iter().take(MOST_PATHS.saturating_sub(self.effects.written.len())));
            self.note_secret_files(&program, arguments.iter().chain(&targets));
            match (program.as_str(), operands.first()) {
                ("cd" | "pushd" | "set-location", Some(folder)) => self.cwd = self.path(folder).unwrap_or_default(),
                ("sh" | "bash" | "zsh" | "eval", Some(script)) if depth < 3 => self.read(script, false, depth + 1),
                ("memlamp", Some(verb)) if ["remember", "update", "forget"].contains(&verb.as_str()) => {
                    self.effects.runs_memlamp_write |= !has(|word| word == "--help" || word == "-h");
                }
                (name, _) if INTERPRETERS.contains(&name.trim_end_matches(char::is_numeric)) => {
                    self.read_script(command)
                }
                _ => {}
            }
        }
    }

    fn note_secret_files<'a>(&mut self, program: &str, words: impl Iterator<Item = &'a String>) {
        // Loading the file into a program's environment shows none of it.
        if !["source", ""].contains(&program) {
            let files = words.filter(|word| !word.contains(char::is_whitespace) || Path::new(word).is_absolute());
            // `event.key` is more likely something that is being searched for.
            let is_file =
                |word: &&String| !word.ends_with(".key") || word.contains('/') || self.cwd.join(word).exists();
            let files = files.filter(|word| is_secret_file(word) && !word.contains('=')).filter(is_file);
            self.effects.secret_files.extend(files.cloned().collect::<Vec<_>>());
        }
    }

    /// A script may be in a here-document, so this looks at the quoted texts of the whole command.
    fn read_script(&mut self, command: &str) {
        if std::mem::replace(&mut self.has_read_script, true) {
            return;
        }
        let texts = || command.split(['"', '\'', '`']).filter(|text| !text.contains(['\n', '(']));
        self.effects
            .secret_files
            .extend(texts().filter(|text| !text.contains(' ') && is_secret_file(text)).map(Into::into));
        if SIGNS_OF_WRITING.iter().any(|sign| command.contains(sign)) {
            let paths: Vec<_> =
                texts().filter(|text| text.contains(['/', '\\', '.'])).filter_map(|t| self.path(t)).collect();
            self.effects.may_write.extend(paths.into_iter().take(MOST_PATHS));
        }
    }

    fn path(&self, word: &str) -> Option<PathBuf> {
        let is_plausible = !word.is_empty() && word.len() <= LONGEST_PATH && !word.contains('\n');
        is_plausible.then(|| self.cwd.join(paths::expand_home(&self.expand(word))).components().collect())
    }

    /// Fills in the command's own variables, and the two from the environment that lead to a memory folder.
    fn expand(&self, word: &str) -> String {
        let mut parts = word.split('$');
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let inner = part.trim_start_matches('{').trim_start_matches("env:");
            let (name, rest) = inner.split_at(inner.find(|c| !is_in_name(c)).unwrap_or(inner.len()));
            let inherited =
                || std::env::var(name).ok().filter(|_| ["HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR"].contains(&name));
            match self.variables.get(name).cloned().or_else(inherited).filter(|_| expanded.len() <= LONGEST_PATH) {
                Some(value) => expanded.extend([&value, rest.strip_prefix('}').unwrap_or(rest)]),
                None => expanded.extend(["$", part]),
            }
        }
        expanded
    }
}

/// A path as it is, and of a glob the folder that it looks in.
pub(super) fn before_pattern(word: &str) -> &str {
    word.find(['*', '?']).map_or(word, |at| &word[..word[..at].rfind(['/', '\\']).unwrap_or(0)])
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Splits a command into simple commands, leaving out comments and the bodies of here-documents. Word splitters such
/// as `shlex` keep operators in their words and refuse the lone apostrophes that those bodies hold.
fn split(command: &str, backslash_escapes: bool) -> Vec<Simple> {
    #[derive(PartialEq)]
    enum Role {
        Word,
        Target,
        Delimiter,
    }
    let (mut commands, mut current) = (Vec::new(), Simple::default());
    let (mut word, mut role, mut delimiters) = (None::<String>, Role::Word, Vec::new());
    let mut characters = command.chars().chain(['\n']).peekable();
    while let Some(c) = characters.next() {
        match c {
            '\'' | '"' => {
                let text = word.get_or_insert_default();
                while let Some(inner) = characters.next().filter(|inner| *inner != c) {
                    let escapes = inner == '\\' && c == '"' && backslash_escapes;
                    text.push(characters.next_if(|next| escapes && "\"\\".contains(*next)).unwrap_or(inner));
                }
            }
            '\\' if backslash_escapes => word.get_or_insert_default().extend(characters.next().filter(|c| *c != '\n')),
            '#' if word.is_none() => while characters.next_if(|c| *c != '\n').is_some() {},
            _ if !c.is_whitespace() && !";|&()<>`".contains(c) => word.get_or_insert_default().push(c),
            _ => {
                let is_descriptor = |word: &String| c == '>' && ["1", "2"].contains(&word.as_str());
                if let Some(word) = word.take().filter(|word| !word.is_empty() && !is_descriptor(word)) {
                    match std::mem::replace(&mut role, Role::Word) {
                        Role::Word => current.words.push(word),
                        Role::Target => current.targets.push(word),
                        Role::Delimiter => delimiters.push(word.trim_start_matches('-').to_owned()),
                    }
                }
                match c {
                    '>' if characters.next_if_eq(&'&').is_some() => drop(characters.next_if(char::is_ascii_digit)),
                    '>' => role = Role::Target,
                    '<' if characters.next_if_eq(&'<').is_some() && characters.next_if_eq(&'<').is_none() => {
                        role = Role::Delimiter;
                    }
                    ';' | '|' | '&' | '(' | ')' | '`' | '\n' => commands.push(std::mem::take(&mut current)),
                    _ => {}
                }
                for delimiter in delimiters.extract_if(.., |_| c == '\n') {
                    while characters.peek().is_some()
                        && characters.by_ref().take_while(|c| *c != '\n').collect::<String>().trim() != delimiter
                    {
                    }
                }
            }
        }
    }
    commands
}

#[cfg(all(test, unix))]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn writes_memory(command: &str) -> bool {
        effects(command, Path::new("/work"), false).may_write.iter().any(|path| path.starts_with("/my memory"))
    }

    #[test]
    fn the_usual_ways_of_writing_a_file_are_seen() {
        for command in [
            "echo hi > '/my memory/a.md'",
            "echo hi>>/my\\ memory/a.md 2>&1",
            "mkdir -p \"/my memory\" && cat > \"/my memory/a.md\" <<'EOF'\nit's > here\nEOF",
            "cat <<-EOF | sudo tee -a '/my memory/a.md'\n\tdon't\n\tEOF\nls",
            "cd '/my memory'; sed -i 's/a/b/' a.md",
            "D='/my memory'\nrm -f \"${D}/a.md\"",
            "cp notes.md '/my memory/'",
            "bash -c \"touch '/my memory/a.md'\"",
            "python3 - <<EOF\nopen('/my memory/a.md', 'w').write('x')\nEOF",
        ] {
            assert!(writes_memory(command), "{command}");
        }
    }

    #[test]
    fn reading_and_mentioning_are_not_writing() {
        for command in [
            "cat '/my memory/a.md' > /tmp/copy 2>/dev/null",
            "grep -ri pnpm '/my memory' | head",
            "cp '/my memory/a.md' .",
            "sed -n 1p '/my memory/a.md'",
            "cat > notes <<EOF\nrm '/my memory/a.md'\nEOF",
            "echo \"> /my memory/a.md\" # > '/my memory/b.md'",
        ] {
            assert!(!writes_memory(command), "{command}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]
        #[test]
        fn a_write_is_seen_whatever_follows_it(rest in "[a-c語 \n'\"\\\\<>|&;$={}()#~-]{0,60}") {
            let command = format!("touch '/my memory/a.md'\n{rest}");
            prop_assert!(writes_memory(&command));
        }
    }
}
