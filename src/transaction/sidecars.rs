//! Moving sidecars: the folders beside a session's file in which other extensions keep its data.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::ProgressBar;

use super::{disk, erase};
use crate::session::Store;
use crate::session::nested::{self, ARTIFACTS, Nested};
use crate::session::open::OpenSessions;
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::paths::{self, folder_of};
use crate::system::text::show;
use crate::system::{busy, durable, owner, readers};

/// What did not follow a session.
pub enum Stayed {
    NameTaken(PathBuf),
    /// A whole sidecar. A session in it is `obstacle`.
    InUse {
        sidecar: PathBuf,
        obstacle: String,
    },
}

impl Stayed {
    pub fn warning(&self) -> Notice {
        match self {
            Self::NameTaken(path) => {
                Notice::warning(format!("{} stays: its name is taken at the new place", show(path)))
            }
            Self::InUse { sidecar, obstacle } => {
                Notice::warning(format!("{} stays: a session in it is {obstacle}", show(sidecar)))
                    .hint(format!("once that pi has quit, `{PI_CWD} doctor --fix` brings the folder along"))
            }
        }
    }
}

/// The sidecars that the session in `file` has.
pub fn beside(file: &Path, id: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let folder = folder_of(file).to_owned();
    nested::sidecars(file, id).map(move |sidecar| folder.join(sidecar)).filter(|sidecar| sidecar.is_dir())
}

/// Why `sidecar`, of the session in `owner`, cannot be moved, in words that follow "a session in it is".
pub fn obstacle(open: &OpenSessions, sidecar: &Path, owner: &Path, id: &str) -> Option<String> {
    // A session in which nothing was said yet has a lease, but no file.
    let by_path = open.iter().find(|held| held.session.file.as_ref().is_some_and(|file| holds(sidecar, file)));
    by_path.map(|held| held.describe()).or_else(|| {
        let mut inside = Nested::of(owner, id).into_iter().filter(|nested| nested.session.path.starts_with(sidecar));
        inside.find_map(|nested| open.obstacle(&nested.session.path, &nested.session.header.id, None))
    })
}

/// Whether the name `file` lies in `sidecar`, however the two are reached.
pub fn holds(sidecar: &Path, file: &Path) -> bool {
    let real = paths::real(sidecar).ok().zip(paths::real(folder_of(file)).ok());
    file.starts_with(sidecar) || real.is_some_and(|(sidecar, folder)| folder.starts_with(sidecar))
}

/// Moves `<file stem>/` and `artifacts/<id>/` from beside `from` to beside `to`. It overwrites nothing, and
/// takes nothing from under a pi. Safe to interrupt and repeat.
pub fn merge(store: &Store, from: &Path, to: &Path, id: &str, temp: &Path) -> Result<Vec<Stayed>> {
    let mut stayed = Vec::new();
    for sidecar in nested::sidecars(from, id) {
        let (old, new) = (folder_of(from).join(&sidecar), folder_of(to).join(&sidecar));
        if old.is_dir() && !paths::same_file(&old, &new) {
            if let Some(obstacle) = obstacle(&OpenSessions::read(store)?, &old, from, id) {
                stayed.push(Stayed::InUse { sidecar: old, obstacle });
                continue;
            }
            disk::create_dirs(folder_of(&new))?;
            merge_entry(&old, &new, temp, &mut stayed)?;
            disk::send_folder_to_drive(folder_of(&new))?;
        }
        if sidecar.starts_with(ARTIFACTS) && new.is_dir() {
            erase::empty_dir(folder_of(&old))?;
        }
    }
    Ok(stayed)
}

pub fn merge_entry(old: &Path, new: &Path, temp: &Path, stayed: &mut Vec<Stayed>) -> Result<()> {
    let metadata = fs_err::symlink_metadata(old)?;
    if !paths::exists_no_follow(new) {
        if !metadata.is_symlink() && readers::is_more_private(folder_of(old), folder_of(new)) {
            fs_err::set_permissions(old, readers::for_owner_only(metadata.permissions()))?;
        }
        match busy::retry(|| fs_err::rename(old, new)) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => copy_entry(old, new, temp)?,
            renamed => return Ok(renamed?),
        }
    }
    if metadata.is_dir() && new.is_dir() {
        for entry in fs_err::read_dir(old)?.collect::<Result<Vec<_>, _>>()? {
            merge_entry(&entry.path(), &new.join(entry.file_name()), temp, stayed)?;
        }
        disk::sync_folder(new)?;
        erase::empty_dir(old)?;
    } else if !paths::exists_no_follow(new) || !erase::identical(old, new)? {
        stayed.push(Stayed::NameTaken(old.to_owned()));
    }
    Ok(())
}

/// Makes `new` like `old` on another file system: a folder empty, and a socket or pipe not at all.
fn copy_entry(old: &Path, new: &Path, temp: &Path) -> Result<()> {
    let metadata = &fs_err::symlink_metadata(old)?;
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
        disk::copy_metadata(&copy, metadata, metadata.permissions())?;
        durable::sync(&copy)?;
        disk::publish(temp, new)?;
    }
    Ok(disk::sync_folder(folder_of(new))?)
}
