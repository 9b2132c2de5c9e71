//! What a value looks like: a secret, or a placeholder, a path, an address, code or a word.

use super::names::{self, is_among};

/// No more of a value than this is looked at to judge it, in bytes.
pub(super) const WINDOW: usize = 200;

/// The first [`WINDOW`] bytes of `text`, as far as they are on one line.
pub(super) fn window(text: &str) -> &str {
    let end = text.bytes().take(WINDOW).position(|byte| matches!(byte, b'\n' | b'\r' | 0));
    &text[..end.unwrap_or_else(|| text.floor_char_boundary(WINDOW))]
}

/// Whether this stands where a value would: a variable, a template, a mask, or a word such as `null`.
pub(super) fn is_placeholder(value: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_;:.".contains(c))
            && !(name.contains(char::is_lowercase) && name.contains(char::is_numeric))
    };
    let is_variable = value.strip_prefix('$').is_some_and(|name| name.starts_with(['{', '(']) || is_name(name))
        || value.strip_prefix('%').and_then(|name| name.strip_suffix('%')).is_some_and(is_name);
    let is_invitation = names::words(value).next().is_some_and(|word| word.eq_ignore_ascii_case("your"));
    is_variable
        || (is_invitation && !value.contains(char::is_numeric))
        || ["{{", "%s", "%(", "#{", "[redacted", "[contents", "(sensitive"].iter().any(|s| value.starts_with(s))
        || (value.starts_with(['<', '{']) && (value.ends_with(['>', '}']) || !value.contains(char::is_numeric)))
        || value.chars().all(|c| "*xX.…•-_ ".contains(c))
        || (value.len() <= 16 && (value.ends_with("...") || value.ends_with('…')))
        || is_among(value, NON_VALUES)
}

const NON_VALUES: &str = "string str text bytes boolean bool number int integer any object undefined null nil none true \
    false yes no on off required optional password pass secret token redacted same-origin include omit inherit read write";

/// Whether this is a word that people and programs say about a secret.
pub(super) fn is_remark(word: &str) -> bool {
    let has_ending = ["ed", "ing", "ly", "able", "tion", "less"].iter().any(|ending| word.ends_with(ending));
    (has_ending && word.bytes().all(|byte| byte.is_ascii_alphabetic())) || is_among(word, REMARKS)
}

const REMARKS: &str = "the a an is not must should may can cannot will see ask use same too this that your from in if \
    empty blank unset set invalid valid incorrect wrong unknown hidden present absent default secure weak strong \
    mandatory error permission command please sorry bcrypt scrypt varchar await new self value input env keychain vault";

pub(super) fn is_path(value: &str) -> bool {
    if !value.chars().all(|c| c.is_alphanumeric() || "/\\._-~@:*[]".contains(c)) {
        return false;
    }
    let mut parts = value.split(['/', '\\']).filter(|part| !part.is_empty());
    let has_folder = value.contains(['/', '\\']);
    let is_word = |part: &str| part.len() >= 3 && part.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    if ["./", "../", "~/"].iter().any(|root| value.starts_with(root)) || value.get(1..3) == Some(":\\") {
        return true;
    }
    if value.starts_with('/') && parts.clone().next().is_some_and(is_word) {
        return true;
    }
    let file = value.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':' || c == '-');
    let has_extension = file.rsplit_once('.').is_some_and(|(_, extension)| {
        (1..=8).contains(&extension.len()) && extension.bytes().all(|byte| byte.is_ascii_lowercase())
    });
    if has_extension {
        return has_folder || !value.split('.').any(is_random);
    }
    has_folder && !is_random(value) && parts.any(|part| part.split(['-', '_', '.']).any(is_word))
}

/// Also a version, a measure or a pointer, such as `^9.0.2`, `0.012s` or `0x7f3a2c1b`.
pub(super) fn is_address(value: &str) -> bool {
    let (whole, fraction) = value.trim_start_matches(['^', '~', 'v']).split_once('.').unwrap_or_default();
    let is_numeric =
        (1..=4).contains(&whole.len()) && digits(whole) == whole.len() && fraction.starts_with(char::is_numeric);
    let is_pointer = value.strip_prefix("0x").is_some_and(|number| number.len() <= 16 && is_hex(number));
    is_numeric || is_pointer || value.contains("://") || value.starts_with("arn:")
}

/// Whether an unquoted value is an expression or a type.
pub(super) fn is_code(value: &str) -> bool {
    let value = value.trim_start_matches(['&', '*', '!', '@', ':']);
    let name_end = value.find(|c: char| !c.is_ascii_alphanumeric() && !"_.?$".contains(c)).unwrap_or(value.len());
    let (name, rest) = value.split_at(name_end);
    let is_name = |part: &str| !part.starts_with(|c: char| c.is_ascii_digit()) && !is_random(part);
    let goes_on = rest.starts_with(['(', '[', '<', '{']) || rest.starts_with("::") || rest.starts_with("->");
    let is_member = name.contains('.') && (rest.is_empty() || rest == "!") && digits(name) <= 3;
    (goes_on || rest.starts_with("!(") || rest.starts_with("![") || is_member) && name.split('.').all(is_name)
}

pub(super) fn digits(value: &str) -> usize {
    value.bytes().filter(u8::is_ascii_digit).count()
}

pub(super) fn is_hex(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn is_hash_or_uuid(value: &str) -> bool {
    let is_uuid = value.len() == 36 && value.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    (is_uuid && value.split('-').all(is_hex)) || (matches!(value.len(), 7..=12 | 40) && is_hex(value))
}

/// Whether a value that something announces as a secret looks like one, and not like a word, type, path or address.
pub(super) fn looks_secret(value: &str) -> bool {
    if value.len() < 6 || value.contains(' ') || !value.contains(|c: char| c.is_ascii_alphabetic()) {
        return false;
    }
    let has_symbol = value.trim_matches(['!', '*', '#', '&']).contains(['!', '#', '$', '%', '^', '&', '*', '+']);
    (has_symbol || has_odd_number(value) || is_random(value))
        && !(is_placeholder(value) || is_path(value) || is_address(value) || is_code(value))
}

/// Whether `value` has a number that is not part of a term, as it is in `Uint8Array`, `argon2id` or `30-day`.
fn has_odd_number(value: &str) -> bool {
    if !value.contains(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let is_date = value.get(..10).is_some_and(|date| date.split('-').map(digits).eq([4, 2, 2]));
    let (mut words, mut previous, mut numbers) = (names::words(value).peekable(), "", 0);
    let mut is_odd = false;
    while let Some(word) = words.next() {
        if digits(word) > 0 {
            let next = words.peek().copied().unwrap_or_default();
            numbers += 1;
            is_odd |= !(is_among(word, "8 16 32 64 128 256 384 512 1024 2048 4096 509 25519")
                || (word.len() <= 4 && is_among(previous, NUMBERED_TERMS))
                || (previous.is_empty() && is_among(next, UNITS)));
        }
        previous = word;
    }
    !is_date && (is_odd || numbers > 3)
}

const NUMBERED_TERMS: &str = "v s k e i ec oauth auth argon pbkdf md sha base utf ipv http tls ssl pkcs rfc iso bip fido \
    web log sqlite python es p cha poly secp";
const UNITS: &str = "s ms m h d fa password bit bits byte bytes char chars character characters digit digits sec second \
    seconds min minute minutes hour hours day days kb mb";

const SHORTEST_RANDOM: usize = 12;

/// Whether too little of `value` can be pronounced for it to be a name.
pub(super) fn is_random(value: &str) -> bool {
    if value.len() < SHORTEST_RANDOM {
        return false;
    }
    let (mut length, mut spoken, mut numbers, mut letters, mut pieces) = (0, 0, 0, 0, 0);
    for word in names::words(value) {
        length += word.len();
        pieces += 1;
        if word.as_bytes()[0].is_ascii_digit() {
            numbers += 1;
        } else {
            letters += word.len();
            spoken += if is_pronounceable(word) { word.len() } else { 0 };
        }
    }
    let is_choppy = pieces * 5 >= length * 2;
    let is_unspoken = spoken * 100 < letters * if is_choppy { 80 } else { 50 };
    letters >= 4 && (is_unspoken || (numbers >= 4 && numbers * 7 >= length))
}

fn is_pronounceable(word: &str) -> bool {
    let (mut vowels, mut rare, mut run, mut longest_run) = (0, 0, 0, 0);
    for letter in word.bytes().map(|byte| byte.to_ascii_lowercase()) {
        let is_vowel = matches!(letter, b'a' | b'e' | b'i' | b'o' | b'u' | b'y');
        vowels += usize::from(is_vowel);
        rare += usize::from(matches!(letter, b'j' | b'q' | b'x' | b'z'));
        run = if is_vowel { 0 } else { run + 1 };
        longest_run = longest_run.max(run);
    }
    if word.len() == 2 {
        return is_among(word, "an as at be by db do go id if in io is it my no of ok on or re to ui un up");
    }
    if vowels == 0 {
        return word.len() >= 3
            && is_among(word, "http https html xml css sql ssh ssl tls jwt rpc grpc cfg ctx src pkg");
    }
    word.len() >= 3 && vowels * 7 >= word.len() && longest_run <= 5 && rare <= 1 + word.len() / 16
}

/// Whether this is what a password policy asks for: capitals, small letters, digits and a symbol.
pub(super) fn is_password_shaped(word: &str) -> bool {
    let has = |is: fn(&u8) -> bool| word.as_bytes().iter().any(is);
    // One `#`, `$`, `%` or `@` inside a word is an anchor, a class, an escape or a host.
    let has_symbol =
        word.trim_start_matches(['!', '&', '*', '^']).contains(['!', '&', '^']) || word.ends_with(['#', '$', '%', '@']);
    (8..=64).contains(&word.len())
        && has_symbol
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!@#$%^&*_-".contains(&byte))
        && has_odd_number(word)
}
