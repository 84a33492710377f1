//! The checkouts from which a new worktree gets what git does not give it.

use std::path::Path;

use anyhow::Result;

use super::changes;
use crate::git::checkout::Checkout;
use crate::git::default_branch::KnownBranches;
use crate::git::worktrees;
use crate::pull_request;

pub struct Sources {
    /// The checkout in which the worktree was asked for or, if that is gone, the one that the session is in.
    pub left: Checkout,
    /// Those that have files, the best first: the one that was left, the main checkout, and the default branch's.
    pub all: Vec<Checkout>,
    /// Those of them that hold no pull request.
    pub own: Vec<Checkout>,
}

impl Sources {
    /// For the worktree at `dir`, which was asked for in the checkout with the top `asked_in`.
    pub fn find(asked_in: Option<&Path>, here: &Checkout, dir: &Path) -> Result<Self> {
        let at = |top: &Path| Checkout::at(top).filter(|one| one.common_dir == here.common_dir);
        let left = asked_in.and_then(at).unwrap_or_else(|| here.clone());
        let branches = KnownBranches::read(here)?;
        let others = worktrees::listed(here).into_iter().filter(|tree| {
            tree.dir != left.root
                && (tree.record == tree.common_dir || tree.branch().is_some_and(|branch| branches.is_default(&branch)))
        });
        let candidates = [left.clone()].into_iter().chain(others.filter_map(|tree| at(&tree.dir)));
        let all: Vec<_> = candidates.filter(|one| changes::has_files(one) && one.root != dir).collect();
        let mut own = Vec::new();
        for one in &all {
            own.extend(pull_request::checkout::around(&one.root)?.is_none().then(|| one.clone()));
        }
        Ok(Self { left, all, own })
    }
}
