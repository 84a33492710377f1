//! Temporary folders and indexes, with which git can work without changing a checkout. Each goes when it is dropped.

use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::command::GitCommand;
use crate::system::paths;

/// Only its owner can look into it.
pub fn folder() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("pi-cwd-").tempdir().context("cannot make a temporary folder")
}

/// Makes an empty file at `path` in `folder`, and the folders above it.
pub fn create_file(folder: &TempDir, path: &Path) -> Result<fs_err::File> {
    let file = folder.path().join(path);
    fs_err::create_dir_all(paths::folder_of(&file))?;
    Ok(fs_err::File::create(file)?)
}

/// An index that starts empty. It is one file, and knows nothing of a sparse checkout.
pub struct ScratchIndex(TempDir);

impl ScratchIndex {
    pub fn new() -> Result<Self> {
        folder().map(Self)
    }

    pub fn use_for(&self, git: GitCommand) -> GitCommand {
        let git = git.setting("core.splitIndex=false").setting("core.sparseCheckout=false");
        git.env("GIT_INDEX_FILE", self.0.path().join("index"))
    }
}
