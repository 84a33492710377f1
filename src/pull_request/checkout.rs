//! Which checkouts hold pull requests. Two marks in a worktree's record help, since the code stays when `HEAD` leaves
//! the branch. The extension looks for them too, when the helper gives no answer.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::commit;
use super::refs::PullRequestRefs;
use crate::git::checkout::{self, Checkout, text_of};
use crate::git::command::{QUERY, RunsGit};
use crate::git::folder::GitFolder;
use crate::git::worktrees::ListedWorktree;
use crate::git::{answers, commits, default_branch, head};

/// We made this worktree for the pull request whose number the file holds, and it stays that one's.
pub const MADE_MARK: &str = "pi-cwd-pull-request";
/// We found a pull request in this worktree, and saved a refusal. The file holds the number and the commit.
pub const FOUND_MARK: &str = "pi-cwd-refused";

pub struct PullRequestCheckout {
    pub checkout: Checkout,
    pub number: u64,
}

/// The checkout that the real path `dir` lies in, and those that it may be a submodule of, the innermost first.
pub fn enclosing(dir: &Path) -> Vec<Checkout> {
    let mut all = Vec::new();
    // A branch can hold what looks like a bare repository, but nothing that is called `.git`.
    for root in dir.ancestors().filter(|dir| dir.join(".git").exists()) {
        if checkout::git_dir_of(root).is_some_and(|git_dir| git_dir.join("HEAD").exists()) {
            all.extend(Checkout::around(root));
        }
        if all.last().is_some_and(|checkout| checkout.is_linked) {
            break;
        }
    }
    all
}

/// The pull request's checkout that the real path `dir` lies in, if only by way of a submodule.
pub fn around(dir: &Path) -> Result<Option<PullRequestCheckout>> {
    for checkout in enclosing(dir) {
        if let Some(number) = of_record(&checkout.git_dir(), &checkout.common_dir)? {
            return Ok(Some(PullRequestCheckout { checkout, number }));
        }
    }
    Ok(None)
}

/// The pull request that a worktree holds. It need not be there.
pub fn of(tree: &ListedWorktree) -> Result<Option<u64>> {
    of_record(&tree.record, &tree.common_dir)
}

/// A directory to run git in for the repository as a whole. A program that the settings name by a relative path, such as one
/// for ssh, is found from there, so a pull request's worktree is no place for it.
pub fn safe_git_cwd(checkout: &Checkout) -> PathBuf {
    let is_own = |root: &PathBuf| matches!(around(root), Ok(None));
    if is_own(&checkout.root) {
        return checkout.git_cwd().to_owned();
    }
    checkout.main_root().filter(is_own).unwrap_or(checkout.common_dir.clone())
}

/// The number in one of the two marks, and the rest of it.
pub fn read_mark(record: &Path, mark: &str) -> Option<(u64, String)> {
    let text = text_of(&record.join(mark))?;
    let (number, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    Some((number.parse().unwrap_or_default(), rest.to_owned()))
}

/// Whether `HEAD` contains `commit` of a pull request, and the default branch has not taken it in.
pub fn has_unmerged(git_dir: &Path, common_dir: &Path, commit: &str) -> Result<bool> {
    let list = |more: &[&str]| {
        let args = [&["rev-list", "--ignore-missing", "--max-count=1", "--end-of-options", commit], more, &["--"]];
        GitFolder(git_dir).git(&args.concat()).timeout(QUERY).text()
    };
    Ok(!list(&[])?.is_empty() && list(&["^HEAD"])?.is_empty() && !default_branch::contains(common_dir, commit)?)
}

fn of_record(record: &Path, common_dir: &Path) -> Result<Option<u64>> {
    if let Some((number, _)) = read_mark(record, MADE_MARK) {
        return Ok(Some(number));
    }
    let files = [&head::files(record)[..], &[common_dir.join("config"), record.join(FOUND_MARK)]].concat();
    let ask = || Ok(ask_git(record, common_dir)?.map(|number| number.to_string()).unwrap_or_default());
    Ok(answers::once(("pull request", record), &files, ask)?.parse().ok())
}

fn ask_git(record: &Path, common_dir: &Path) -> Result<Option<u64>> {
    let shown = match head::try_branch(record)? {
        Some(branch) => PullRequestRefs::read(common_dir)?.of_branch(&branch)?,
        None => commits::head(GitFolder(record))?.map_or(Ok(None), |head| commit::of(common_dir, &head, None))?,
    };
    match read_mark(record, FOUND_MARK) {
        Some((number, commit)) if shown.is_none() => Ok(has_unmerged(record, common_dir, &commit)?.then_some(number)),
        _ => Ok(shown),
    }
}
