//! The branch that a checkout holds, and what git is in the middle of there.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::checkout::text_of;
use super::command::{QUERY, RunsGit};
use super::commits;
use super::folder::GitFolder;

/// What `HEAD` names in a repository that keeps its refs in tables, which only git can read.
const IN_A_TABLE: &str = ".invalid";

/// The files that git keeps in every layout while it is in the middle of something, and the command that began it.
const UNFINISHED_FILES: [(&str, &str); 5] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("BISECT_START", "bisect"),
];

/// The git command, such as `rebase`, that is unfinished in the checkout of `git_dir`.
pub fn unfinished_command(git_dir: &Path) -> Result<Option<&'static str>> {
    if let Some((_, command)) = UNFINISHED_FILES.iter().find(|(name, _)| git_dir.join(name).exists()) {
        return Ok(Some(command));
    }
    // These two are refs, and so need not be files.
    let either = ["rev-list", "--ignore-missing", "--no-walk", "REVERT_HEAD", "CHERRY_PICK_HEAD", "--"];
    if !GitFolder(git_dir).git(&either).timeout(QUERY).text()?.is_empty() {
        return Ok(Some(if commits::exists(GitFolder(git_dir), "REVERT_HEAD")? { "revert" } else { "cherry-pick" }));
    }
    Ok(git_dir.join("sequencer").exists().then_some("cherry-pick"))
}

/// `git_dir` is the checkout's own git folder. While git has detached `HEAD` to work on a branch, it is that branch.
pub fn branch(git_dir: &Path) -> Option<String> {
    try_branch(git_dir).ok()?
}

/// [`branch`] for a caller that must tell a detached `HEAD` from a git that fails.
pub fn try_branch(git_dir: &Path) -> Result<Option<String>> {
    let read = |name: &str| Some(text_of(&git_dir.join(name))?.trim_end().to_owned());
    let after = |name: &str, label: &str| Some(read(name)?.strip_prefix(label)?.to_owned());
    let is_commit = |text: &str| text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut current = after("HEAD", "ref: refs/heads/");
    if current.as_deref() == Some(IN_A_TABLE) {
        let name = GitFolder(git_dir).git(&["branch", "--show-current"]).timeout(QUERY).cached(&files(git_dir))?;
        current = name.lines().next().map(str::to_owned);
    }
    Ok(current
        .or_else(|| after("rebase-merge/head-name", "refs/heads/"))
        .or_else(|| after("rebase-apply/head-name", "refs/heads/"))
        .or_else(|| read("BISECT_START").filter(|start| !is_commit(start))))
}

/// The files of which one changes when `HEAD` is switched.
pub fn files(git_dir: &Path) -> [PathBuf; 2] {
    [git_dir.join("HEAD"), git_dir.join("reftable/tables.list")]
}
