//! How far the work in each checkout of a repository has come. It uses no network.

use std::path::PathBuf;

use anyhow::Result;

use super::branch::merged::{self, Verdict};
use super::changes::uncommitted_work;
use super::moved;
use crate::git::checkout::Checkout;
use crate::git::command::{QUICK, SLOW};
use crate::git::commits;
use crate::git::default_branch::KnownBranches;
use crate::git::listing::GitStatus;
use crate::git::worktrees::{self, ListedWorktree};
use crate::system::text::count;
use crate::system::{interrupt, parallel};

pub struct CheckoutState {
    pub tree: ListedWorktree,
    pub branch: Option<String>,
    /// Such as "2 changes" and "merged". A checkout in which nothing has happened has none.
    pub facts: Vec<String>,
    /// Where it is now, if git has lost it through a rename of it or of the repository.
    pub to_repair_at: Option<PathBuf>,
}

/// The main checkout comes first.
pub fn all(checkout: &Checkout) -> Result<Vec<CheckoutState>> {
    let branches = KnownBranches::read(checkout)?;
    let state_of = |tree: &ListedWorktree| {
        let branch = tree.branch();
        let own = tree.checkout();
        let find_again = || tree.lives_on_in(&tree.dir).then(|| tree.dir.clone()).or_else(|| moved::listed(tree, &[]));
        let to_repair_at = own.is_none().then(find_again).flatten();
        let facts = match own {
            Some(own) => {
                facts(&own, branch.as_deref(), &branches).unwrap_or_else(|_| vec!["git cannot read it".to_owned()])
            }
            None if to_repair_at.is_some() => vec!["needs repair".to_owned()],
            None => vec!["missing".to_owned()],
        };
        CheckoutState { tree: tree.clone(), branch, facts, to_repair_at }
    };
    let states = parallel::map_slow(&worktrees::listed(checkout), &state_of);
    interrupt::check()?;
    Ok(states)
}

fn facts(checkout: &Checkout, branch: Option<&str>, branches: &KnownBranches) -> Result<Vec<String>> {
    let root = &checkout.root;
    let changes = uncommitted_work(checkout, GitStatus::with_timeout(root, SLOW)?).len();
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
