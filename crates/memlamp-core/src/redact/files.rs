//! Files whose whole content is secret.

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
