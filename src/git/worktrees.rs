//! The worktrees and branches of a git repository.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::checkout::Checkout;
use super::run;
use crate::product::system::error::{Code, Failure};
use crate::product::system::paths;
use crate::product::system::text::{quote, show};

/// A worktree as git lists it. Its directory may have been deleted.
#[derive(Clone, Debug)]
pub(crate) struct ListedWorktree {
    pub(crate) dir: PathBuf,
    pub(crate) branch: Option<String>,
    pub(crate) commit: String,
    pub(crate) common_dir: PathBuf,
}

/// The worktrees that exist. Empty outside a repository, and where git is not installed.
pub(crate) fn existing(cwd: &Path) -> Vec<ListedWorktree> {
    let mut listed = Checkout::around(cwd).and_then(|checkout| listed(&checkout, run::QUICK).ok()).unwrap_or_default();
    listed.retain(|tree| tree.dir.is_dir());
    listed
}

pub(crate) fn listed(checkout: &Checkout, deadline: Duration) -> Result<Vec<ListedWorktree>> {
    let common_dir = &checkout.common_dir;
    let list = |options: &[&str]| {
        run::run_within(checkout.place_for_git(), &[&["worktree", "list", "--porcelain"], options].concat(), deadline)
    };
    let listing = match list(&["-z"]) {
        // git has -z from version 2.36.
        Err(error) if Failure::of(&error).code == Code::Refused => list(&[])?.replace('\n', "\0"),
        listing => listing?,
    };
    let parse = |record: &str| {
        let field = |name: &str| record.split('\0').find_map(|line| line.strip_prefix(name));
        let mut dir = paths::real(Path::new(field("worktree ").filter(|_| field("bare").is_none())?)).ok()?;
        // For a submodule, git names its git folder in place of its working tree.
        if dir == *common_dir {
            dir = checkout.main_root()?;
        }
        let (branch, commit) = (field("branch refs/heads/").map(str::to_owned), field("HEAD ")?.to_owned());
        Some(ListedWorktree { dir, branch, commit, common_dir: common_dir.clone() })
    };
    Ok(listing.split("\0\0").filter_map(parse).collect())
}

/// The deleted worktree that the real path `dir` is or lies in: one of `checkout`'s repository, or of the one around `dir`.
pub(crate) fn deleted_at(dir: &Path, checkout: Option<&Checkout>) -> Option<ListedWorktree> {
    if dir.exists() {
        return None;
    }
    let around = Checkout::around(dir);
    let mut suspects = checkout.into_iter().chain(&around).filter(|checkout| checkout.has_deleted_worktree_at(dir));
    suspects.find_map(|checkout| {
        listed(checkout, run::SLOW).ok()?.into_iter().find(|tree| dir.starts_with(&tree.dir) && !tree.dir.exists())
    })
}

/// [`deleted_at`] for the repositories around any of `places`.
pub(crate) fn deleted_near<'a>(dir: &Path, mut places: impl Iterator<Item = &'a Path>) -> Option<ListedWorktree> {
    places.find_map(|place| deleted_at(dir, Checkout::around(place).as_ref()))
}

impl ListedWorktree {
    pub(crate) fn description(&self) -> String {
        let branch = self.branch.as_ref().map(|branch| format!(" of the branch {}", show(branch))).unwrap_or_default();
        format!("{} is a git worktree{branch} that was deleted", show(&self.dir))
    }

    /// For when nobody can be asked whether to restore it.
    pub(crate) fn refusal(&self) -> Failure {
        let start = self.branch.as_ref().unwrap_or(&self.commit);
        let command =
            format!("git -C {} worktree add --force {} {}", quote(&self.common_dir), quote(&self.dir), quote(start));
        Code::NotFound.because(self.description()).hint(format!("to restore it, run `{command}`"))
    }
}

pub(crate) struct Branch {
    pub(crate) name: String,
    /// The remote that has it, for one that is not a local branch.
    pub(crate) remote: Option<String>,
}

/// Local and remote branches, those with the latest commits first.
pub(crate) fn branches(checkout: &Checkout, deadline: Duration) -> Result<Vec<Branch>> {
    let args = ["for-each-ref", "--sort=-committerdate", "--format=%(refname)", "refs/heads", "refs/remotes"];
    let parse = |line: &str| match line.strip_prefix("refs/heads/") {
        Some(name) => Some(Branch { name: name.to_owned(), remote: None }),
        None => {
            let (remote, name) =
                line.strip_prefix("refs/remotes/")?.split_once('/').filter(|(_, name)| *name != "HEAD")?;
            Some(Branch { name: name.to_owned(), remote: Some(remote.to_owned()) })
        }
    };
    Ok(run::run_within(checkout.place_for_git(), &args, deadline)?.lines().filter_map(parse).collect())
}

/// Whether the working tree has changes that are not committed. `false` if git cannot say so quickly.
pub(crate) fn has_changes(root: &Path) -> bool {
    run::ask(root, &["status", "--porcelain"]).is_some_and(|status| !status.is_empty())
}
