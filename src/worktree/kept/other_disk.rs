//! Moving what is kept from a worktree's disk to the repository's.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::disposable::Disposable;
use crate::system::paths;
use crate::system::text::show;
use crate::transaction::disk;
use crate::worktree::copy::{self, Copier, Links};

/// An original goes only once its copy is on the disk. One that cannot be read stays where it is.
pub fn move_files(from: &Path, to: &Path, undeletable: &[PathBuf]) -> Result<()> {
    let (from, undeletable) = (paths::real(from)?, HashSet::<_>::from_iter(undeletable));
    fs_err::create_dir_all(to)?;
    let mut copier = Copier::new(&from, to, Links::AsWritten)?;
    let (mut moved, mut files) = (Disposable::default(), Vec::new());
    let entries = WalkDir::new(&from).same_file_system(true).into_iter();
    for entry in entries.filter_entry(|entry| !undeletable.contains(&entry.path().to_owned())).flatten() {
        let path = entry.path().strip_prefix(&from)?;
        if entry.file_type().is_dir() {
            copier.make_folder(path)?;
            moved.folders.push(entry.into_path());
        } else {
            files.push(path.to_owned());
            moved.files.push((entry.path().to_owned(), entry.path().symlink_metadata()?));
        }
    }
    for (file, outcome) in files.iter().zip(copier.copy(&files)?) {
        if outcome.as_ref().is_err_and(|error| error.kind() != ErrorKind::PermissionDenied) && from.join(file).is_file()
        {
            outcome.with_context(|| format!("cannot copy {}", show(from.join(file))))?;
        }
    }
    copier.put_in_place()?;
    let copy_of = |file: &Path| to.join(file.strip_prefix(&from).unwrap_or(file));
    moved.files.retain(|(file, _)| copy::is_identical(file, &copy_of(file)));
    disk::sync_copies(&Vec::from_iter(moved.files.iter().map(|(file, _)| copy_of(file))))?;
    moved.delete();
    Ok(())
}
