//! What well-known programs do with their arguments. Names are in lowercase, as PowerShell ignores case.

use crate::options::{Valued, letters};

#[rustfmt::skip]
const CMDLETS_THAT_WRITE: &[&str] = &[
    "set-content", "add-content", "clear-content", "out-file", "tee-object", "new-item", "remove-item", "move-item",
];
const CMDLET_OPTIONS: Valued = Valued::new("", &["-value", "-encoding", "-itemtype", "-inputobject", "-erroraction"]);
#[rustfmt::skip]
const SEARCH_OPTIONS: Valued = Valued::new("efgmtABCT", &[
    "--regexp", "--file", "--glob", "--type", "--max-count", "--max-depth", "--context", "--include", "--exclude",
    "--exclude-dir", "--extension",
]);

/// The arguments that name files which the program changes or removes.
pub(super) fn written<'a>(program: &str, arguments: &'a [String]) -> Vec<&'a str> {
    let operands = |valued: Valued| valued.operands(arguments);
    let last = |valued: Valued| Vec::from_iter(operands(valued).pop());
    match program {
        "tee" | "rm" | "mv" | "unlink" | "sponge" => operands(Valued::default()),
        "touch" | "truncate" | "shred" => operands(Valued::new("dnrst", &[])),
        "cp" | "install" | "ln" | "rsync" => last(Valued::default()),
        "copy-item" => last(CMDLET_OPTIONS),
        "sed" | "perl" if arguments.iter().any(|word| is_in_place(word)) => {
            let valued = Valued::new("ef", &["--expression", "--file"]);
            let script_is_operand = !arguments.iter().any(|word| valued.takes_next(word));
            operands(valued).into_iter().skip(usize::from(script_is_operand)).collect()
        }
        "find" if has(arguments, &["-delete"]) => find_roots(arguments),
        "dd" => arguments.iter().filter_map(|word| word.strip_prefix("of=")).collect(),
        _ if CMDLETS_THAT_WRITE.contains(&program) => operands(CMDLET_OPTIONS),
        _ => Vec::new(),
    }
}

/// `-i`, also after options that take no value, as in `-pi` and `-Ei.bak`.
fn is_in_place(word: &str) -> bool {
    word.starts_with("--in-place")
        || letters(word).trim_start_matches(['0', 'n', 'p', 'l', 'r', 'z', 'E']).starts_with('i')
}

/// The arguments below which the program reads everything, if it is recursive. `.` stands for none.
pub(super) fn searched<'a>(program: &str, arguments: &'a [String]) -> Vec<&'a str> {
    let has_letter = |wanted: &[char]| arguments.iter().any(|word| letters(word).contains(wanted));
    let is_recursive = |short: &[char]| has_letter(short) || has(arguments, &["--recursive"]);
    let mut roots = match program {
        "rg" | "ag" | "ack" => search_roots(arguments),
        "grep" | "egrep" | "fgrep" if is_recursive(&['r', 'R']) => search_roots(arguments),
        "git" if arguments.first().is_some_and(|verb| verb == "grep") => search_roots(&arguments[1..]),
        "fd" | "fdfind" => Valued::new("detE", SEARCH_OPTIONS.long).operands(arguments).into_iter().skip(1).collect(),
        "find" => find_roots(arguments),
        "tree" | "du" => Valued::new("ILP", &[]).operands(arguments),
        "ls" if is_recursive(&['R']) => Valued::default().operands(arguments),
        "diff" if is_recursive(&['r']) => Valued::default().operands(arguments),
        "get-childitem" | "gci" | "dir" if has(arguments, &["-recurse", "-r"]) => {
            Valued::new("", &["-filter", "-include", "-exclude", "-depth"]).operands(arguments)
        }
        _ => return Vec::new(),
    };
    if roots.is_empty() {
        roots.push(".");
    }
    roots
}

/// The operands of `grep` and its likes, without the pattern.
fn search_roots(arguments: &[String]) -> Vec<&str> {
    let pattern_is_operand = !has(arguments, &["--regexp", "--file", "--files"])
        && !arguments.iter().any(|word| Valued::new("ef", &[]).takes_next(word));
    SEARCH_OPTIONS.operands(arguments).into_iter().skip(usize::from(pattern_is_operand)).collect()
}

fn find_roots(arguments: &[String]) -> Vec<&str> {
    let words = arguments.iter().map(String::as_str).skip_while(|word| ["-H", "-L", "-P"].contains(word));
    words.take_while(|word| !word.starts_with(['-', '(', '!'])).collect()
}

fn has(arguments: &[String], options: &[&str]) -> bool {
    arguments.iter().any(|word| options.iter().any(|option| option.eq_ignore_ascii_case(word)))
}
