//! Questions about commits.

use std::path::Path;

use anyhow::{Context, Result};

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

/// How many commits `one` has that `other` lacks, and the reverse.
pub fn count_apart(dir: &Path, one: &str, other: &str) -> Result<(usize, usize)> {
    let counts = git(dir, &["rev-list", "--left-right", "--count", &format!("{one}...{other}"), "--"]).text()?;
    let (ahead, behind) = counts.trim().split_once('\t').context("git did not count the commits")?;
    Ok((ahead.parse()?, behind.parse()?))
}

/// The commit that a revision means as the user typed it. `None` if it names no commit.
pub fn named(dir: &Path, revision: &str) -> Result<Option<String>> {
    // In two steps, because `:/text` would take the suffix for a part of its text. `^main` is an id with a caret.
    let object = git(dir, &["rev-parse", "--verify", "--quiet", "--end-of-options", revision]).line()?;
    object.filter(|id| !id.starts_with('^')).map_or(Ok(None), |id| of_ref(dir, &id))
}

/// The full name of the ref that a revision names, such as `refs/remotes/origin/main` for `origin/HEAD`.
pub fn full_name(dir: &Path, revision: &str) -> Result<Option<String>> {
    let name = git(dir, &["rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision]);
    Ok(name.line()?.filter(|name| name.starts_with("refs/")))
}

/// The start of a commit's id, for a message.
pub fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}
