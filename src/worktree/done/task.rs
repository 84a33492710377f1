//! The worktree that `/cwd --done` means, and the checks that are made both before the question and before the removal.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::branch::TaskBranch;
use super::check::{self, IfChanged, Leftovers};
use super::removal;
use crate::git::checkout::Checkout;
use crate::git::default_branch::KnownBranches;
use crate::git::worktrees::{self, ListedWorktree};
use crate::lease::working;
use crate::pull_request;
use crate::session::Store;
use crate::session::open::Held;
use crate::system::error::Code;
use crate::system::paths;
use crate::system::text::show;

pub struct Task {
    pub tree: ListedWorktree,
    /// The checkout that stays, and that the sessions go to.
    pub home: Checkout,
    pub branches: KnownBranches,
}

/// A submodule is a part of the checkout around it.
pub fn whole_checkout(checkout: Checkout) -> Checkout {
    let is_submodule = !checkout.is_linked && checkout.root.join(".git").is_file();
    checkout.root.parent().filter(|_| is_submodule).and_then(Checkout::around).map_or(checkout, whole_checkout)
}

impl Task {
    /// The worktree of `branch`, or else `own`, which the session with this id is in.
    pub fn find(own: &Checkout, session: &str, branch: Option<&str>) -> Result<Self> {
        let (trees, branches) = (worktrees::listed(own), KnownBranches::read(own)?);
        let found = match branch {
            Some(branch) => {
                let holders = trees.iter().filter(|tree| tree.branch().as_deref() == Some(branch));
                holders.min_by_key(|tree| !tree.is_at(&tree.dir))
            }
            None => {
                let is_home = branches.home(own).is_some_and(|home| paths::same_dir(&home, &own.root));
                let begun = trees.iter().find(|tree| is_home && removal::was_asked_by(tree, session));
                begun.or_else(|| trees.iter().find(|tree| paths::same_dir(&tree.dir, &own.root)))
            }
        };
        let Some(tree) = found else {
            let cause = match branch {
                Some(branch) => format!("the branch {} has no worktree", show(branch)),
                None => format!("git does not list {} as a worktree", show(&own.root)),
            };
            bail!(Code::NotFound.because(cause).hint("`/cwd -w` lists the worktrees"));
        };
        Self::of(tree.clone(), own, branches)
    }

    /// `repository` is any of its checkouts.
    pub fn of(tree: ListedWorktree, repository: &Checkout, branches: KnownBranches) -> Result<Self> {
        let Some(home) = branches.home(repository).and_then(|dir| Checkout::around(&dir)) else {
            let branch = branches.default.as_ref().map_or("main".to_owned(), show);
            let cause = "this repository has no checkout of its default branch, where the sessions would go";
            bail!(Code::NotFound.because(cause).hint(format!("run `/cwd -w {branch}`, and then `/cwd --done BRANCH`")));
        };
        if home.root == tree.dir {
            let what = if home.is_linked { "the default branch's checkout" } else { "the main checkout" };
            let failure = Code::Refused.because(format!("{} is {what}, which always stays", show(&tree.dir)));
            bail!(failure.hint("to end another worktree, run `/cwd --done BRANCH`; `/cwd -w` lists them"));
        }
        Ok(Self { tree, home, branches })
    }

    pub fn branch(&self) -> Option<TaskBranch> {
        let name = self.tree.branch()?;
        let tip = self.branches.tip(&name)?.to_owned();
        Some(TaskBranch { name, tip, pull_request: pull_request::checkout::of(&self.tree).ok().flatten() })
    }

    /// `None` for a worktree that was deleted.
    pub fn checkout(&self) -> Option<Checkout> {
        Checkout::around(&self.tree.dir).filter(|_| self.tree.is_at(&self.tree.dir))
    }

    pub fn contains(&self, path: &Path) -> bool {
        paths::real(path).is_ok_and(|path| path.starts_with(&self.tree.dir))
    }

    /// Where a session goes from the directory `dir` of the worktree.
    pub fn place_at_home(&self, dir: &Path) -> PathBuf {
        let below = paths::real(dir).ok().and_then(|dir| Some(dir.strip_prefix(&self.tree.dir).ok()?.to_owned()));
        let same = below.map(|below| paths::absolute(below, &self.home.root));
        same.filter(|same| same.is_dir() && !self.contains(same)).unwrap_or_else(|| self.home.root.clone())
    }

    pub fn ensure_no_other_pi(&self, store: &Store, own: Option<&Held>) -> Result<()> {
        let others = working::others_in(store, &self.tree.dir, own)?;
        if !others.is_empty() {
            let cause = format!("{} is in use by {}", show(&self.tree.dir), others.join(" and "));
            bail!(Code::SessionOpen.because(cause).hint("quit that pi, or move it elsewhere with /cwd"));
        }
        Ok(())
    }

    /// Fails if work would be lost.
    pub fn check(&self, store: &Store, own: Option<&Held>, if_changed: IfChanged) -> Result<Leftovers> {
        self.ensure_no_other_pi(store, own)?;
        let kept = [store.agent_dir.clone(), store.sessions_dir(), store.home(&self.home.root).dir];
        if let Some(folder) = kept.iter().find(|folder| self.contains(folder)) {
            let cause = format!("pi keeps its own files in {}, which would go with the worktree", show(folder));
            bail!(Code::Refused.because(cause).hint("start pi with that folder elsewhere"));
        }
        check::check(&self.tree, &self.home.root, if_changed)
    }
}
