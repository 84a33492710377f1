//! Questions about commits.

use std::path::Path;

use anyhow::Result;

use super::command::git;

/// The commit that is checked out. A new repository has none.
pub fn head(root: &Path) -> Result<Option<String>> {
    of_ref(root, "HEAD")
}

/// The commit that the ref with this full name leads to.
pub fn of_ref(dir: &Path, name: &str) -> Result<Option<String>> {
    git(dir, &["rev-parse", "--quiet", "--verify", &format!("{name}^{{commit}}")]).line()
}

pub fn exists(dir: &Path, commit: &str) -> Result<bool> {
    git(dir, &["cat-file", "-e", &format!("{commit}^{{commit}}")]).succeeds()
}

/// Whether the history of `later` includes `earlier`.
pub fn includes(dir: &Path, later: &str, earlier: &str) -> Result<bool> {
    git(dir, &["merge-base", "--is-ancestor", earlier, later]).succeeds()
}
