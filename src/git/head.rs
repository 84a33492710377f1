//! The branch that a checkout holds, and what git is in the middle of there.

use std::path::Path;
use std::time::Duration;

use super::config;
use crate::system::program;

/// What `HEAD` names in a repository that keeps its refs in tables, which only git can read.
const IN_A_TABLE: &str = ".invalid";

/// What git keeps while it is in the middle of something, and the command that began it.
const UNFINISHED: [(&str, &str); 8] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("REVERT_HEAD", "revert"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("sequencer", "cherry-pick"),
    ("BISECT_START", "bisect"),
];

/// The git command, such as `rebase`, that is unfinished in the checkout of `git_dir`.
pub fn unfinished_command(git_dir: &Path) -> Option<&'static str> {
    UNFINISHED.iter().find(|(name, _)| git_dir.join(name).exists()).map(|(_, command)| *command)
}

/// `git_dir` is the checkout's own git folder. While git has detached `HEAD` to work on a branch, it is that branch.
pub fn branch(git_dir: &Path) -> Option<String> {
    let read = |name: &str| Some(config::text_of(&git_dir.join(name))?.trim_end().to_owned());
    let after = |name: &str, label: &str| Some(read(name)?.strip_prefix(label)?.to_owned());
    let is_commit = |text: &str| text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    after("HEAD", "ref: refs/heads/")
        .and_then(|name| if name == IN_A_TABLE { ask_git(git_dir) } else { Some(name) })
        .or_else(|| after("rebase-merge/head-name", "refs/heads/"))
        .or_else(|| after("rebase-apply/head-name", "refs/heads/"))
        .or_else(|| read("BISECT_START").filter(|start| !is_commit(start)))
}

/// This cannot go through `command`, which needs the answer to know whether a checkout is a pull request's.
fn ask_git(git_dir: &Path) -> Option<String> {
    let mut git = program::command("git");
    git.current_dir(git_dir).env_remove("GIT_COMMON_DIR").args(["--git-dir=.", "symbolic-ref", "HEAD"]);
    let answer = program::run(&mut git, Duration::from_secs(2)).ok()?;
    Some(answer.stdout.trim_end().strip_prefix("refs/heads/")?.to_owned())
}
