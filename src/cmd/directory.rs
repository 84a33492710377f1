//! Directories named on the command line.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::error::Code;
use crate::paths;
use crate::session::Store;

/// The shell has read `given` already, unless `~` was quoted.
pub(super) fn directory(store: &Store, given: &Path) -> Result<PathBuf> {
    let literal = paths::absolute(given, &store.launch_dir);
    let dir = if literal.is_dir() { literal } else { paths::absolute(paths::expand_home(given), &store.launch_dir) };
    if dir.is_relative() {
        bail!(Code::NotFound.because("the current directory no longer exists").hint("give an absolute path"));
    }
    Ok(dir)
}
