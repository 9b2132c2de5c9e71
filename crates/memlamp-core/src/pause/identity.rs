//! How a project is recognised at another path, after it was renamed or cloned again.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::project::Checkout;
use crate::{paths, text};

/// How many entries of folders a hook reads in search of a project that has moved.
const ENTRIES_SEARCHED: usize = 500;

/// Its first commit is no part of this, since all projects that began from one template share that.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ProjectIdentity {
    /// What the file system knows its folder by.
    pub folder: Option<String>,
    /// A digest of its remote's address, which may hold a token.
    pub remote: Option<String>,
}

impl ProjectIdentity {
    pub fn of(root: &Path) -> Self {
        let checkout = Checkout::containing(root);
        let remote = checkout.remote().filter(|_| checkout.root == root);
        Self { folder: paths::file_id(root), remote: remote.as_deref().map(remote_digest) }
    }
}

pub(super) fn is_checkout(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// `top` and the nearest folders below it that could be projects: none that is hidden or inside a checkout.
pub(super) fn folders_below(top: &Path) -> Vec<PathBuf> {
    let (mut folders, mut next, mut entries_left) = (vec![top.to_owned()], 0, ENTRIES_SEARCHED);
    while let Some(folder) = folders.get(next).filter(|_| entries_left > 0) {
        let entries = folder.read_dir().ok().filter(|_| !is_checkout(folder));
        for entry in entries.into_iter().flatten().flatten().take(entries_left) {
            entries_left -= 1;
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            if !is_hidden && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            }
        }
        next += 1;
    }
    folders
}

/// The same for each way to write the address of one repository.
pub(super) fn remote_digest(address: &str) -> String {
    let (has_scheme, rest) = address.split_once("://").map_or((false, address), |(_, rest)| (true, rest));
    let (authority, path) = rest.split_once(if has_scheme { '/' } else { ':' }).unwrap_or(("", rest));
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    text::digest(format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")).to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_is_the_same_by_any_protocol_and_login() {
        let usual = remote_digest("git@git.test:team/shop.git");
        for same in ["https://me:token@git.test/team/shop", "ssh://git@git.test:2222/Team/shop.git/"] {
            assert_eq!(remote_digest(same), usual, "{same}");
        }
        for other in ["git@git.test:team/shop-api.git", "https://other.test/team/shop", "/team/shop"] {
            assert_ne!(remote_digest(other), usual, "{other}");
        }
        assert_eq!(remote_digest("file:///srv/shop.git"), remote_digest("/srv/shop.git"));
    }
}
