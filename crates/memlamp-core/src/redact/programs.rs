//! What one command does with secrets, as far as its words tell.

use memlamp_shell::{Command, Operator};

use super::names::{self, Label, SOURCE_EXTENSIONS, is_among, is_harmless_variable};

/// Programs whose arguments are text or the names of files, and never another command or something to look up.
const PLAIN: &str = "echo printf grep egrep rg ag ack git ls ll tree find fd cd pushd mkdir rmdir rm mv cp ln touch chmod \
    chown stat wc du which man sed test [ [[ for case cargo rustc tsc eslint prettier ruff mypy gofmt virtualenv pip \
    pip3 apt apt-get brew code memlamp";
const PRINTERS: &str = "echo printf print write-host write-output";
/// Programs that pass on what they are given.
const FILTERS: &str = "cat tee head tail grep egrep rg sed awk cut tr sort uniq rev fold xargs base64 xxd od hexdump jq yq \
    less more column strings python python3 node perl ruby openssl select-string findstr format-table format-list";
/// Words that show that tests or a build are being run.
const CHECKS: &str = "test tests pytest jest vitest rspec phpunit mocha playwright build lint clippy";

/// Commands that print secrets without saying so: a program, and words that all follow it. `|` is between choices.
#[rustfmt::skip]
const PRINTING: &[(&str, &str)] = &[
    ("docker podman nerdctl docker-compose podman-compose", "inspect|config|convert"),
    ("kubectl oc k", "config view"), ("kubectl oc k", "get|describe cm|configmap|configmaps"), ("oc", "whoami -t"),
    ("helm", "get values|all|manifest"), ("kubeadm", "join|init"),
    ("terraform tofu terragrunt", "output|show|console|pull"), ("pulumi", "config|output|export"),
    ("vault bao", "read|get|unwrap|login|init|decrypt"), ("consul etcdctl", "get|export"),
    ("op", "read|get|inject|signin"), ("bw lpass rbw keepassxc-cli", "get|show|list|unlock|export"),
    ("sops gpg gpg2 age openssl", "-d|--decrypt|decrypt"), ("ansible-vault", "view|decrypt"), ("ansible-inventory", ""),
    ("openssl", "rand|genrsa|genpkey|rsa|pkey|pkcs12|passwd"), ("wg", "genkey|genpsk|showconf"),
    ("pwgen age-keygen mkpasswd pbpaste wl-paste", ""), ("keyring", "get"),
    ("netsh", "key=clear"), ("compgen", "-v|-e"), ("dotenv dotenvx", "get|list"),
    ("aws", "get-parameter|get-parameters|get-parameters-by-path|decrypt|assume-role|get-function-configuration"),
    ("aws", "configure get"), ("gcloud", "decrypt|config-helper"), ("az", "create-for-rbac|appsettings"),
    ("heroku dokku", "config|config:get|config:show"), ("supabase", "status"), ("firebase", "login:ci|functions:config:get"),
    ("systemctl", "show"), ("launchctl", "getenv"), ("direnv", "export|dump"), ("chamber", "read|export"),
    ("infisical", "export"), ("artisan", "config:show"), ("redis-cli valkey-cli", "config get"),
];

pub(super) struct Invocation<'a> {
    pub command: &'a Command,
    /// Without its folder.
    pub program: &'a str,
    pub arguments: &'a [String],
}

impl<'a> Invocation<'a> {
    pub fn new(command: &'a Command) -> Self {
        Self { command, program: &command.program, arguments: &command.arguments }
    }

    /// The texts of its here-documents and here-strings.
    pub fn documents(&self) -> impl Iterator<Item = &'a String> {
        let is_text = |operator| matches!(operator, Operator::HereDocument | Operator::HereString);
        self.command.redirections.iter().filter(move |it| is_text(it.operator)).map(|it| &it.target)
    }

    pub fn is_redirected(&self) -> bool {
        self.command.redirections.iter().any(|it| it.operator.writes() && !it.target.starts_with("/dev/"))
    }

    fn words(&self) -> impl Iterator<Item = &'a str> + Clone {
        std::iter::once(self.program).chain(self.arguments.iter().map(String::as_str))
    }

    fn has(&self, list: &str) -> bool {
        self.words().any(|word| is_among(word, list))
    }

    /// Whether the arguments are only text, such as a pattern or a commit's message.
    fn is_plain(&self) -> bool {
        let is_about_text = self.program == "gh" && self.has("pr issue release");
        (is_among(self.program, PLAIN) && !self.has("-exec")) || is_about_text
    }

    fn is_filter(&self) -> bool {
        is_among(self.program, FILTERS)
    }

    /// Whether what is piped into this command is used and not shown.
    pub fn takes_a_credential(&self) -> bool {
        let reads_input = self.arguments.iter().any(|word| word.ends_with("-stdin") || word == "--with-token");
        reads_input || self.has("login wc apply pbcopy") || self.stores_a_secret()
    }

    /// Whether an argument, or the document, may be a command line of its own.
    pub fn runs_scripts(&self) -> bool {
        const RUNNERS: &str =
            "sh bash zsh dash ash fish ssh su eval watch exec run pwsh powershell cmd wsl -c --command";
        !self.is_plain() && self.words().any(|word| is_among(base_name(word), RUNNERS))
    }

    pub fn edits_files(&self) -> bool {
        self.has("tee sponge dd ed perl set") && self.program != "set"
            || (self.has("sed yq sd") && self.arguments.iter().any(|word| word.starts_with("-i") || word.contains('=')))
    }

    /// The program and its subcommands, up to the verb.
    pub fn leading_words(&self) -> Vec<&'a str> {
        let count = self.operands().take(4).position(is_storing_verb).map_or(1, |verb| verb + 1);
        self.operands().take(count).collect()
    }

    pub fn runs_checks(&self) -> bool {
        self.words().any(|word| base_name(word).split([':', '-']).next().is_some_and(|word| is_among(word, CHECKS)))
    }

    /// The variables that this command prints, by name. A substitution is an empty name.
    pub fn printed_variables(&self) -> Vec<&'a str> {
        let prints = if self.is_plain() { is_among(self.program, PRINTERS) } else { self.has(PRINTERS) };
        if !prints && !self.is_filter() && !self.program.starts_with('$') {
            return Vec::new();
        }
        let documents = self.documents().filter(|_| !self.is_redirected());
        let texts = self.words().chain(documents.map(String::as_str));
        let is_shown = |text: &&str| prints || text.starts_with('$') || self.program == "cat";
        let mut variables = Vec::new();
        for text in texts.filter(is_shown) {
            let windows = text.strip_prefix('%').and_then(|name| name.strip_suffix('%'));
            for rest in text.split('$').skip(1).chain(windows) {
                let rest = rest.trim_start_matches(['{', '!']);
                let rest = rest.strip_prefix("env:").or(rest.strip_prefix("Env:")).unwrap_or(rest);
                let name = leading_name(rest);
                // `${TOKEN:+set}` says only whether there is one.
                if (!name.is_empty() && !rest[name.len()..].starts_with(":+")) || rest.starts_with('(') {
                    variables.push(name);
                }
            }
        }
        variables
    }

    pub fn prints_secrets(&self) -> bool {
        if self.program == "git" {
            return self.has("credential") || (self.has("config") && self.names_a_secret());
        }
        if self.is_plain() {
            return false;
        }
        self.dumps_variables() || self.is_listed() || self.reads_environment() || self.asks_for_a_secret()
    }

    /// Whether the command puts a secret away, so that its own words may hold one.
    pub fn stores_a_secret(&self) -> bool {
        let is_store = self.has("vault op ssm put-parameter config:set") || self.names_a_secret();
        !self.is_plain()
            && !self.is_filter()
            && !self.runs_checks()
            && is_store
            && self.operands().take(4).any(is_storing_verb)
    }

    fn dumps_variables(&self) -> bool {
        let names_after = |program: &'static str| {
            self.words()
                .skip_while(move |word| base_name(word) != program)
                .skip(1)
                .filter(|word| !word.starts_with('-'))
        };
        let shows_any = |program| names_after(program).next().is_none();
        if self.words().any(|word| base_name(word) == "printenv") {
            return shows_any("printenv") || !names_after("printenv").all(is_harmless_variable);
        }
        let is_bare = self.arguments.iter().all(|word| ["-p", "-x", "-px", "-xp"].contains(&word.as_str()));
        let is_listing = is_among(self.program, "set export declare typeset") && (is_bare || self.has("-p"));
        let runs_env = self.words().any(|word| base_name(word) == "env") && names_after("env").all(is_assignment);
        let shows_processes = self.program == "ps" && self.has("e eww auxe auxeww auxwwe");
        let asks_powershell =
            self.has("env: env:* env:\\ get-variable") || self.program.contains("::GetEnvironmentVariable");
        is_listing || (runs_env && !self.has("venv")) || shows_processes || asks_powershell
    }

    fn is_listed(&self) -> bool {
        let is_password_store = is_among(self.program, "pass gopass") && !self.arguments.is_empty();
        // A wrapper such as `ssh host` or `bundle exec` may come first.
        let programs = || self.words().take(8).map(base_name).filter(|word| !word.starts_with('-'));
        let has_choice = |choices: &str| self.words().any(|word| choices.split('|').any(|choice| choice == word));
        let matches = |(names, needed): &(&str, &str)| {
            programs().any(|program| is_among(program, names)) && needed.split_whitespace().all(has_choice)
        };
        is_password_store || PRINTING.iter().any(matches)
    }

    /// Whether an inline script reads variables or makes a key.
    fn reads_environment(&self) -> bool {
        const READERS: [&str; 9] =
            ["process.env", "environ", "getenv", "get_env", "Getenv", "ENV", "Deno.env", "Bun.env", "GetEnvironment"];
        let is_interpreter = |word: &str| {
            let name = base_name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            is_among(name, "python node deno bun tsx ruby perl php rails awk jq pwsh powershell -e --eval")
        };
        let reads = |script: &str, reader: &str| {
            script.match_indices(reader).any(|(at, _)| {
                let rest = &script[at + reader.len()..];
                let is_part = script[..at].ends_with(|c: char| c.is_alphanumeric()) || rest.starts_with("ment");
                let name =
                    rest.strip_prefix(".get").unwrap_or(rest).trim_start_matches(['.', '(', '[', '{', '"', '\'']);
                !is_part && !script[..at].ends_with("NODE_") && !is_harmless_variable(leading_name(name))
            })
        };
        let prints_secret = |script: &str| {
            let mut printed = ["print", "console.log", "puts "].into_iter().flat_map(|verb| script.split(verb).skip(1));
            printed.any(|rest| {
                let call = super::values::window(rest).split(';').next().unwrap_or_default();
                call.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(is_secret_noun)
            })
        };
        let mut scripts = self.arguments.iter().chain(self.documents());
        self.words().any(is_interpreter)
            && scripts.any(|script| READERS.iter().any(|reader| reads(script, reader)) || prints_secret(script))
    }

    /// The rule for programs that nobody listed: `anything secrets show`, `./get-token.sh`, `jq .password`.
    fn asks_for_a_secret(&self) -> bool {
        if is_among(self.program, "curl wget http https xh") {
            let is_store = |part: &str| is_among(part, "secret secrets credentials security-credentials env variables");
            return self.words().any(|word| word.contains("://") && word.split(['/', '?']).skip(3).any(is_store));
        }
        let selects_password = |query: &String| {
            let columns = query.get(..7).filter(|verb| verb.eq_ignore_ascii_case("select ")).map(|_| &query[7..]);
            let words = columns.unwrap_or_default().split([' ', ',', ';']);
            words.take_while(|word| !word.eq_ignore_ascii_case("where")).any(is_secret_noun)
        };
        let is_revealing = |flag: &String| {
            let is_verb = ["--show-", "--reveal", "--with-decryption", "--print-"].iter().any(|s| flag.starts_with(s));
            is_verb && (!flag.starts_with("--show-") && !flag.starts_with("--print-") || is_secret_noun(flag))
        };
        if self.arguments.iter().any(|word| selects_password(word) || is_revealing(word)) {
            return true;
        }
        let shows_result = self.arguments.iter().any(|word| word.starts_with("--dry-run") || word.starts_with("-o"));
        let only_sends = self.has("set put delete rm remove unset apply login install add") && !shows_result
            || (self.has("kubectl oc docker") && self.has("create") && !self.has("token") && !shows_result);
        !only_sends && !self.runs_checks() && self.names_a_secret()
    }

    /// The program and those arguments that are neither flags nor what a flag sends or selects by.
    fn operands(&self) -> impl Iterator<Item = &'a str> {
        let previous = std::iter::once("").chain(self.words());
        let takes_value = |flag: &str| {
            let is_selector =
                is_among(flag, "-h -p -u -n --header --namespace --filter --grep --message --title --body");
            is_selector || (flag.starts_with("--") && !flag.contains('=') && names::label(flag).is_some())
        };
        let operands = self.words().zip(previous).filter(move |(_, previous)| !takes_value(previous));
        operands.map(|(word, _)| word).filter(|word| !word.starts_with('-'))
    }

    fn names_a_secret(&self) -> bool {
        let is_query = is_among(self.program, "jq yq");
        self.operands().enumerate().any(|(position, word)| {
            let is_source = word.rsplit_once('.').is_some_and(|(_, extension)| is_among(extension, SOURCE_EXTENSIONS));
            let is_script = position <= 1 && is_among(self.program, "python python3 node ruby php tsx");
            let is_text = word.contains([' ', '$', '=']) && !is_query;
            if is_text || word.contains("://") || (is_source && !is_script && position > 0) {
                return false;
            }
            let word =
                if is_source || word.ends_with(".sh") { word.rsplit_once('.').map_or(word, |(s, _)| s) } else { word };
            let (first, last) = (word.split('/').next().unwrap_or_default(), base_name(word));
            let is_kind = (1..=3).contains(&position) && !self.is_filter() && is_about_variables(last);
            is_kind || is_among(first, "secret secrets") || last.split([':', ',', ' ', '|']).any(is_secret_noun)
        })
    }
}

fn is_storing_verb(word: &str) -> bool {
    !word.contains([' ', '.']) && word.split(['-', ':']).any(|part| is_among(part, "set put add create write insert"))
}

/// Whether a subcommand is `env`, `env:list`, `show-environment` or the like.
fn is_about_variables(subcommand: &str) -> bool {
    let mut nouns = subcommand.split([':', '-']).filter(|part| !is_among(part, "list get show dump print"));
    nouns.next().is_some_and(|noun| is_among(noun, "env envs environment var vars variable variables keys tokens"))
        && nouns.next().is_none()
}

fn is_secret_noun(word: &str) -> bool {
    let is_listed = |part| is_among(part, "secret secrets secretsmanager keyvault credential credentials keychain");
    matches!(names::label(word), Some(Label::Password | Label::Token))
        || names::words(word).any(is_listed)
        || ["-keys", "-key", "_KEY", "connection-string", ":generate"].iter().any(|ending| word.ends_with(ending))
}

fn base_name(word: &str) -> &str {
    word.rsplit(['/', '\\']).next().unwrap_or(word).trim_end_matches(".exe")
}

fn leading_name(text: &str) -> &str {
    &text[..text.bytes().take(100).take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()]
}

fn is_assignment(word: &str) -> bool {
    let name = leading_name(word);
    !name.is_empty() && word[name.len()..].starts_with('=')
}
