//! Which code is a stranger's. A pull request's branch is marked in git's settings, so that the mark follows a rename
//! and goes when the branch does. Its worktree is marked too, since the code stays when `HEAD` leaves the branch.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::checkout::{self, Checkout};
use super::worktrees::ListedWorktree;
use super::{config, head};

/// In a branch's section. Its value is the pull request's number.
pub const BRANCH_MARK: &str = "piCwdPullRequest";
/// A file in a worktree's record. The extension looks for it too, when the helper gives no answer.
const RECORD_MARK: &str = "pi-cwd-pull-request";

pub struct PullRequestCheckout {
    pub root: PathBuf,
    pub pull_request: u64,
}

/// The pull request's checkout that the real path `dir` lies in, if only by way of a submodule.
pub fn around(dir: &Path) -> Option<PullRequestCheckout> {
    // A branch can hold what looks like a bare repository, but nothing that is called `.git`.
    for root in dir.ancestors().filter(|dir| dir.join(".git").exists()) {
        let Some((git_dir, checkout)) = checkout::git_dir_of(root).zip(Checkout::around(root)) else { continue };
        match of_record(&git_dir, &checkout.common_dir) {
            Some(pull_request) => return Some(PullRequestCheckout { root: root.to_owned(), pull_request }),
            None if checkout.is_linked => break,
            None => {}
        }
    }
    None
}

/// The pull request that a worktree holds. It need not be there.
pub fn of(tree: &ListedWorktree) -> Option<u64> {
    of_record(&tree.record, &tree.common_dir)
}

fn of_record(record: &Path, common_dir: &Path) -> Option<u64> {
    if let Ok(mark) = std::fs::read_to_string(record.join(RECORD_MARK)) {
        return Some(mark.trim().parse().unwrap_or_default());
    }
    let marked = Some(marked_branches(common_dir)).filter(|marked| !marked.is_empty())?;
    marked.get(&head::branch(record)?).copied()
}

pub fn marked_branches(common_dir: &Path) -> HashMap<String, u64> {
    let settings = config::read(&common_dir.join("config")).into_iter();
    let marks = settings.filter(|setting| setting.section == "branch" && setting.key.eq_ignore_ascii_case(BRANCH_MARK));
    marks.map(|mark| (mark.subsection, mark.value.parse().unwrap_or_default())).collect()
}

pub fn mark_record(record: &Path, pull_request: u64) -> Result<()> {
    Ok(fs_err::write(record.join(RECORD_MARK), format!("{pull_request}\n"))?)
}

/// A hook of the user's may run the branch's scripts, and with a relative path it is one of them. So is a file monitor.
#[allow(dead_code)]
pub fn without_hooks(git: &mut Command) -> &mut Command {
    git.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor="])
}
