//! Whether a branch's work has reached the default branch, or the one that it started from. It uses no network.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::squash_search::{MAX_COMMITS, SquashSearch};
use crate::git::default_branch::KnownBranches;
use crate::git::{commits, reflog};
use crate::system::interrupt;
use crate::system::text::show;

/// Why a branch may go, or stays. Each name is that of a branch, here or on a remote.
pub enum Verdict {
    /// Its commits are in that branch's history.
    Merged {
        into: String,
    },
    /// That branch has the same changes in other commits.
    SquashedOrRebased {
        into: String,
    },
    /// Nothing was committed on it, though it may have caught up with another branch.
    NoCommits,
    /// It is not merged, but the remote has all of it as a pull request.
    InPullRequest,
    NotMerged(Ahead),
    /// The search for a squash or a rebase gave up.
    CouldNotTell(Ahead),
    IsDefault,
    /// The repository has no branch to compare it with.
    NoDefault,
}

pub struct Ahead {
    pub of: String,
    /// How many, for a message.
    pub commits: String,
}

impl Verdict {
    pub fn may_go(&self) -> bool {
        self.merged_into().is_some() || matches!(self, Self::NoCommits | Self::InPullRequest)
    }

    /// The branch that has its work. `None` also if it has no work to merge.
    pub fn merged_into(&self) -> Option<&str> {
        match self {
            Self::Merged { into } | Self::SquashedOrRebased { into } => Some(into),
            _ => None,
        }
    }

    pub fn sentence(&self, branch: &str) -> String {
        let distance = |Ahead { of, commits }: &Ahead| format!("it is {commits} ahead of {}", show(of));
        let fact = match self {
            Self::Merged { into } | Self::SquashedOrRebased { into } => format!("is merged into {}", show(into)),
            Self::NoCommits => "has no commits of its own".to_owned(),
            Self::InPullRequest => "is not merged, but its pull request has all its commits".to_owned(),
            Self::NotMerged(ahead) => format!("is not merged, so it stays: {}", distance(ahead)),
            Self::CouldNotTell(ahead) => {
                format!("stays, as pi-cwd could not tell whether it is merged: {}", distance(ahead))
            }
            Self::IsDefault => "is a default branch, so it stays".to_owned(),
            Self::NoDefault => "stays, as the repository has no default branch to compare it with".to_owned(),
        };
        format!("The branch {} {fact}.", show(branch))
    }
}

/// For the commit `tip` of `branch`, or of a detached `HEAD`. The search for a squash takes no longer than `limit`.
pub fn judge(dir: &Path, branch: Option<&str>, tip: &str, known: &KnownBranches, limit: Duration) -> Result<Verdict> {
    let search = SquashSearch { dir, tip, deadline: Instant::now() + limit };
    let verdict = compare(&search, branch, known)?;
    let Some(branch) = branch else {
        return Ok(if matches!(verdict, Verdict::Merged { .. }) { Verdict::NoCommits } else { verdict });
    };
    // A branch that we did not start may have come with its commits, which its reflog does not show.
    let came_with_commits = known.start_of(branch).is_none()
        && (known.is_from_remote(branch) || matches!(verdict, Verdict::SquashedOrRebased { .. }));
    if verdict.merged_into().is_some() {
        return Ok(if came_with_commits || has_own_commit(dir, branch)? { verdict } else { Verdict::NoCommits });
    }
    // A reviewer may have added to the branch on the remote, where it was then squashed.
    for pushed in known.pushed_tips(branch).into_iter().filter(|pushed| *pushed != tip) {
        if commits::exists(dir, pushed)?
            && commits::includes(dir, pushed, tip)?
            && let Some(into) = compare(&SquashSearch { tip: pushed, ..search }, Some(branch), known)?.merged_into()
        {
            return Ok(Verdict::SquashedOrRebased { into: into.to_owned() });
        }
    }
    Ok(verdict)
}

fn compare(search: &SquashSearch, branch: Option<&str>, known: &KnownBranches) -> Result<Verdict> {
    let mut lacking = Vec::new();
    for target in known.target_names(branch).flat_map(|name| known.copies(name)) {
        let ours = search.own_patches(target.commit)?;
        if ours.is_empty() {
            return Ok(Verdict::Merged { into: target.label.to_owned() });
        }
        lacking.push((target, ours));
    }
    lacking.sort_by_key(|(_, ours)| ours.len());
    let mut has_given_up = false;
    for (target, ours) in &lacking {
        match search.is_copied_to(target.commit, ours) {
            Ok(true) => return Ok(Verdict::SquashedOrRebased { into: target.label.to_owned() }),
            Ok(false) => {}
            Err(_) => has_given_up = true,
        }
    }
    interrupt::check()?;
    let Some((nearest, ours)) = lacking.first() else { return Ok(Verdict::NoDefault) };
    let commits = if ours.len() > MAX_COMMITS { format!("over {MAX_COMMITS}") } else { ours.len().to_string() };
    let ahead = Ahead { of: nearest.label.to_owned(), commits };
    Ok(if has_given_up { Verdict::CouldNotTell(ahead) } else { Verdict::NotMerged(ahead) })
}

/// Whether `branch` has a commit that was made on it. One that has none is not merged, but has yet to begin.
fn has_own_commit(dir: &Path, branch: &str) -> Result<bool> {
    let name = format!("refs/heads/{branch}");
    let mut own = None;
    for entry in reflog::read(dir, &name)? {
        let is_rebased = own.is_some() && entry.action.contains("(finish)");
        if is_rebased || entry.is_own_work() {
            own = Some(entry.commit);
        }
    }
    own.map_or(Ok(false), |own| commits::includes(dir, &name, &own))
}
