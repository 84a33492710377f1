//! Every deletion in a worktree, each beside the reason why nothing of the user's is lost.

use std::io;
use std::path::Path;

use crate::system::{busy, parallel};

/// A file that we have made ourselves: a mark, or a copy that could not be finished.
pub fn own_file(file: &Path) -> io::Result<()> {
    fs_err::remove_file(file)
}

/// A file that the user's changes replace or delete. The caller has seen that it is just what its commit has.
pub fn committed_file(file: &Path) -> io::Result<()> {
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

/// A worktree that the user has asked to end, or git's record of it. `done::check` has found no work in it, and
/// `done::removal` has since moved it to where nobody works.
pub fn ended_worktree(folder: &Path) -> io::Result<()> {
    /// With fewer folders than this, threads gain nothing.
    const MANY: usize = 64;
    let below = walkdir::WalkDir::new(folder).follow_root_links(false).min_depth(2).max_depth(2).into_iter().flatten();
    let parts: Vec<_> = below.filter(|entry| entry.file_type().is_dir()).collect();
    if parts.len() >= MANY {
        // What fails here is tried again below.
        parallel::map_slow(&parts, &|part| drop(std::fs::remove_dir_all(part.path())));
    }
    busy::retry(|| whole_folder(folder))
}

/// Follows no link. It is no failure if the folder is gone already.
fn whole_folder(folder: &Path) -> io::Result<()> {
    match fs_err::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        // Go, for one, makes the folders of its cache read-only.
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
