//! Finding, comparing and making commits.

use std::path::Path;

use anyhow::{Context, Result};

use super::command::{GitCommand, QUERY, RunsGit, git};

/// The commit that is checked out. A new repository has none.
pub fn head(place: impl RunsGit) -> Result<Option<String>> {
    of_ref(place, "HEAD")
}

pub fn of_branch(dir: &Path, branch: &str) -> Result<Option<String>> {
    of_ref(dir, &format!("refs/heads/{branch}"))
}

/// The commit that a ref's full name, or an id, leads to. Unlike `rev-parse`, this tells one that is missing from a
/// git that fails.
pub fn of_ref(place: impl RunsGit, name: &str) -> Result<Option<String>> {
    let list = place.git(&["rev-list", "--ignore-missing", "--no-walk", "--end-of-options", name, "--"]);
    Ok(list.timeout(QUERY).text()?.lines().next().map(str::to_owned))
}

pub fn exists(place: impl RunsGit, commit: &str) -> Result<bool> {
    Ok(of_ref(place, commit)?.is_some())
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
    // `rev-list` alone would take a range too. For `^main`, git prints an id with a caret.
    let object = git(dir, &["rev-parse", "--verify", "--quiet", "--end-of-options", revision]).line()?;
    object.filter(|id| !id.starts_with('^')).map_or(Ok(None), |id| of_ref(dir, &id))
}

/// The full name of the ref that a revision names, such as `refs/remotes/origin/main` for `origin/HEAD`.
pub fn full_name(dir: &Path, revision: &str) -> Result<Option<String>> {
    let name = git(dir, &["rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision]);
    Ok(name.line()?.filter(|name| name.starts_with("refs/")))
}

/// Commits the tree that `write_tree` prints, and returns the id. No ref moves.
pub fn create(place: impl RunsGit, write_tree: GitCommand, parents: &[&str], message: &str) -> Result<String> {
    let commit = place.git(&["commit-tree", "--no-gpg-sign", "-m", message, write_tree.text()?.trim_end()]);
    Ok(as_pi_cwd(commit).args(parents.iter().flat_map(|parent| ["-p", parent])).text()?.trim_end().to_owned())
}

/// The user may not have told git their name.
pub fn as_pi_cwd(git: GitCommand) -> GitCommand {
    let variables = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
    variables.iter().fold(git, |git, variable| git.env(variable, "pi-cwd"))
}

/// The start of a commit's id, for a message.
pub fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}
