//! What a name such as `DB_PASSWORD`, `apiKey` or `--token-file` says about its value.

use super::Scan;

/// Every name that [`label`] knows holds one of these, so a search for them finds all such names in one pass.
pub(super) const STEMS: &str = "(?i)pass|pw|psk|pin|secret|token|key|cred|auth|bearer|jwt|cookie|mnemonic|phrase|salt\
    |pepper|otp|hmac|sig|sess|sid|licen[cs]e|securestring|code|pat\\b|pat_";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    /// A person chose the value, so it may be an ordinary word.
    Password,
    /// A program made the value.
    Token,
    /// The value is a list of `name=value`.
    Cookie,
    /// The name is used for other things too, so the value has to look the part.
    Hint,
}

/// A telling name, as a part of the text that is scanned.
#[derive(Clone, Copy)]
pub(super) struct Name<'a> {
    pub text: &'a str,
    pub label: Label,
}

impl<'a> Name<'a> {
    pub fn new(scan: &Scan, text: &'a str) -> Option<Self> {
        // "API key" and "access code" are one name each.
        let before = is_among(text, "key code codes").then(|| scan.before(text).strip_suffix(' ')).flatten();
        let label = match before.and_then(|before| before.rsplit([' ', '\n', '*', '"']).next()) {
            Some(previous) => label_of_word(text, previous),
            None => label(text),
        };
        Some(Self { text, label: label? })
    }
}

/// The whole name that holds the byte at `at`, going back no further than `from`.
pub(super) fn around(text: &str, from: usize, at: usize) -> &str {
    let bytes = text.as_bytes();
    let start = at - bytes[from..at].iter().rev().take_while(|byte| is_name_byte(**byte)).count();
    let end = at + bytes[at..].iter().take_while(|byte| is_name_byte(**byte)).count();
    text[start..end].trim_end_matches(['.', '-'])
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// Whether `word` is in `list`, whose words have spaces between them. Letter case does not count.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    let (word, list) = (word.as_bytes(), list.as_bytes());
    let Some(first) = word.first().map(u8::to_ascii_lowercase) else { return false };
    memchr::memchr_iter(first, list).any(|start| {
        let end = start + word.len();
        (start == 0 || list[start - 1] == b' ')
            && list.get(end).is_none_or(|byte| *byte == b' ')
            && list.get(start..end).is_some_and(|entry| entry.eq_ignore_ascii_case(word) && !entry.contains(&b' '))
    })
}

/// The words and numbers of a name in any convention: `getOAuth2_URL` has `get`, `O`, `Auth`, `2` and `URL`.
pub(super) fn words(name: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut at) = (name.as_bytes(), 0);
    std::iter::from_fn(move || {
        let run = |from: usize, is: fn(&u8) -> bool| from + bytes[from..].iter().take_while(|byte| is(byte)).count();
        let start = run(at, |byte| !byte.is_ascii_alphanumeric());
        let capitals = run(start, u8::is_ascii_uppercase);
        at = if bytes.get(start)?.is_ascii_digit() {
            run(start, u8::is_ascii_digit)
        } else if capitals - start <= 1 {
            run(capitals, u8::is_ascii_lowercase)
        } else {
            capitals - usize::from(bytes.get(capitals).is_some_and(u8::is_ascii_lowercase))
        };
        Some(&name[start..at])
    })
}

const LONGEST_NAME: usize = 100;

pub(super) fn label(name: &str) -> Option<Label> {
    let ends_in_version = matches!(name.as_bytes(), [.., b'0'..=b'9', b'.', b'0'..=b'9']);
    if name.len() > LONGEST_NAME || ends_in_version {
        return None;
    }
    if is_session_header(name) {
        return Some(Label::Token);
    }
    let (mut found, mut previous) = (None, "");
    for word in words(name) {
        found = match (label_of_word(word, previous), found) {
            (Some(Label::Hint), Some(earlier)) => Some(earlier),
            (Some(label), _) => Some(label),
            (None, None) => None,
            (None, Some(_)) if is_among(word, PROPERTIES) || is_among(word, SOURCE_EXTENSIONS) => None,
            // `DB_PASSWORD_READONLY` is a password, while `passwordInput` is something else.
            (None, Some(_)) if word.contains(char::is_lowercase) && !is_among(word, VARIANTS) => Some(Label::Hint),
            (None, Some(_)) if word == "ID" => Some(Label::Hint),
            (None, earlier) => earlier,
        };
        previous = word;
    }
    found
}

/// Whoever sends the value of `X-Session` or `Mcp-Session-Id` is that session. A field called `session_id` only names one.
fn is_session_header(name: &str) -> bool {
    let Some((first, _)) = name.split_once('-') else { return false };
    let mut last = name.rsplit('-').skip_while(|word| word.eq_ignore_ascii_case("id"));
    is_among(first, "x mcp") && last.next().is_some_and(|word| is_among(word, "session sessionid sid"))
}

fn label_of_word(word: &str, previous: &str) -> Option<Label> {
    let mut buffer = [0; 32];
    let lowercase = buffer.get_mut(..word.len())?;
    lowercase.copy_from_slice(word.as_bytes());
    lowercase.make_ascii_lowercase();
    let ends = |endings: &[&str]| endings.iter().any(|ending| lowercase.ends_with(ending.as_bytes()));
    Some(match &*lowercase {
        b"pass" | b"pw" | b"pwd" | b"pin" if previous.is_empty() => Label::Hint,
        b"pass" if is_among(previous, "first second next last render single one two multi by should tests") => {
            return None;
        }
        b"pass" | b"pw" | b"pwd" | b"psk" | b"mnemonic" | b"passwords" | b"passwort" | b"passcode" => Label::Password,
        b"code" | b"codes" if is_among(previous, "access verification activation unlock pairing otp") => {
            Label::Password
        }
        b"code" | b"codes" if is_among(previous, "recovery backup") => Label::Token,
        b"phrase" if is_among(previous, "seed recovery pass secret") => Label::Password,
        b"key" | b"keys" if is_among(previous, PUBLIC_KEYS) => return None,
        b"key" | b"keys" if is_among(previous, SECRET_KEYS) => Label::Token,
        b"tokens" if is_among(previous, "access refresh api auth") => Label::Token,
        b"string" if previous.eq_ignore_ascii_case("secure") => Label::Password,
        b"cookie" | b"cookies" => Label::Cookie,
        b"authorization" | b"bearer" | b"jwt" | b"credential" | b"credentials" | b"creds" | b"secrets" => Label::Token,
        b"pat" | b"auth" if !previous.is_empty() && !word.contains(char::is_lowercase) => Label::Token,
        b"key" | b"keys" | b"tokens" | b"auth" | b"pat" | b"pin" | b"salt" | b"pepper" | b"otp" | b"totp" | b"hmac"
        | b"sig" | b"signature" | b"sid" | b"sessionid" | b"license" | b"licence" | b"cred" => Label::Hint,
        b"bypass" | b"compass" | b"surpass" | b"subpass" | b"askpass" | b"sshpass" | b"oldpwd" => return None,
        b"pubkey" | b"publickey" | b"hotkey" | b"monkey" | b"turkey" | b"valkey" => return None,
        _ if ends(&["password", "passwd", "passphrase", "pass", "pwd", "pw"]) => Label::Password,
        _ if ends(&["secret", "token", "apikey", "accesskey", "secretkey", "privatekey", "privkey", "authkey"]) => {
            Label::Token
        }
        _ if ends(&["key", "auth", "sessid", "sessionid"]) => Label::Hint,
        _ => return None,
    })
}

/// Whether a variable of this name holds something that may be shown, such as a folder or a version.
pub(super) fn is_harmless_variable(name: &str) -> bool {
    let last = name.rsplit('_').next().unwrap_or(name);
    let is_folder = ["PATH", "DIR", "HOME", "ROOT", "FLAGS"].iter().any(|ending| last.ends_with(ending));
    is_folder || name.starts_with("LC_") || is_among(last, HARMLESS)
}

const HARMLESS: &str = "pwd oldpwd shell user username logname hostname host port lang term editor pager display tz env \
    environment mode level log debug version file folder prefix name region zone profile branch ref sha commit tag \
    image arch os ostype platform target type status result code exit rc pid ppid uid count size timeout backtrace ci \
    shlvl random seconds lineno pipestatus lastexitcode goos goarch cc cxx toolchain enabled date time";

/// Last words that make a name stand for something about a secret.
const PROPERTIES: &str = "name names file files filename path dir folder url uri endpoint type types kind count counts \
    length len size limit limits ttl expiry expires expiration lifetime timeout usage used field header prefix policy \
    format algorithm alg method mode provider ref arn version enabled required error errors stdin variable env index \
    helper domain host port user username email status scope scopes at sock";

/// Last words that leave a secret a secret.
const VARIANTS: &str = "prod production dev development stage staging test live old new value string hash base data \
    hex plain text raw confirm confirmation admin root readonly primary secondary";

const SECRET_KEYS: &str = "api access private secret signing sign encryption encrypt master license licence auth service \
    app application account client admin deploy session shared preshared subscription consumer webhook role write hmac \
    jwt aes unseal recovery";

const PUBLIC_KEYS: &str = "public pub publishable primary foreign cache sort partition unique idempotency object row \
    query translation storage map hot host issue project routing";

pub(super) const SOURCE_EXTENSIONS: &str = "rs go py js jsx mjs cjs ts tsx java kt rb php c h cc cpp hpp cs swift scala \
    ex exs vue svelte css scss html md mdx rst sql proto dart lua tf snap";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_word_by_word() {
        assert_eq!(words("getOAuth2_URL").collect::<Vec<_>>(), ["get", "O", "Auth", "2", "URL"]);
        let stems = crate::redact::shapes::ascii_regex(STEMS);
        for (names, expected) in [
            ("PGPASSWORD DB_PASSWORD_READONLY smtp.pass --db-pw requirepass seedPhrase", Some(Label::Password)),
            ("GITHUB_PAT X-Api-Key _authToken clientSecret SECRET_KEY_BASE REDIS_AUTH", Some(Label::Token)),
            ("key pass passwordInput MAPS_KEY PHPSESSID", Some(Label::Hint)),
            ("bypass token_count PASSWORD_FILE publicKey token.rs author keyboard tokenizer", None),
        ] {
            for name in names.split(' ') {
                assert_eq!(label(name), expected, "{name}");
                assert!(expected.is_none() || stems.is_match(name.as_bytes()), "{name}");
            }
        }
    }
}
