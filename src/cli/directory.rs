//! Directories named on the command line.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::session::Store;
use crate::system::error::Code;
use crate::system::paths;
use crate::system::text::show;

/// The absolute path of an argument. A `~` that was quoted, and so not expanded by the shell, is expanded here.
pub fn directory(store: &Store, given: &Path) -> Result<PathBuf> {
    let literal = paths::absolute(given, &store.launch_dir);
    let dir = if literal.is_dir() { literal } else { paths::absolute(paths::expand_home(given), &store.launch_dir) };
    if dir.is_relative() {
        bail!(Code::NotFound.because("the current directory no longer exists").hint("give an absolute path"));
    }
    Ok(dir)
}

/// [`directory`] for an argument whose default is the current directory.
pub fn directory_or_current(store: &Store, given: Option<&Path>) -> Result<PathBuf> {
    directory(store, given.unwrap_or(".".as_ref()))
}

/// [`directory`] for one that sessions are to move to. Here, `C:/Users` would become a folder named `C:`.
pub fn target_directory(store: &Store, given: &Path) -> Result<PathBuf> {
    let dir = directory(store, given)?;
    if !cfg!(windows) && paths::is_windows(&given.to_string_lossy()) && !dir.is_dir() {
        let cause = format!("{} is a Windows path, which this system does not have", show(given));
        bail!(Code::InvalidInput.because(cause).hint("give the directory as it is named on this machine"));
    }
    Ok(dir)
}
