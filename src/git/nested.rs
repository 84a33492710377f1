//! Repositories and worktrees that lie inside a checkout. git lists each as one folder, and does not look into it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::checkout::{self, Checkout};
use super::listing::{InIndex, OnDisk, Uncommitted};
use crate::system::{interrupt, paths};

/// Whether `dir` is a working tree of `checkout`'s repository, or one whose git folder lies elsewhere. A copy would
/// share its index with the original.
pub fn is_other_worktree(checkout: &Checkout, dir: &Path) -> bool {
    let dot_git = dir.join(".git");
    match dot_git.metadata() {
        Ok(metadata) if metadata.is_file() => checkout::git_dir_of(dir).is_some(),
        Ok(_) => dot_git.is_symlink() || paths::same_file(&dot_git, &checkout.common_dir),
        Err(_) => false,
    }
}

/// Drops the worktrees that lie in the checkout. `git status` lists them as untracked, though they are no change.
pub fn without_worktrees(
    checkout: &Checkout,
    mut uncommitted: BTreeMap<PathBuf, Uncommitted>,
) -> BTreeMap<PathBuf, Uncommitted> {
    uncommitted.retain(|path, change| {
        let mut folders = path.ancestors().filter(|folder| !folder.as_os_str().is_empty());
        let is_worktree = |folder: &Path| {
            let dir = checkout.root.join(folder);
            !dir.is_symlink() && is_other_worktree(checkout, &dir)
        };
        if change.disk == OnDisk::Untracked && folders.any(is_worktree) {
            change.disk = OnDisk::Nothing;
            // A submodule that was only taken out of the index has still been removed.
            return change.index != InIndex::Untracked;
        }
        true
    });
    uncommitted
}

/// What [`walk`] finds.
pub enum WalkEntry {
    /// Or a symbolic link.
    File(PathBuf),
    OtherWorktree(PathBuf),
}

/// Hands on all that `folder` of the checkout holds, by paths from the checkout's top.
pub fn walk(checkout: &Checkout, folder: &Path, mut take: impl FnMut(WalkEntry) -> Result<()>) -> Result<()> {
    let mut entries = WalkDir::new(checkout.root.join(folder)).into_iter();
    while let Some(entry) = entries.next().transpose()? {
        interrupt::check()?;
        let (kind, path) = (entry.file_type(), entry.path().strip_prefix(&checkout.root)?.to_owned());
        if kind.is_file() || kind.is_symlink() {
            take(WalkEntry::File(path))?;
        } else if kind.is_dir() && is_other_worktree(checkout, entry.path()) {
            entries.skip_current_dir();
            take(WalkEntry::OtherWorktree(path))?;
        } else if kind.is_dir() && path.ends_with(".git/worktrees") {
            entries.skip_current_dir();
        }
    }
    Ok(())
}
