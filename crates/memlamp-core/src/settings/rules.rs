//! What a value must be beyond its type, in the file and wherever else it is given.
//!
//! Each rule returns the value in its usual spelling, or what it must be. No message quotes the value, which may be a
//! key that was pasted into the wrong field.

type Checked<T> = Result<T, String>;

pub(super) fn at_least_one(number: u32) -> Checked<u32> {
    if number == 0 { Err("must be 1 or more".to_owned()) } else { Ok(number) }
}

pub(super) fn model(name: String) -> Checked<String> {
    if name.is_empty() || name.starts_with('-') {
        return Err("must name a model, such as haiku".to_owned());
    }
    if name.starts_with("sk-") {
        return Err("must name a model, and this looks like a key".to_owned());
    }
    Ok(name)
}

/// The name of an environment variable, also as a shell spells it, or empty.
pub(super) fn variable_name(text: String) -> Checked<String> {
    let spellings = [("${", "}"), ("$env:", ""), ("$", ""), ("%", "%")];
    let name = spellings.iter().find_map(|(start, end)| text.strip_prefix(start)?.strip_suffix(end)).unwrap_or(&text);
    let is_name =
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && name.starts_with(|c: char| !c.is_ascii_digit());
    if text.is_empty() || (is_name && !looks_like_key(name)) {
        Ok(name.to_owned())
    } else {
        Err(NOT_THE_KEY.to_owned())
    }
}

pub(super) const NOT_THE_KEY: &str =
    "must be the name of an environment variable, such as OPENAI_API_KEY, and not the key itself";

/// Many keys, such as `gsk_…` and `AIza…`, would be valid names. A name is made of words, and a key is random.
fn looks_like_key(name: &str) -> bool {
    let digits = |text: &str| text.chars().filter(char::is_ascii_digit).count();
    let has_lowercase = |text: &str| text.contains(|c: char| c.is_ascii_lowercase());
    let is_random = |word: &str| match has_lowercase(word) {
        true => word.len() >= 24 || (word.len() >= 8 && digits(word) >= 3),
        false => word.len() >= 32 || (word.len() >= 16 && digits(word) >= 1),
    };
    // Random letters change case at every other step.
    let case_changes =
        name.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    name.split('_').any(is_random) || case_changes.count() >= 5
}

/// An HTTP address to which a path can be added, or empty.
pub(super) fn url(text: &str) -> Checked<String> {
    if text.is_empty() {
        return Ok(String::new());
    }
    let (scheme, rest) = text.split_once("://").unwrap_or_default();
    let scheme = scheme.to_ascii_lowercase();
    if scheme != "http" && scheme != "https" {
        return Err("must begin with http:// or https://".to_owned());
    }
    if rest.contains(['?', '#']) {
        return Err("must have no ? or # part; a key goes in the variable that provider.key_variable names".to_owned());
    }
    if !is_host_and_port(authority(text).rsplit('@').next().unwrap_or_default()) || rest.contains(char::is_whitespace) {
        return Err("must be a whole address without spaces, such as http://127.0.0.1:11434/v1".to_owned());
    }
    Ok(format!("{scheme}://{rest}"))
}

/// What stands between an address's scheme and its path.
pub(super) fn authority(url: &str) -> &str {
    url.split('/').nth(2).unwrap_or_default()
}

fn is_host_and_port(text: &str) -> bool {
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !text.ends_with(']') => (host, Some(port)),
        _ => (text, None),
    };
    let is_host = match host.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')) {
        Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
        None => {
            host.starts_with(|c: char| c.is_ascii_alphanumeric())
                && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
        }
    };
    is_host && port.is_none_or(|port| port.parse::<std::num::NonZeroU16>().is_ok())
}
