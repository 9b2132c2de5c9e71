//! Takes secrets and private text out of whatever is stored, spooled or sent.

mod assignments;
mod files;
pub mod private;
mod secrets;

use std::borrow::Cow;
use std::ops::Range;

pub use files::is_secret_file;
use regex::{Regex, RegexBuilder};

use crate::event::{Event, EventBody};
use crate::launch::Secrets;
use crate::{limits, text};

pub const REDACTED: &str = "[redacted]";
const EVERYTHING: &str = "(?s).+";
/// A shorter value would also match ordinary words.
const SHORTEST_KNOWN_SECRET: usize = 12;

/// The built-in patterns are compiled at their first use.
#[derive(Debug, Default)]
pub struct Redactor {
    shapes: secrets::Shapes,
    assignments: assignments::Assignments,
    custom: Vec<Regex>,
}

impl Redactor {
    /// The built-in patterns and the user's own. One that is too large to compile hides all text, and not none.
    pub fn new(patterns: &[String]) -> Self {
        let compile = |pattern: &String| Self::compile(pattern).or_else(|_| Self::compile(EVERYTHING)).ok();
        Self { custom: patterns.iter().filter_map(compile).collect(), ..Self::default() }
    }

    pub fn hides_everything(&self) -> bool {
        self.custom.iter().any(|pattern| pattern.as_str() == EVERYTHING)
    }

    pub(crate) fn compile(pattern: &str) -> Result<Regex, regex::Error> {
        // One `\w` takes some 50 KB, so the usual limit is too low for a long key.
        RegexBuilder::new(pattern).size_limit(128 << 20).build()
    }

    /// For prompts, answers and what an agent saves: hides what looks like a secret value, and drops private text.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match private::strip(text) {
            Cow::Borrowed(text) => self.hide_secrets(text),
            Cow::Owned(text) => Cow::Owned(self.hide_secrets(&text).into_owned()),
        }
    }

    /// For a tool's input or output, which is only evidence.
    pub fn redact_tool_text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.redact(text)
    }

    /// Whether a person's own text seems to carry a secret or a private part.
    pub fn finds_secret(&self, text: &str) -> bool {
        self.redact(text) != text
    }

    fn hide_secrets<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let custom = self.custom.iter().flat_map(|pattern| pattern.find_iter(text)).map(|found| found.range());
        let mut spans: Vec<Range<usize>> =
            self.shapes.find(text).chain(self.assignments.find(text)).chain(files::find(text)).chain(custom).collect();
        spans.retain(|span| !span.is_empty() && !text[text.floor_char_boundary(span.start)..].starts_with(REDACTED));
        if spans.is_empty() {
            return Cow::Borrowed(text);
        }
        spans.sort_by_key(|span| span.start);
        let (mut clean, mut done) = (String::with_capacity(text.len()), 0);
        for span in spans {
            let start = text.floor_char_boundary(span.start);
            if start >= done {
                clean.push_str(&text[done..start]);
                clean.push_str(REDACTED);
            }
            done = done.max(text.ceil_char_boundary(span.end));
        }
        Cow::Owned(clean + &text[done..])
    }

    /// Makes an event fit to keep: redacted, then cut to size. The session's own keys go whatever they look like.
    pub fn clean(&self, event: &mut Event, known: &Secrets) {
        let texts = match &mut event.body {
            EventBody::Prompt { text, .. } => vec![(text, limits::MESSAGE)],
            EventBody::TurnEnd(end) => vec![(&mut end.answer, limits::MESSAGE)],
            EventBody::Proposal(call) => vec![(&mut call.input, limits::MESSAGE)],
            EventBody::BeforeTool(call) => vec![(&mut call.input, limits::TOOL_TEXT)],
            EventBody::AfterTool { call, output, .. } => {
                // A path is kept as it is or not at all, since half a path would name another file.
                for paths in [&mut call.read, &mut call.changed] {
                    paths.retain(|path| matches!(self.redact(&path.to_string_lossy()), Cow::Borrowed(_)));
                }
                vec![(&mut call.input, limits::TOOL_TEXT), (output, limits::TOOL_TEXT)]
            }
            _ => Vec::new(),
        };
        for (text, limit) in texts {
            let mut clean = self.redact(text);
            for secret in known.0.values().filter(|secret| secret.len() >= SHORTEST_KNOWN_SECRET) {
                if clean.contains(secret) {
                    clean = Cow::Owned(clean.replace(secret, REDACTED));
                }
            }
            event.sensitive |= matches!(clean, Cow::Owned(_));
            *text = text::head_and_tail(&clean, limit).into_owned();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn redact(text: &str) -> String {
        static REDACTOR: std::sync::LazyLock<Redactor> = std::sync::LazyLock::new(Redactor::default);
        REDACTOR.redact(text).into_owned()
    }

    #[test]
    fn passwords_in_urls_and_assignments_are_hidden() {
        for (text, expected) in [
            ("postgres://app:s3cr@t@db.internal/shop", "postgres://app:[redacted]@db.internal/shop"),
            ("redis://:hunter2@cache:6379", "redis://:[redacted]@cache:6379"),
            ("export DB_PASSWORD=swordfish && run", "export DB_PASSWORD=[redacted] && run"),
            ("DB_PASS=a(b)c!d9", "DB_PASS=[redacted]"),
            ("password: swordfish\nhost: db", "password: [redacted]\nhost: db"),
            (r#"{"apiKey": "abcd1234efgh", "n": 1}"#, r#"{"apiKey": "[redacted]", "n": 1}"#),
            (r#"{\"password\":\"open sesame\"}"#, r#"{\"password\":\"[redacted]\"}"#),
            ("let password: &str = \"correct horse\";", "let password: &str = \"[redacted]\";"),
            ("client_secret = 'Zx81kQpLm0'", "client_secret = '[redacted]'"),
            ("aws_secret_access_key = wJalrXUtn/K7MDENG+bPxRfi", "aws_secret_access_key = [redacted]"),
            ("mysql --password=swordfish shop", "mysql --password=[redacted] shop"),
            ("login --token 9f8e7d6c5b4a39281706", "login --token [redacted]"),
            ("https://x.test/a?access_token=abcdefgh123&b=1", "https://x.test/a?access_token=[redacted]&b=1"),
            ("Server=db;Password=Tr0ub4dor;Port=1", "Server=db;Password=[redacted];Port=1"),
            ("the staging password is Tr0ub4dor&3 for now", "the staging password is [redacted] for now"),
            ("DB_PASSWORD_PROD=swordfish", "DB_PASSWORD_PROD=[redacted]"),
            ("STRIPE_KEY=Zq8vT3mK9xW2pL7r next", "STRIPE_KEY=[redacted] next"),
            ("{ user: 'a', pass: 'Zq8vT3mK9xW2pL7r' }", "{ user: 'a', pass: '[redacted]' }"),
            ("here is my api key a_Zq8vT3mK9xW2pL7r-x, thanks", "here is my api key [redacted], thanks"),
            (
                "diff --git a/.env b/.env\n+A=b\ndiff --git a/c b/c\n+A=b",
                "diff --git a/.env b/.env\n+[redacted]\ndiff --git a/c b/c\n+A=b",
            ),
            ("config/prod.env-1-A=b", "config/prod.env-[redacted]"),
            ("curl -u admin:hunter2 x.test", "curl -u admin:[redacted] x.test"),
            ("app/.env:3:COLOUR=blue\nsrc/a.ts:1:x", "app/.env:[redacted]\nsrc/a.ts:1:x"),
        ] {
            assert_eq!(redact(text), expected);
            assert_eq!(redact(expected), expected);
        }
    }

    #[test]
    fn hashes_ids_and_ordinary_code_are_left_alone() {
        for text in [
            "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
            "id: 4ab3ce14-e22b-484a-85e8-b10a95182f99",
            "const token = getToken(user);",
            "const accessToken = await auth.refresh();",
            "password: string;",
            "    password: str",
            "password: Option<String>,",
            "login(user=user, password=password)",
            "self.password = new_password",
            "token = self.tokens[0]",
            "secret = os.environ[\"SECRET\"]",
            "API_KEY=process.env.API_KEY",
            "API_KEY=$API_KEY PASSWORD=${PASSWORD} TOKEN=<your token>",
            "token: ${{ secrets.GITHUB_TOKEN }}",
            "max_tokens = 4096, token_count: 12345678",
            "if (password === confirmation) { bypass = true }",
            "the password is required",
            "https://example.test:8080/a@b and git@example.test:a/b.git",
            "PWD=/home/dev/shop",
            "task-sk-learn-pipeline-for-the-model-registry",
            "Token::Identifier(name) => token.span",
            "docker run -u 1000:1000 app",
            "fix the token refresh in 9fceb02d0ae598e95dc970b74767f19372d61af8",
            "key = parseX509V3Certificate(getOAuth2Token, Base64UrlEncoder2)",
            "a disk-or-network-error in task-ant-colony-optimizer",
            "The session token is base64-encoded. The token is `GITHUB_TOKEN`",
            "fetch(url, { credentials: \"same-origin\" }); input(\"Password: \").strip() or print(\"x\")",
            "http://localhost:3000?email=a@b.test and http://localhost:3000/@me",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn users_add_patterns() {
        assert_eq!(Redactor::new(&[r"ACME-\d+".to_owned()]).redact("see ACME-42."), "see [redacted].");
        let long = format!("see acme_{}.", "k".repeat(40));
        assert_eq!(Redactor::new(&[r"acme_\w{32,256}".to_owned()]).redact(&long), "see [redacted].");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_key_is_hidden_in_any_surroundings(before in "\\PC{0,40}", key in "[A-Za-z0-9]{36}", after in "\\PC{0,40}") {
            let clean = redact(&format!("{before} ghp_{key} {after}"));
            prop_assert!(!clean.contains(&key));
        }
    }
}
