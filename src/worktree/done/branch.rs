//! Whether the branch of a finished task may go. When in doubt, it stays.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::default_branch::KnownBranches;
use super::merged::{self, MergeState};
use crate::git::checkout::Checkout;
use crate::git::command::git;
use crate::git::{commits, config, worktrees};
use crate::system::notice::Notice;
use crate::system::text::{quote, show};
use crate::worktree::branch::fetch::{self, Miss, RemoteRef};
use crate::worktree::branch::update;

/// How long the user is kept waiting for a remote, and for the search for a squash.
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskBranch {
    pub name: String,
    pub tip: String,
    pub pull_request: Option<u64>,
}

pub struct BranchVerdict {
    pub may_go: bool,
    /// A sentence that says why.
    pub reason: String,
}

/// Fetches the default branch. Returns what to say if the remote does not answer.
pub fn fetch_default(checkout: &Checkout, branches: &KnownBranches) -> Result<Option<String>> {
    let (dir, Some(default)) = (checkout.place_for_git(), &branches.default) else { return Ok(None) };
    let mut silent = Vec::new();
    for remote in git(dir, &["remote"]).text()?.lines().filter(|remote| branches.is_own_remote(remote)) {
        let theirs = RemoteRef::branch(remote, default);
        if let Some(Miss::Unreachable(_)) = theirs.fetch_within(dir, PATIENCE)? {
            silent.push(show(theirs.label));
        }
    }
    Ok((!silent.is_empty()).then(|| format!("Could not fetch {}.", silent.join(" and "))))
}

impl TaskBranch {
    /// Uses no network.
    pub fn judge(&self, checkout: &Checkout, branches: &KnownBranches) -> Result<BranchVerdict> {
        let name = show(&self.name);
        let verdict = |may_go, fact: String| Ok(BranchVerdict { may_go, reason: format!("The branch {name} {fact}.") });
        if branches.may_be_default(&self.name) {
            return verdict(false, "is a default branch, so it stays".to_owned());
        }
        match merged::state(checkout.place_for_git(), &self.tip, branches, PATIENCE)? {
            Some(MergeState::PartOf(default) | MergeState::CopiedTo(default)) => {
                verdict(true, format!("is merged into {}", show(default)))
            }
            _ if self.pull_request.is_some() && update::came_from_remote(checkout, &self.name)? => {
                verdict(true, "is not merged, but its pull request has all its commits".to_owned())
            }
            Some(MergeState::Ahead { of, commits }) => {
                verdict(false, format!("is not merged, so it stays: it is {commits} ahead of {}", show(of)))
            }
            None => verdict(false, "stays, as the repository has no default branch to compare it with".to_owned()),
        }
    }

    /// For a branch that [may go](Self::judge), once its worktree is gone. It can be repeated.
    pub fn delete(&self, checkout: &Checkout) -> Result<Notice> {
        let (dir, name) = (checkout.place_for_git(), show(&self.name));
        let is_this = |other: String| other.to_lowercase() == self.name.to_lowercase();
        if let Some(other) = worktrees::listed(checkout).iter().find(|tree| tree.branch().is_some_and(is_this)) {
            return Ok(Notice::info(format!("The branch {name} stays, as it is checked out in {}.", show(&other.dir))));
        }
        let full_name = format!("refs/heads/{}", self.name);
        match commits::of_ref(dir, &full_name)? {
            Some(tip) if tip != self.tip => {
                return Ok(Notice::info(format!("The branch {name} stays, as it has changed.")));
            }
            // Unlike `git branch -D`, this fails if the branch moves at the last moment.
            Some(_) => git(dir, &["update-ref", "--no-deref", "-d", &full_name, &self.tip]).run()?,
            None => {}
        }
        // git's exit status does not tell whether it could write.
        git(dir, &["config", "--remove-section", &format!("branch.{}", self.name)]).succeeds()?;
        let settings = config::read(&checkout.common_dir.join("config"));
        let is_left = settings.iter().any(|setting| setting.section == "branch" && setting.subsection == self.name);
        ensure!(!is_left, "git cannot remove the settings of the branch {name}");
        self.pull_request.map(|number| fetch::forget_pull_request(checkout, number)).transpose()?;
        let command = format!("git branch {} {}", quote(&self.name), commits::short(&self.tip));
        Ok(Notice::info(format!("Deleted the branch {name}. To bring it back, run `{command}`.")))
    }
}
