//! The earlier names of what is now in `command` and `commits`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::checkout::Checkout;
pub use super::command::{GitCommand as Plumbing, fields, git, path_of, scratch};
pub use super::commits::{exists as has_commit, head};

pub fn git_dir(checkout: &Checkout) -> PathBuf {
    checkout.git_dir()
}

pub fn descends_from(root: &Path, commit: &str) -> Result<bool> {
    super::commits::includes(root, "HEAD", commit)
}
