//! Replacing and removing the installed helper while a pi may be running it.
//!
//! Windows refuses to replace or delete a running program, but lets it be renamed. So there it gets
//! another name in the same folder, and the next `install` or `uninstall` deletes it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::system::atomic;
use crate::system::paths::{self, folder_of};
use crate::transaction::erase;

const OLD_COPY_PREFIX: &str = "pi-cwd.old-";

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || atomic::write(path, bytes, 0o755);
    match replace() {
        Err(_) if may_be_running(path) => {
            let old_copy = rename_away(path)?;
            replace().inspect_err(|_| {
                // The old helper is better than none. The error to report is still the first one.
                let _ = fs_err::rename(&old_copy, path);
            })
        }
        result => result,
    }
}

pub fn remove(path: &Path) -> Result<()> {
    match erase::scratch(path) {
        Err(_) if may_be_running(path) => rename_away(path).map(drop),
        result => Ok(result?),
    }
}

/// Deletes the renamed copies beside `path` that no longer run. Returns whether it deleted any.
pub fn delete_old_copies(path: &Path) -> bool {
    let mut deleted_any = false;
    for entry in paths::entries(folder_of(path)) {
        if entry.file_name().to_string_lossy().starts_with(OLD_COPY_PREFIX) && entry.path().is_file() {
            deleted_any |= erase::scratch(&entry.path()).is_ok();
        }
    }
    deleted_any
}

fn may_be_running(path: &Path) -> bool {
    cfg!(windows) && path.is_file()
}

fn rename_away(path: &Path) -> Result<PathBuf> {
    let mut names = (1_u32..).map(|number| path.with_file_name(format!("{OLD_COPY_PREFIX}{number}")));
    let old_copy = names.find(|name| !paths::exists_no_follow(name)).expect("a folder cannot hold every number");
    fs_err::rename(path, &old_copy)?;
    Ok(old_copy)
}
