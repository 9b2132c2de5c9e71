//! Files whose whole content is secret, told by their names.

use super::names::{self, Label, is_among};

/// Whether `path`, or a shell pattern that stands for it, names a file whose contents are never kept.
pub fn is_secret_file(path: &str) -> bool {
    let name = file_name(path);
    is_secret_in_any_text(path) || (!name.contains('.') && name.len() < path.len() && is_named_for_a_secret(name))
}

/// The same, less names such as `src/token`, which in a command or its output are mostly folders or plain words.
pub(super) fn is_secret_in_any_text(path: &str) -> bool {
    let name = file_name(path).trim_end_matches(['*', '?', '~']);
    if name.is_empty() || name.len() > 100 {
        return false;
    }
    let (stem, extension) = match name.rsplit_once('.') {
        Some((original, copy)) if original.len() > 1 && is_among(copy, "bak backup old orig save local") => {
            return is_secret_in_any_text(&path[..path.len() - file_name(path).len() + original.len()]);
        }
        Some(parts) => parts,
        None => (name, ""),
    };
    let folder = file_name(path[..path.len() - file_name(path).len()].trim_end_matches(['/', '\\']));
    let starts = |prefix: &str| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    let is_data = || is_among(extension, "json yaml yml toml ini conf cfg properties xml txt csv");
    let is_secret = [".env.", ".env-", ".env_", "id_rsa", "id_ed25519", "id_ecdsa", "id_dsa"].into_iter().any(starts)
        || (!extension.is_empty() && is_among(extension, EXTENSIONS))
        || (name.contains('.') && is_among(name, NAMES))
        || (stem.is_empty() && is_named_for_a_secret(extension))
        || (is_data() && (is_named_for_a_secret(stem) || is_among(folder, "secrets .secrets")))
        || name.eq_ignore_ascii_case("kubeconfig")
        || name == "_netrc"
        || (is_among(name, ".e .en") && path.ends_with(['*', '?']))
        || (name == "environ" && (path.contains("proc/") || path == "/environ"))
        || (!folder.is_empty() && is_in_secret_folder(path, folder, name));
    is_secret
        && !names::words(name).any(|word| is_among(word, "example sample template dist pub schema"))
        && !is_among(extension, "md rs go ts tsx")
        && !is_among(name, "process.env import.meta.env .key")
}

fn file_name(path: &str) -> &str {
    &path[path.bytes().rposition(|byte| matches!(byte, b'/' | b'\\')).map_or(0, |at| at + 1)..]
}

/// `db_password`, `client_secret_123` and `service-account`, but not `design-tokens` or `reset-password-form`.
fn is_named_for_a_secret(stem: &str) -> bool {
    let is_listed = |word| is_among(word, "secret secrets credentials creds cookies adminsdk");
    let lowercase = stem.to_ascii_lowercase().replace(['-', '_'], "");
    matches!(names::label(stem), Some(Label::Password | Label::Token))
        || names::words(stem).any(is_listed)
        || lowercase.contains("serviceaccountkey")
        || ["serviceaccount", "key", "keyfile", "sakey", "gcpkey"].contains(&lowercase.as_str())
            && stem != "serviceaccount"
}

fn is_in_secret_folder(path: &str, folder: &str, name: &str) -> bool {
    let is_mounted = folder == "secrets" && (path.contains("/run/secrets/") || path.contains("/etc/secrets/"));
    let is_ssh_key = folder == ".ssh" && !is_among(name, "config known_hosts authorized_keys");
    let is_listed =
        |(its_folder, its_name): &(&str, &str)| folder == *its_folder && name.eq_ignore_ascii_case(its_name);
    is_mounted || is_ssh_key || folder == ".secrets" || IN_FOLDERS.iter().any(is_listed)
}

const EXTENSIONS: &str =
    "env pem key p8 p12 pfx ppk jks keystore keytab kdbx tfvars tfstate secret secrets ovpn kubeconfig";

const NAMES: &str = ".envrc .flaskenv .dev.vars .netrc .npmrc .yarnrc.yml .pypirc .pgpass .pg_service.conf .my.cnf \
    .mylogin.cnf .htpasswd .s3cfg .boto .dockercfg .terraformrc .databrickscfg .sentryclirc .authinfo auth.json \
    rclone.conf wp-config.php local.settings.json terraform.tfvars.json credentials.tfrc.json vault.yml vault.yaml \
    wpa_supplicant.conf wg0.conf";

#[rustfmt::skip]
const IN_FOLDERS: &[(&str, &str)] = &[
    (".aws", "credentials"), (".cargo", "credentials"), (".gem", "credentials"), (".kube", "config"),
    (".docker", "config.json"), ("gh", "hosts.yml"), ("glab-cli", "config.yml"), (".m2", "settings.xml"),
    (".gradle", "gradle.properties"), ("etc", "shadow"), ("serviceaccount", "token"), ("huggingface", "token"),
    ("age", "keys.txt"), ("kubernetes", "admin.conf"), ("k3s", "k3s.yaml"),
];

#[cfg(test)]
mod tests {
    use super::is_secret_file;

    #[test]
    fn secret_files_are_known_by_name() {
        let secret = r".env /a/.env.local C:\a\.ENV .env* prod.env ~/.ssh/id_rsa ~/.ssh/deploy a/.aws/credentials
            .git-credentials .vault-token secrets.prod.yml client_secret_1.json terraform.tfstate.backup /run/secrets/db
            /proc/1/environ api_key.txt /srv/db_password service-account.json";
        for path in secret.split_whitespace() {
            assert!(is_secret_file(path), "{path}");
        }
        let ordinary = ".env.example .env.local.sample src/env.ts id_rsa.pub process.env environment src/secrets.rs
            docs/secrets.md design-tokens.json ~/.ssh/config package.json token";
        for path in ordinary.split_whitespace() {
            assert!(!is_secret_file(path), "{path}");
        }
    }
}
