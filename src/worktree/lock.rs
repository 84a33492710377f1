//! One pi at a time makes, finishes or removes a worktree, and one at a time replaces files in a checkout.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err::{File, OpenOptions};
use same_file::Handle;

use super::discard;
use crate::system::busy;
use crate::system::text::{digest, show};
use crate::system::waiting::Wait;
use crate::transaction::lock::try_lock;

/// A file in the repository's git folder, which is there only while it is held, or after a crash.
pub struct WorktreeLock {
    /// `None` in a repository that cannot be written. Nothing can be made there, but a worktree can still be entered.
    file: Option<File>,
    /// Another pi had it, so what was found out before may no longer be true.
    pub was_waited_for: bool,
}

impl WorktreeLock {
    /// For the short time in which a worktree gets its branch and git's record of it.
    pub fn for_repository(common_dir: &Path) -> Result<Self> {
        Self::take(common_dir, common_dir)
    }

    /// Waits for as long as another pi has the lock for the real path `dir`, or until the user interrupts.
    pub fn take(common_dir: &Path, dir: &Path) -> Result<Self> {
        Self::take_file(own_file_for(common_dir, dir, "lock"), dir)
    }

    /// For replacing files in the checkout at `dir`. It may be taken while the worktree's own lock is held.
    pub fn for_files(common_dir: &Path, dir: &Path) -> Result<Self> {
        Self::take_file(own_file_for(common_dir, dir, "files-lock"), dir)
    }

    fn take_file(path: PathBuf, dir: &Path) -> Result<Self> {
        let (mut wait, mut was_waited_for) = (Wait::start(), false);
        loop {
            let file = match busy::retry(|| OpenOptions::new().write(true).create(true).truncate(false).open(&path)) {
                Err(error) if is_read_only(&error) && !path.exists() => return Ok(Self { file: None, was_waited_for }),
                opened => opened?,
            };
            // The last holder may have deleted the file since we opened it.
            if try_lock(&file)? && Handle::from_path(&path).ok() == Some(Handle::from_file(file.file().try_clone()?)?) {
                return Ok(Self { file: Some(file), was_waited_for });
            }
            was_waited_for = true;
            wait.pause(|| format!("another pi, which is working on {}", show(dir)))?;
        }
    }
}

impl Drop for WorktreeLock {
    fn drop(&mut self) {
        let _ = self.file.as_ref().map(|file| discard::own_file(file.path()));
    }
}

fn is_read_only(error: &io::Error) -> bool {
    cfg!(unix) && matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
}

/// A file of ours in `folder` that is about `dir`.
pub fn own_file_for(folder: &Path, dir: &Path, kind: &str) -> PathBuf {
    folder.join(format!(".pi-cwd-{}-{kind}", digest(dir)))
}
