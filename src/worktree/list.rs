//! How far the work in each checkout of a repository has come. It uses no network.

use anyhow::Result;

use super::done::default_branch::KnownBranches;
use super::done::merged::{self, Verdict};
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
        Some(branch) if branches.is_default(branch) => None,
        Some(branch) => branches.tip(branch).map(str::to_owned),
        None => commits::head(root)?,
    };
    let Some(tip) = tip else { return Ok(facts) };
    facts.extend(match merged::judge(root, branch, &tip, branches, QUICK)? {
        Verdict::NotMerged(ahead) | Verdict::CouldNotTell(ahead) => Some(format!("{} ahead", ahead.commits)),
        Verdict::Merged { .. } | Verdict::SquashedOrRebased { .. } => Some("merged".to_owned()),
        _ => None,
    });
    Ok(facts)
}
