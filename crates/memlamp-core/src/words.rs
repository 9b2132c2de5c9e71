//! Splits text into the lowercase words that searches compare. The log's index and the memories' share this.

use unicode_segmentation::UnicodeSegmentation;

/// Calls `each` for every word of `text`, in order.
///
/// An identifier gives its parts and itself (`refreshToken`: `refresh`, `token`, `refreshtoken`). Scripts such as Chinese
/// and Thai, which put no spaces around words, give every pair of neighbouring characters and then the run's last one.
pub fn split(text: &str, mut each: impl FnMut(&str)) {
    let mut lowercase = String::new();
    let mut emit = |word: &str| {
        if word.len() <= LONGEST_WORD {
            lowercase.clear();
            if word.is_ascii() {
                lowercase.push_str(word);
                lowercase.make_ascii_lowercase();
            } else {
                lowercase.extend(word.chars().flat_map(char::to_lowercase));
            }
            each(&lowercase);
        }
    };
    for run in runs(text) {
        if run.bytes().skip(1).all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
            emit(run);
        } else if run.starts_with(is_unspaced) {
            pairs(run).for_each(&mut emit);
        } else {
            parts(run, &mut emit);
        }
    }
}

/// The words of `text` as they are written: like [`split`], but identifiers stay whole and letters keep their case.
pub fn verbatim(text: &str) -> impl Iterator<Item = &str> {
    runs(text).flat_map(|run| {
        let unspaced = run.starts_with(is_unspaced);
        unspaced.then(|| pairs(run)).into_iter().flatten().chain((!unspaced).then_some(run))
    })
}

/// Stretches of letters and digits, each in scripts of one kind.
fn runs(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        // Most text is ASCII, which is gone through by its bytes.
        let gap = rest.bytes().position(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())?;
        let plain = rest.as_bytes()[gap..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        if rest.as_bytes().get(gap + plain).is_none_or(u8::is_ascii) {
            let run;
            (run, rest) = rest[gap..].split_at(plain);
            return Some(run);
        }
        rest = &rest[rest.find(char::is_alphanumeric)?..];
        let unspaced = rest.starts_with(is_unspaced);
        // Tone marks are not letters to Unicode.
        let ends_run = |c: char| !(c.is_alphanumeric() || is_unspaced_alphabet(c)) || is_unspaced(c) != unspaced;
        let end = rest.find(ends_run).unwrap_or(rest.len());
        let (run, after) = rest.split_at(end);
        rest = after;
        Some(run)
    })
}

/// The words of `text` that say something about its subject.
pub fn content(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    split(text, |word| {
        if !is_stop_word(word) {
            words.push(word.to_owned());
        }
    });
    words
}

/// The distinct words to look for when `text` is a query, in order. Stop words count only if it has no others.
pub fn of_query(text: &str) -> Vec<String> {
    let mut all = content(text);
    if all.is_empty() {
        split(text, |word| all.push(word.to_owned()));
    }
    // The last character of a run adds nothing to the pair before it.
    all.dedup_by(|word, previous| is_lone_character(word) && previous.ends_with(word.as_str()));
    let mut seen = std::collections::HashSet::new();
    all.retain(|word| seen.insert(word.clone()));
    all
}

/// Whether `word` is one character of a script that is searched by pairs, and so may be half of one.
pub fn is_lone_character(word: &str) -> bool {
    word.starts_with(is_unspaced) && word.graphemes(true).count() == 1
}

/// Anything longer is data, not a word that a person would search for.
const LONGEST_WORD: usize = 80;

/// Whether `c` belongs to a script that is searched by pairs of characters.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3005}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{2ffff}')
        || is_unspaced_alphabet(c)
}

/// Whether `c` is Thai, Lao, Burmese or Khmer, where a character is only a sound.
pub fn is_unspaced_alphabet(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{1049}' | '\u{1780}'..='\u{17d3}')
}

/// Whether `c` is a Chinese character, which means something by itself.
pub fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2ffff}')
}

/// A character counts together with the marks on it.
fn pairs(run: &str) -> impl Iterator<Item = &str> {
    let mut characters = run.grapheme_indices(true).peekable();
    std::iter::from_fn(move || {
        let (start, first) = characters.next()?;
        Some(&run[start..start + first.len() + characters.peek().map_or(0, |(_, second)| second.len())])
    })
}

fn parts(run: &str, emit: &mut impl FnMut(&str)) {
    let (mut start, mut previous) = (0, ' ');
    let mut characters = run.char_indices().peekable();
    while let Some((at, c)) = characters.next() {
        // The second case is the last capital of `HTTPServer`; `URLs` stays whole.
        let starts_word = || characters.peek().is_some_and(|(next, c)| c.is_lowercase() && &run[*next..] != "s");
        if at > 0 && c.is_uppercase() && (previous.is_lowercase() || { starts_word }()) {
            emit(&run[start..at]);
            start = at;
        }
        previous = c;
    }
    if start > 0 {
        emit(&run[start..]);
    }
    emit(run);
}

/// Whether a lowercase English word is too common to tell texts apart.
pub fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.binary_search(&word).is_ok()
}

#[rustfmt::skip]
const STOP_WORDS: &[&str] = &[
    "a", "about", "after", "again", "all", "also", "am", "an", "and", "any", "are", "as", "at", "be", "been", "before",
    "being", "both", "but", "by", "can", "could", "d", "did", "didn", "do", "does", "doesn", "doing", "don", "during",
    "each", "for", "from", "had", "has", "have", "having", "he", "her", "here", "hers", "him", "his", "how", "i", "if",
    "in", "into", "is", "isn", "it", "its", "just", "let", "ll", "m", "me", "might", "my", "no", "nor", "not", "now",
    "of", "on", "or", "our", "please", "re", "s", "she", "should", "so", "some", "such", "t", "than", "that", "the",
    "their", "them", "then", "there", "these", "they", "this", "those", "to", "too", "us", "ve", "very", "was", "we",
    "were", "what", "when", "where", "which", "while", "who", "whom", "why", "will", "with", "would", "you", "your",
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_and_unspaced_scripts_are_split() {
        assert_eq!(content("the refreshToken"), ["refresh", "token", "refreshtoken"]);
        assert_eq!(content("HTTPServer URLs max_age"), ["http", "server", "httpserver", "urls", "max", "age"]);
        assert_eq!(content("用pnpm装依赖。"), ["用", "pnpm", "装依", "依赖", "赖"]);
        assert_eq!(content("ห้ามลบ"), ["ห้า", "าม", "มล", "ลบ", "บ"]);
        assert!(STOP_WORDS.is_sorted());
    }

    #[test]
    fn a_query_holds_each_word_once() {
        assert_eq!(of_query("the cache, the CACHE: 装依赖 和 库"), ["cache", "装依", "依赖", "和", "库"]);
        assert_eq!(of_query("to be"), ["to", "be"]);
    }

    #[test]
    fn verbatim_words_keep_their_form() {
        assert_eq!(verbatim("KeyError: a_b 错误").collect::<Vec<_>>(), ["KeyError", "a", "b", "错误", "误"]);
    }
}
