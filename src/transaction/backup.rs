//! Backups of files that a longer copy replaces, so that `undo` can restore them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err::File;
use indicatif::ProgressBar;

use super::{disk, erase, sidecars};
use crate::system::paths::{self, folder_of};
use crate::system::{durable, readers};

/// Gives the content of `file` the further name `backup`. Where a hard link can be made, that takes no space.
pub fn keep(file: &Path, backup: &Path) -> Result<()> {
    if std::fs::hard_link(file, backup).is_ok() { Ok(()) } else { copy(file, backup) }
}

/// Makes `file` again from `backup`, unless its name is taken. Safe to interrupt and repeat.
pub fn restore(backup: &Path, file: &Path) -> Result<()> {
    let temp = temp_for(backup, file);
    erase::scratch(&temp)?;
    if paths::exists_no_follow(file) {
        return Ok(());
    }
    recreate_private_folder(folder_of(file))?;
    // A link would tie the file to one that has moved elsewhere, and both would grow.
    let result = copy(backup, &temp).and_then(|()| Ok(disk::publish(&temp, file)?));
    if result.is_err() {
        erase::scratch(&temp)?;
    }
    result?;
    Ok(disk::sync_folder(folder_of(file))?)
}

/// Makes `file` again from `moved`, which it has become, instead of from its `backup`. Safe to interrupt and repeat.
pub fn take_back(moved: &Path, file: &Path, backup: &Path) -> Result<()> {
    let temp = temp_for(backup, file);
    erase::scratch(&temp)?;
    recreate_private_folder(folder_of(file))?;
    let result = sidecars::merge_entry(moved, file, &temp, &mut Vec::new());
    erase::scratch(&temp)?;
    result?;
    Ok(disk::sync_folder(folder_of(file))?)
}

/// Creates `folder` for its owner only, since the permissions of the one that was there are unknown.
fn recreate_private_folder(folder: &Path) -> Result<()> {
    let outermost = paths::missing_ancestors(folder).into_iter().next();
    disk::create_dirs(folder)?;
    if let Some(made) = outermost {
        fs_err::set_permissions(&made, readers::for_owner_only(made.metadata()?.permissions()))?;
    }
    Ok(())
}

fn temp_for(backup: &Path, file: &Path) -> PathBuf {
    file.with_file_name(format!(".pi-cwd-{}.tmp", backup.file_name().unwrap_or_default().to_string_lossy()))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let original = File::open(from)?;
    let (metadata, copy) = (original.metadata()?, disk::create_private(to)?);
    disk::copy(&original, 0..metadata.len(), &copy, &ProgressBar::hidden())?;
    disk::copy_metadata(&copy, &metadata, metadata.permissions())?;
    Ok(durable::sync(&copy)?)
}
