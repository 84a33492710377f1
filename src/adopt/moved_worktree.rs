//! Where `git worktree move` has taken a worktree. git keeps no trace of the old path, but our record of places does.

use std::path::{Path, PathBuf};

use super::identity::Identity;
use super::records::DirectoryRecords;
use crate::git::checkout::Checkout;
use crate::git::worktrees::{self, ListedWorktree};
use crate::session::Store;
use crate::system::paths;

/// What the vanished directory `old` is now, if it lay in a worktree of a repository at one of `known`, or beside it.
pub fn present_path(store: &Store, old: &Path, known: &[PathBuf]) -> Option<PathBuf> {
    let places = DirectoryRecords::list(store);
    let recorded = |dir: &Path| places.at(&dir.to_string_lossy()).pop();
    let is_worktree = |dir: &&Path| recorded(dir).is_some_and(|place| place.repository.is_some_and(|own| own.linked));
    let root = old.ancestors().find(is_worktree)?;
    let identity = recorded(root)?.identity;
    // A record is named after the worktree's first folder, which makes up for a disk that reuses identities.
    let is_it = |tree: &ListedWorktree| {
        Identity::of(&tree.dir) == Some(identity)
            && (identity.is_unique() || tree.record.file_name() == root.file_name())
    };
    let beside = paths::entries(paths::folder_of(root)).map(|entry| entry.path());
    let checkouts = known.iter().cloned().chain(beside).filter_map(|dir| Checkout::around(&dir));
    let moved = checkouts.flat_map(|checkout| worktrees::linked(&checkout.common_dir)).find(is_it)?;
    let below = paths::absolute(old.strip_prefix(root).ok()?, &moved.dir);
    Some(if below.is_dir() { below } else { moved.dir })
}
