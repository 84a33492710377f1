//! The repositories of a worktree's submodules, which lie in git's record of it. A submodule that is kept learns where
//! its repository is now. The repository of one that was not checked out is judged by itself.

use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::disposable::Disposable;
use super::folder::KeptFolder;
use crate::git::command::RunsGit;
use crate::git::folder::{GitFolder, is_git_folder};
use crate::system::{atomic, paths};
use crate::worktree::discard;

/// `checkouts` are those that the files in `top` had, with their git folders. Returns what could not be deleted.
pub fn sort(kept: &KeptFolder, top: &Path, checkouts: &[(PathBuf, PathBuf)]) -> Result<Vec<PathBuf>> {
    let (record, files) = (paths::real(&kept.record())?, paths::real(&kept.files())?);
    let is_kept =
        |(dir, git_dir): &&(PathBuf, PathBuf)| dir.exists() && git_dir.starts_with(&record) && git_dir.exists();
    let staying: Vec<_> = checkouts.iter().filter(is_kept).collect();
    for (dir, git_dir) in &staying {
        let place = files.join(dir.strip_prefix(top)?);
        let pointer = [b"gitdir: ", paths::relative(git_dir, &place).as_os_str().as_encoded_bytes(), b"\n"].concat();
        atomic::write(&dir.join(".git"), &pointer[..], 0o666)?;
        GitFolder(git_dir).git(&["config", "core.worktree"]).arg(paths::relative(&place, git_dir)).run()?;
    }
    let mut unused = Disposable::default();
    let mut entries = WalkDir::new(record.join("modules")).into_iter();
    while let Some(Ok(entry)) = entries.next() {
        let (dir, is_half_deleted) = (entry.path(), discard::is_half_deleted(entry.path()));
        if is_half_deleted || is_git_folder(dir) {
            entries.skip_current_dir();
            let twin = kept.common_dir.join(dir.strip_prefix(&record)?);
            let is_used = staying.iter().any(|(_, git_dir)| git_dir.starts_with(dir));
            if is_half_deleted || !(is_used || GitFolder(dir).has_own_work(Some(&twin)).unwrap_or(true)) {
                unused.repositories.push(dir.to_owned());
            }
        } else {
            unused.folders.push(dir.to_owned());
        }
    }
    Ok(unused.delete())
}
