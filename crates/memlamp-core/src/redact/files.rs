//! Files whose whole content is secret.

use std::ops::Range;

/// Whether `path`, or a shell pattern that stands for it, names a file whose contents are never kept.
pub fn is_secret_file(path: &str) -> bool {
    let path = path.to_ascii_lowercase().replace('\\', "/");
    let name = path.rsplit('/').next().unwrap_or_default().trim_end_matches('*');
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if ["example", "sample", "template", "dist", "pub"].contains(&extension) || CODE.contains(&name) {
        return false;
    }
    NAMES.contains(&name)
        || [".env.", ".env-", ".env_", "id_rsa", "id_ed25519", "id_ecdsa", "id_dsa"].iter().any(|s| name.starts_with(s))
        || ["env", "pem", "key", "p12", "pfx", "jks", "keystore", "tfvars", "tfstate"].contains(&extension)
        || [".aws/credentials", ".kube/config", ".docker/config.json", "gh/hosts.yml"].iter().any(|s| path.ends_with(s))
}

/// What a search or a diff printed from an environment file.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let (mut spans, mut start, mut in_secret_diff) = (Vec::new(), 0, false);
    for line in text.split_inclusive('\n').filter(|_| text.contains(".env")) {
        if line.starts_with("diff ") {
            in_secret_diff = line.split_whitespace().next_back().is_some_and(is_secret_file);
        }
        // `grep` puts a colon after the name, or a hyphen on a line of context.
        let ends_name = |at: &usize| !line[..*at].contains(' ') && is_secret_file(&line[..*at]);
        let name_end = line.match_indices([':', '-']).map(|(at, _)| at).take(8).find(ends_name);
        let from = if in_secret_diff && line.starts_with(['+', '-', ' ', '@']) { Some(0) } else { name_end };
        if let Some(from) = from.filter(|from| line[*from..].contains('=')) {
            spans.push(start + from + 1..start + line.trim_end().len());
        }
        start += line.len();
    }
    spans
}

/// These look like file names in a command, and are not.
const CODE: &[&str] = &["process.env", "import.meta.env", ".key"];

#[rustfmt::skip]
const NAMES: &[&str] = &[
    ".envrc", ".dev.vars", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd",
    ".git-credentials", ".credentials.json", "credentials.json", "credentials.toml", "secrets.json", "secrets.toml",
    "secrets.yaml", "secrets.yml",
];

#[cfg(test)]
mod tests {
    #[test]
    fn secret_files_are_known_by_name() {
        for path in [".env", "/a/.env.local", r"C:\a\.ENV", ".env*", "prod.env", "~/.ssh/id_rsa", "a/.aws/credentials"]
        {
            assert!(super::is_secret_file(path), "{path}");
        }
        for path in [".env.example", "src/env.ts", "id_rsa.pub", "process.env", "environment"] {
            assert!(!super::is_secret_file(path), "{path}");
        }
    }
}
