//! Every deletion in a worktree, each beside the reason why nothing of the user's is lost.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use crate::system::busy;

/// Ends the name of a git folder that is being deleted.
const HALF_DELETED: &str = ".pi-cwd-deleting";

/// A file that we have made ourselves: a mark, or a copy that could not be finished.
pub fn own_file(file: &Path) -> io::Result<()> {
    fs_err::remove_file(file)
}

/// The system refuses a folder that is not empty.
pub fn empty_folder(folder: &Path) -> io::Result<()> {
    fs_err::remove_dir(folder)
}

/// A draft or a record that we have made ourselves, and that never held anything of the user's.
pub fn own_folder(folder: &Path) -> io::Result<()> {
    whole_folder(folder)
}

/// A file that `kept::rules` has found elsewhere, or to be a cache. It stays if it has changed since it was `seen`.
pub fn sorted_file(file: &Path, seen: &Metadata) -> io::Result<()> {
    let stamp = |own: &Metadata| (own.len(), own.modified().ok(), own.permissions());
    if file.symlink_metadata().is_ok_and(|now| stamp(&now) == stamp(seen)) {
        // On Windows, a link to a folder is deleted as a folder.
        let is_folder_link = cfg!(windows) && seen.is_symlink() && file.is_dir();
        let remove = if is_folder_link { std::fs::remove_dir } else { std::fs::remove_file };
        in_writable_folder(file, remove)?;
    }
    Ok(())
}

/// A folder that was set aside. The system refuses one that is not empty.
pub fn sorted_folder(folder: &Path) -> io::Result<()> {
    in_writable_folder(folder, std::fs::remove_dir)
}

/// A git folder in which `kept::own_work` has found no work of its own. It is renamed first, so that half of it is
/// never taken for a damaged repository. The error is the place of what is left.
pub fn sorted_repository(git_dir: &Path) -> Result<(), PathBuf> {
    let mut renamed = git_dir.as_os_str().to_owned();
    if !is_half_deleted(git_dir) {
        renamed.push(HALF_DELETED);
        busy::retry(|| std::fs::rename(git_dir, &renamed)).map_err(|_| git_dir)?;
    }
    whole_folder(renamed.as_ref()).map_err(|_| renamed.into())
}

pub fn is_half_deleted(folder: &Path) -> bool {
    folder.as_os_str().as_encoded_bytes().ends_with(HALF_DELETED.as_bytes())
}

/// A part of git's record of a worktree that is gone. `kept::commits` has given refs to what only the record held.
pub fn part_of_record(path: &Path) -> io::Result<()> {
    if path.is_dir() { whole_folder(path) } else { fs_err::remove_file(path) }
}

/// What was kept, once the user has seen its size and agreed.
pub fn kept_folder(folder: &Path) -> io::Result<()> {
    busy::retry(|| whole_folder(folder))
}

/// Go, for one, makes the folders of its cache read-only. They are so again afterwards.
fn in_writable_folder<'a>(path: &'a Path, remove: fn(&'a Path) -> io::Result<()>) -> io::Result<()> {
    let Err(error) = busy::retry(|| remove(path)) else { return Ok(()) };
    #[cfg(unix)]
    if error.kind() == io::ErrorKind::PermissionDenied {
        static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let (_turn, folder) = (ONE_AT_A_TIME.lock(), crate::system::paths::folder_of(path));
        let before = folder.metadata()?.permissions();
        std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        let removed = remove(path);
        return std::fs::set_permissions(folder, before).and(removed);
    }
    Err(error)
}

/// Follows no link. It is no failure if the folder is gone already.
fn whole_folder(folder: &Path) -> io::Result<()> {
    match fs_err::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        #[cfg(unix)]
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            let entries = walkdir::WalkDir::new(folder).follow_root_links(false).into_iter().flatten();
            for entry in entries.filter(|entry| entry.file_type().is_dir()) {
                let _ = std::fs::set_permissions(entry.path(), std::os::unix::fs::PermissionsExt::from_mode(0o700));
            }
            fs_err::remove_dir_all(folder)
        }
        removed => removed,
    }
}
