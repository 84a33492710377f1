//! The search for a worktree that is no longer where it was.

use std::path::{Path, PathBuf};

use crate::git::checkout::{self, Checkout};
use crate::git::worktrees::{self, ListedWorktree};
use crate::system::paths::{self, folder_of};

/// Where a worktree is now that git still lists at its old path. `known` are more directories to look in and above.
pub fn listed(tree: &ListedWorktree, known: &[PathBuf]) -> Option<PathBuf> {
    let repository = checkout::main_root_of(&tree.common_dir).unwrap_or_else(|| tree.common_dir.clone());
    find(&tree.dir, Some(&repository), known, |dir| tree.lives_on_in(dir))
}

/// The first directory that `is_it`, among those that the worktree `old` may have become.
pub fn find(
    old: &Path,
    repository: Option<&Path>,
    known: &[PathBuf],
    is_it: impl Fn(&Path) -> bool,
) -> Option<PathBuf> {
    let first_missing = paths::missing_ancestors(old).into_iter().next().unwrap_or_else(|| old.to_owned());
    let holders = [&*first_missing].into_iter().chain(repository).map(folder_of);
    let beside: Vec<_> = holders.flat_map(paths::entries).map(|entry| entry.path()).collect();

    // It may have been renamed, or a folder above it, and it may have gone along with the repository.
    let ends: Vec<_> = old.ancestors().filter_map(|above| old.strip_prefix(above).ok()).collect();
    let near = beside.iter().map(PathBuf::as_path).chain(repository.into_iter().flat_map(Path::ancestors));
    let renamed = near.flat_map(|near| ends.iter().map(move |end| paths::absolute(end, near)));
    let around_known = known.iter().flat_map(|dir| dir.ancestors()).map(Path::to_owned);
    // After `git worktree move` it may be anywhere, and its repository lists it there.
    let checkouts =
        known.iter().chain(&beside).filter(|_| repository.is_none()).filter_map(|dir| Checkout::around(dir));
    let listed = checkouts.flat_map(|checkout| worktrees::linked(&checkout.common_dir)).map(|tree| tree.dir);
    renamed.chain(around_known).chain(listed).find(|dir| is_it(dir))
}
