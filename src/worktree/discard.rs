//! Every deletion in a worktree, each beside the reason why nothing of the user's is lost.

use std::io;
use std::path::Path;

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
