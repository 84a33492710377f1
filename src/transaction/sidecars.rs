//! The folders in which other extensions keep a session's data, beside its file.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::ProgressBar;

use super::{disk, erase};
use crate::product::session::nested::{self, ARTIFACTS};
use crate::product::system::paths::{self, folder_of};
use crate::product::system::{busy, durable, owner};

/// Moves `<file stem>/` and `artifacts/<id>/` from beside `from` to beside `to`, overwriting
/// nothing. Returns what stayed because its name was taken. Safe to interrupt and repeat.
pub fn merge(from: &Path, to: &Path, id: &str, temp: &Path) -> Result<Vec<PathBuf>> {
    let mut stayed = Vec::new();
    for sidecar in nested::sidecars(from, id) {
        let (old, new) = (folder_of(from).join(&sidecar), folder_of(to).join(&sidecar));
        if old.is_dir() && !paths::same_file(&old, &new) {
            disk::create_dirs(folder_of(&new))?;
            merge_entry(&old, &new, temp, &mut stayed)?;
            disk::sync_folder(folder_of(&new))?;
        }
        if sidecar.starts_with(ARTIFACTS) && new.is_dir() {
            erase::empty_dirs([folder_of(&old).to_owned()].iter())?;
        }
    }
    Ok(stayed)
}

fn merge_entry(old: &Path, new: &Path, temp: &Path, stayed: &mut Vec<PathBuf>) -> Result<()> {
    let metadata = fs_err::symlink_metadata(old)?;
    if !paths::is_taken(new) {
        match busy::retry(|| fs_err::rename(old, new)) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => copy_entry(old, new, &metadata, temp)?,
            renamed => return Ok(renamed?),
        }
    }
    if metadata.is_dir() && new.is_dir() {
        for entry in fs_err::read_dir(old)?.collect::<Result<Vec<_>, _>>()? {
            merge_entry(&entry.path(), &new.join(entry.file_name()), temp, stayed)?;
        }
        disk::sync_folder(new)?;
        erase::empty_dirs([old.to_owned()].iter())?;
    } else if !paths::is_taken(new) || !erase::identical(old, new)? {
        stayed.push(old.to_owned());
    }
    Ok(())
}

/// Makes `new` like `old` on another file system: a folder empty, and a socket or pipe not at all.
fn copy_entry(old: &Path, new: &Path, metadata: &std::fs::Metadata, temp: &Path) -> Result<()> {
    if metadata.is_dir() {
        fs_err::create_dir(temp)?;
        owner::give_to_store_owner(temp);
        fs_err::set_permissions(temp, metadata.permissions())?;
        fs_err::rename(temp, new)?;
    } else if metadata.is_symlink() {
        disk::symlink(&fs_err::read_link(old)?, new)?;
    } else if metadata.is_file() {
        let copy = disk::create_private(temp)?;
        disk::copy(&fs_err::File::open(old)?, 0..metadata.len(), &copy, &ProgressBar::hidden())?;
        disk::imitate(&copy, metadata)?;
        durable::sync(&copy)?;
        disk::publish(temp, new)?;
    }
    Ok(disk::sync_folder(folder_of(new))?)
}
