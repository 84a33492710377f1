//! The worktree that `/cwd --done` means, and the checks that are made both before the question and before the removal.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::adopt::records;
use crate::git::checkout::Checkout;
use crate::git::pull_request_mark;
use crate::git::worktrees::{self, ListedWorktree};
use crate::helper::seats::Seat;
use crate::helper::state::Helper;
use crate::lease::working;
use crate::session::Store;
use crate::system::error::Code;
use crate::system::paths;
use crate::system::text::show;
use crate::trust;
use crate::worktree::done::branch::TaskBranch;
use crate::worktree::done::check::{self, IfChanged, Leftovers};
use crate::worktree::done::default_branch::KnownBranches;
use crate::worktree::done::removal;

pub struct Task {
    pub tree: ListedWorktree,
    /// The checkout that stays, and that the sessions go to.
    pub home: Checkout,
    pub branches: KnownBranches,
}

/// The session's checkout. For a session in a submodule, it is the one around that.
pub fn own_checkout(here: &Seat) -> Result<Checkout> {
    let around = |inner: &Checkout| {
        let is_submodule = !inner.is_linked && inner.root.join(".git").is_file();
        Checkout::around(inner.root.parent().filter(|_| is_submodule)?)
    };
    let checkout = std::iter::successors(here.checkout(), around).last();
    Ok(checkout.ok_or_else(|| Code::NotFound.because(format!("{} is not in a git repository", show(here.base()))))?)
}

impl Task {
    /// The worktree of `branch`, or else the one that the session is in.
    pub fn find(here: &Seat, own: &Checkout, branch: Option<&str>) -> Result<Self> {
        let (trees, branches) = (worktrees::listed(own), KnownBranches::read(own)?);
        let found = match branch {
            Some(branch) => {
                let holders = trees.iter().filter(|tree| tree.branch().as_deref() == Some(branch));
                holders.min_by_key(|tree| !tree.is_at(&tree.dir))
            }
            None => {
                let is_home = branches.home(own).is_some_and(|home| paths::same_dir(&home, &own.root));
                let begun = trees.iter().find(|tree| is_home && removal::was_asked_by(tree, &here.session.id));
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
        Some(TaskBranch { name, tip, pull_request: pull_request_mark::of(&self.tree) })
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

    pub fn ensure_no_other_pi(&self, helper: &Helper, seat: u32) -> Result<()> {
        let others = working::others_in(&helper.store, &self.tree.dir, helper.seats.held(seat).ok().as_ref())?;
        if !others.is_empty() {
            let cause = format!("{} is in use by {}", show(&self.tree.dir), others.join(" and "));
            bail!(Code::SessionOpen.because(cause).hint("quit that pi, or move it elsewhere with /cwd"));
        }
        Ok(())
    }

    /// Fails if work would be lost.
    pub fn check(&self, helper: &Helper, seat: u32, if_changed: IfChanged) -> Result<Leftovers> {
        self.ensure_no_other_pi(helper, seat)?;
        let store = &helper.store;
        let kept = [store.agent_dir.clone(), store.sessions_dir(), store.home(&self.home.root).dir];
        if let Some(folder) = kept.iter().find(|folder| self.contains(folder)) {
            let cause = format!("pi keeps its own files in {}, which would go with the worktree", show(folder));
            bail!(Code::Refused.because(cause).hint("start pi with that folder elsewhere"));
        }
        check::check(&self.tree, &self.home.root, if_changed)
    }
}

/// Drops what we have stored about a worktree that is gone.
pub fn forget(store: &Store, dir: &Path, was_pull_request: bool) -> Result<()> {
    if was_pull_request {
        trust::pull_request::forget(store, dir)?;
    }
    records::forget(store, dir)
}
