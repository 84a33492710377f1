//! How far the work in each checkout of a repository has come. It uses no network.

use anyhow::Result;

use super::default_branch::KnownBranches;
use super::history;
use super::merged::{self, MergeState};
use crate::git::checkout::Checkout;
use crate::git::command::{QUICK, SLOW};
use crate::git::listing::GitStatus;
use crate::git::worktrees::{self, ListedWorktree};
use crate::git::{commits, nested};
use crate::system::text::count;
use crate::system::{interrupt, parallel};

pub struct CheckoutState {
    pub tree: ListedWorktree,
    pub branch: Option<String>,
    /// Such as "2 changes" and "merged". A checkout in which nothing has happened has none.
    pub facts: Vec<String>,
}

/// The main checkout comes first.
pub fn all(checkout: &Checkout) -> Result<Vec<CheckoutState>> {
    let branches = KnownBranches::read(checkout)?;
    let state_of = |tree: &ListedWorktree| {
        let branch = tree.branch();
        let facts = match Checkout::around(&tree.dir).filter(|_| tree.is_at(&tree.dir)) {
            Some(own) => {
                facts(&own, branch.as_deref(), &branches).unwrap_or_else(|_| vec!["git cannot read it".to_owned()])
            }
            None => vec!["missing".to_owned()],
        };
        CheckoutState { tree: tree.clone(), branch, facts }
    };
    let states = parallel::map_slow(&worktrees::listed(checkout), &state_of);
    interrupt::check()?;
    Ok(states)
}

fn facts(checkout: &Checkout, branch: Option<&str>, branches: &KnownBranches) -> Result<Vec<String>> {
    let root = &checkout.root;
    let changes = nested::without_worktrees(checkout, GitStatus::within(root, SLOW)?.uncommitted).len();
    let mut facts = Vec::from_iter((changes > 0).then(|| count(changes, "change")));
    let tip = match branch {
        Some(branch) if branches.default.as_deref() == Some(branch) => None,
        Some(branch) => branches.tip(branch).map(str::to_owned),
        None => commits::head(root)?,
    };
    let Some(tip) = tip else { return Ok(facts) };
    let has_own_commit = || branch.map_or(Ok(false), |branch| history::has_own_commit(root, branch));
    facts.extend(match merged::state(root, &tip, branches, QUICK)? {
        Some(MergeState::Ahead { commits, .. }) => Some(format!("{commits} ahead")),
        Some(MergeState::CopiedTo(_)) => Some("merged".to_owned()),
        Some(MergeState::PartOf(_)) if has_own_commit()? => Some("merged".to_owned()),
        _ => None,
    });
    Ok(facts)
}
