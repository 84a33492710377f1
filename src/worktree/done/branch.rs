//! Whether the branch of a finished task may go. When in doubt, it stays.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::remote_listing::RemoteListing;
use crate::git::checkout::Checkout;
use crate::git::command::git;
use crate::git::config::{self, GitConfig};
use crate::git::default_branch::{self, KnownBranches};
use crate::git::{commits, worktrees};
use crate::pull_request;
use crate::system::notice::Notice;
use crate::system::text::{quote, show};
use crate::worktree::branch::fetch::{FetchFailure, RemoteRef};
use crate::worktree::branch::merged::{self, Verdict};

/// How long the user is kept waiting for a remote, and for the search for a squash.
const TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskBranch {
    pub name: String,
    pub tip: String,
    pub pull_request: Option<u64>,
}

/// Fetches the branches that `tasks` may be merged into, and what others have pushed to their own, and reads `known`
/// again. Returns what to say if a remote does not answer.
pub fn fetch_targets(checkout: &Checkout, known: &mut KnownBranches, tasks: &[TaskBranch]) -> Result<Option<String>> {
    let (dir, Some(default)) = (checkout.git_cwd(), known.default.as_deref()) else { return Ok(None) };
    let (remotes, mut silent) = (known.own_remotes(), Vec::new());
    if remotes.is_empty() {
        return Ok(None);
    }
    for remote in remotes {
        let Some(listing) = RemoteListing::ask(dir, remote, TIMEOUT)? else {
            silent.push(show(format!("{remote}/{default}")));
            continue;
        };
        let names = tasks.iter().flat_map(|task| known.target_names(Some(&task.name)));
        for name in BTreeSet::from_iter(names.chain(listing.default.as_deref())) {
            let theirs = RemoteRef::branch(remote, name);
            let has_changed = listing.tips.get(name).is_some_and(|tip| known.commit_of(&theirs.ours) != Some(tip));
            if has_changed && let Some(FetchFailure::Unreachable(_)) = theirs.fetch_with_timeout(dir, TIMEOUT)? {
                silent.push(show(theirs.label));
            }
        }
        for task in tasks {
            let is_new = |tip: &&String| !known.pushed_tips(&task.name).contains(&&***tip) && **tip != task.tip;
            let Some(tip) = listing.tips.get(&task.name).filter(is_new) else { continue };
            // The remote-tracking ref stays, because `git push --force-with-lease` takes it for what the user has seen.
            let objects_only = RemoteRef { ours: String::new(), ..RemoteRef::branch(remote, &task.name) };
            if objects_only.fetch_with_timeout(dir, TIMEOUT)?.is_none() {
                config::set_for_branch(dir, &task.name, default_branch::PUSHED_MARK, tip)?;
            }
        }
        if let Some(name) = listing.default.filter(|name| name != default) {
            default_branch::remember(dir, remote, &name)?;
        }
    }
    *known = KnownBranches::read(checkout)?;
    Ok((!silent.is_empty()).then(|| format!("Could not fetch {}.", silent.join(" and "))))
}

impl TaskBranch {
    /// Uses no network.
    pub fn judge(&self, checkout: &Checkout, branches: &KnownBranches) -> Result<Verdict> {
        if branches.may_be_default(&self.name) {
            return Ok(Verdict::IsDefault);
        }
        let verdict = merged::judge(checkout.git_cwd(), Some(&self.name), &self.tip, branches, TIMEOUT)?;
        let may_be_pushed = !verdict.may_go() && self.pull_request.is_some();
        Ok(if may_be_pushed && pull_request::branch::came_from_remote(checkout, &self.name)? {
            Verdict::InPullRequest
        } else {
            verdict
        })
    }

    /// For a branch that [may go](Self::judge), once its worktree is gone. It can be repeated.
    pub fn delete(&self, checkout: &Checkout) -> Result<Notice> {
        let (dir, name) = (checkout.git_cwd(), show(&self.name));
        let is_this = |other: String| other.to_lowercase() == self.name.to_lowercase();
        if let Some(other) = worktrees::listed(checkout).iter().find(|tree| tree.branch().is_some_and(is_this)) {
            return Ok(Notice::info(format!("The branch {name} stays, as it is checked out in {}.", show(&other.dir))));
        }
        let full_name = format!("refs/heads/{}", self.name);
        match commits::of_ref(dir, &full_name)? {
            None => {}
            // Unlike `git branch -D`, this fails if the branch moves at the last moment.
            Some(tip) if tip == self.tip => git(dir, &["update-ref", "--no-deref", "-d", &full_name, &tip]).run()?,
            _ => return Ok(Notice::info(format!("The branch {name} stays, as it has changed."))),
        }
        // git's exit status does not tell whether it could write.
        git(dir, &["config", "--remove-section", &format!("branch.{}", self.name)]).succeeds()?;
        let is_left = GitConfig::own_of(&checkout.common_dir)?.names_in("branch").any(|(name, _)| name == self.name);
        ensure!(!is_left, "git cannot remove the settings of the branch {name}");
        self.pull_request.map(|number| pull_request::branch::delete_unused_copies(checkout, number)).transpose()?;
        let command = format!("git branch {} {}", quote(&self.name), commits::short(&self.tip));
        Ok(Notice::info(format!("Deleted the branch {name}. To bring it back, run `{command}`.")).lasting())
    }
}
