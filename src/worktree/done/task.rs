//! A worktree that `/cwd --done` means.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::branch::TaskBranch;
use super::check::{self, IfChanged};
use super::removal;
use crate::git::checkout::Checkout;
use crate::git::default_branch::KnownBranches;
use crate::git::worktrees::{self, ListedWorktree};
use crate::lease::working;
use crate::pull_request;
use crate::session::Store;
use crate::session::open::LeasedSession;
use crate::system::error::Code;
use crate::system::paths;
use crate::system::text::show;

pub struct Task {
    pub tree: ListedWorktree,
    /// The checkout that stays, and that the sessions go to. In a bare repository it is the default branch's.
    pub main_checkout: Checkout,
    pub branch: Option<TaskBranch>,
    /// `/cwd -w` made its branch.
    pub has_our_branch: bool,
}

impl Task {
    /// The task of the session with this id, which is in the checkout `own`.
    pub fn of_session(session: &str, own: &Checkout, known: &KnownBranches) -> Result<Self> {
        let trees = worktrees::listed(own);
        let is_in_main = known.main_checkout(own).is_some_and(|main| paths::same_dir(&main, &own.root));
        let begun = trees.iter().find(|tree| is_in_main && removal::was_requested_by(tree, session));
        let Some(tree) = begun.or_else(|| trees.iter().find(|tree| paths::same_dir(&tree.dir, &own.root))) else {
            let cause = format!("git does not list {} as a worktree", show(&own.root));
            bail!(Code::NotFound.because(cause).hint("`/cwd -w` lists the worktrees"));
        };
        Self::of(tree.clone(), own, known)
    }

    /// `repository` is any of its checkouts.
    pub fn of_branch(branch: &str, repository: &Checkout, known: &KnownBranches) -> Result<Self> {
        let Some(tree) = worktrees::with_branch(repository, branch) else {
            let cause = format!("the branch {} has no worktree", show(branch));
            bail!(Code::NotFound.because(cause).hint("`/cwd -w` lists the worktrees"));
        };
        Self::of(tree, repository, known)
    }

    pub fn of(tree: ListedWorktree, repository: &Checkout, known: &KnownBranches) -> Result<Self> {
        let Some(main_checkout) = known.main_checkout(repository).and_then(|dir| Checkout::around(&dir)) else {
            let branch = known.default.as_ref().map_or("main".to_owned(), show);
            let cause = "this repository has no checkout of its default branch, where the sessions would go";
            bail!(Code::NotFound.because(cause).hint(format!("run `/cwd -w {branch}`, and then `/cwd --done BRANCH`")));
        };
        if main_checkout.root == tree.dir {
            let what = if main_checkout.is_linked { "the default branch's checkout" } else { "the main checkout" };
            let failure = Code::Refused.because(format!("{} is {what}, which always stays", show(&tree.dir)));
            bail!(failure.hint("to end another worktree, run `/cwd --done BRANCH`; `/cwd -w` lists them"));
        }
        let pull_request = pull_request::checkout::of(&tree).ok().flatten();
        let branch =
            tree.branch().and_then(|name| Some(TaskBranch { tip: known.tip(&name)?.to_owned(), name, pull_request }));
        let has_our_branch = branch.as_ref().is_some_and(|branch| known.is_made_by_us(&branch.name));
        Ok(Self { tree, main_checkout, branch, has_our_branch })
    }

    pub fn contains(&self, path: &Path) -> bool {
        paths::real(path).is_ok_and(|path| path.starts_with(&self.tree.dir))
    }

    /// Where a session goes from the directory `dir` of the worktree.
    pub fn place_in_main_checkout(&self, dir: &Path) -> PathBuf {
        let below = paths::real(dir).ok().and_then(|dir| Some(dir.strip_prefix(&self.tree.dir).ok()?.to_owned()));
        let same = below.map(|below| paths::absolute(below, &self.main_checkout.root));
        same.filter(|same| same.is_dir() && !self.contains(same)).unwrap_or_else(|| self.main_checkout.root.clone())
    }

    pub fn ensure_no_other_pi(&self, store: &Store, own: Option<&LeasedSession>) -> Result<()> {
        let others = working::others_in(store, &self.tree.dir, own)?;
        if !others.is_empty() {
            let cause = format!("{} is in use by {}", show(&self.tree.dir), others.join(" and "));
            bail!(Code::SessionOpen.because(cause).hint("let it finish, quit that pi, or move it elsewhere with /cwd"));
        }
        Ok(())
    }

    /// Fails if it cannot be ended. Returns the session files inside it, which have to be moved out first.
    pub fn check(&self, store: &Store, own: Option<&LeasedSession>, if_changed: IfChanged) -> Result<Vec<PathBuf>> {
        self.ensure_no_other_pi(store, own)?;
        let of_pi =
            [store.agent_dir.clone(), store.sessions_dir(), store.session_dir_for(&self.main_checkout.root).dir];
        if let Some(folder) = of_pi.iter().find(|folder| self.contains(folder)) {
            let cause = format!("pi keeps its own files in {}, which would go with the worktree", show(folder));
            bail!(Code::Refused.because(cause).hint("start pi with that folder elsewhere"));
        }
        check::check(&self.tree, &self.main_checkout.root, if_changed)
    }
}
