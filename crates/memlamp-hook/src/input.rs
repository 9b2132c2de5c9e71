//! Reads one payload, and does not wait for the input to close after it.

use std::io;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use memlamp_core::{limits, text};

/// How long a hook waits for its payload, in all. The client gives a hook 5 seconds.
const TIMEOUT: Duration = Duration::from_secs(3);

/// Bytes that arrive in pieces.
pub trait Source {
    /// Appends the next piece to `buffer` and gives its length, which is 0 at the end. If none comes within `timeout`,
    /// the error is [`io::ErrorKind::TimedOut`].
    fn read_within(&mut self, timeout: Duration, buffer: &mut Vec<u8>) -> io::Result<usize>;
}

/// The first JSON object in `source`, or all that came if the input ended sooner.
pub fn read_payload(source: &mut impl Source) -> Result<String> {
    let (mut input, mut scanner) = (Vec::with_capacity(16 << 10), Scanner::default());
    let mut time_left = TIMEOUT;
    loop {
        let (scanned, start) = (input.len(), Instant::now());
        match source.read_within(time_left, &mut input) {
            Ok(0) => break,
            Ok(_) => time_left = time_left.saturating_sub(start.elapsed()),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                bail!("no whole payload came within {} seconds", TIMEOUT.as_secs())
            }
            Err(error) => return Err(error.into()),
        }
        let end = scanner.find_end(&input[scanned..]).map(|length| scanned + length);
        if end.unwrap_or(input.len()) > limits::HOOK_PAYLOAD {
            if end.is_none() {
                discard_rest(source, scanner, time_left);
            }
            bail!("a payload was over the limit of {} MB", limits::HOOK_PAYLOAD >> 20);
        }
        if let Some(end) = end {
            input.truncate(end);
            break;
        }
    }
    let mut payload = match String::from_utf8(input) {
        Ok(payload) if !payload.starts_with('\u{feff}') => payload,
        Ok(payload) => text::decode(payload.as_bytes()).into_owned(),
        Err(error) => text::decode(error.as_bytes()).into_owned(),
    };
    text::replace_lone_surrogates(&mut payload);
    Ok(payload)
}

/// Lets the client finish writing, so that it does not report a broken pipe.
fn discard_rest(source: &mut impl Source, mut scanner: Scanner, timeout: Duration) {
    let (start, mut piece) = (Instant::now(), Vec::new());
    while let Some(time_left) = timeout.checked_sub(start.elapsed())
        && let Ok(1..) = source.read_within(time_left, &mut piece)
        && scanner.find_end(&piece).is_none()
    {
        piece.clear();
    }
}

/// Finds where an object ends, looking at each byte once. Whether it is valid JSON is for the parser to say.
#[derive(Default)]
struct Scanner {
    open_braces: usize,
    in_string: bool,
    after_backslash: bool,
    /// A byte of one character can look like a brace there, so such input is read until it closes.
    is_utf16: bool,
}

impl Scanner {
    /// How many bytes of this piece belong to the object, if it ends here.
    fn find_end(&mut self, piece: &[u8]) -> Option<usize> {
        let mut at = 0;
        while at < piece.len() && !self.is_utf16 {
            if self.after_backslash {
                self.after_backslash = false;
            } else if self.in_string {
                at += memchr::memchr2(b'"', b'\\', &piece[at..])?;
                self.after_backslash = piece[at] == b'\\';
                self.in_string = self.after_backslash;
            } else {
                match piece[at] {
                    b'"' => self.in_string = true,
                    b'{' => self.open_braces += 1,
                    b'}' if self.open_braces <= 1 => return Some(at + 1),
                    b'}' => self.open_braces -= 1,
                    0xfe | 0xff if self.open_braces == 0 => self.is_utf16 = true,
                    _ => {}
                }
            }
            at += 1;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives its bytes a few at a time, and then closes or stays silent.
    struct Pipe<'a> {
        pieces: std::slice::Chunks<'a, u8>,
        closes: bool,
    }

    impl Source for Pipe<'_> {
        fn read_within(&mut self, _: Duration, buffer: &mut Vec<u8>) -> io::Result<usize> {
            let piece = self.pieces.next().or(self.closes.then_some(&[])).ok_or(io::ErrorKind::TimedOut)?;
            buffer.extend(piece);
            Ok(piece.len())
        }
    }

    fn from_open_pipe(input: &str, piece: usize) -> Result<String> {
        read_payload(&mut Pipe { pieces: input.as_bytes().chunks(piece), closes: false })
    }

    #[test]
    fn a_payload_ends_at_its_last_brace_however_it_is_cut() {
        let payload = "{\r\n  \"a\": {\"b\": [{}, \"}\\\"}語\\\\\"]},\n  \"}\": \"\\\\\\\"{\"\n}";
        for piece in 1..payload.len() + 9 {
            assert_eq!(from_open_pipe(&format!("\u{feff}{payload}\n{{}}"), piece).unwrap(), payload);
        }
    }

    #[test]
    fn half_a_payload_is_given_up() {
        for input in ["", "\n", r#"{"a": {}"#, r#"{"a": "}\"}"#] {
            assert_eq!(from_open_pipe(input, 3).unwrap_err().to_string(), "no whole payload came within 3 seconds");
        }
    }

    #[test]
    fn utf16_is_read_to_its_end() {
        let payload = r#"{"a": "\"}", "b": "絽"}"#;
        let bytes: Vec<u8> = format!("\u{feff}{payload}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read_payload(&mut Pipe { pieces: bytes.chunks(5), closes: true }).unwrap(), payload);
    }

    #[test]
    fn a_payload_past_the_limit_is_taken_from_the_client_and_refused() {
        let payload = format!(r#"{{"a": "{}"}}"#, "x".repeat(limits::HOOK_PAYLOAD + (3 << 20)));
        let mut pipe = Pipe { pieces: payload.as_bytes().chunks(1 << 20), closes: false };
        assert_eq!(read_payload(&mut pipe).unwrap_err().to_string(), "a payload was over the limit of 64 MB");
        assert_eq!(pipe.pieces.len(), 0);
    }

    #[test]
    fn only_half_an_emoji_is_replaced() {
        let payload = r#"{"a": "\ud83d \ud83d\ude00 \uDE00 \ud55c \\ud83d \uD83D\uD83D\uDE00 \ud83d\n語\ud83d"}"#;
        let expected = r#"{"a": "\ufffd \ud83d\ude00 \ufffd \ud55c \\ud83d \ufffd\uD83D\uDE00 \ufffd\n語\ufffd"}"#;
        assert_eq!(from_open_pipe(payload, 7).unwrap(), expected);
    }
}
