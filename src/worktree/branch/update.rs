//! Whether a local branch may move to what its remote has now, and what to say about the two.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::fetch::RemoteRef;
use crate::git::checkout::Checkout;
use crate::git::command::git;
use crate::git::commits::{self, short};
use crate::git::config::{self, GitConfig};
use crate::git::reflog::{self, ReflogEntry};
use crate::pull_request::refs::{self, PullRequestRefs};
use crate::system::notice::Notice;
use crate::system::text::{count, quote, show};

/// In a pull request's branch's section: a tip that the remote had. After a forced push, no ref says so any more.
const FETCHED_TIP: &str = "piCwdFetched";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BranchUpdate {
    pub branch: String,
    pub from: String,
    pub to: String,
    pub theirs: RemoteRef,
    pub comparison: Comparison,
}

/// How many commits a branch has that another ref lacks, and the reverse.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Comparison {
    ahead: usize,
    behind: usize,
}

impl Comparison {
    /// `other` is the full name of a ref.
    pub fn of(dir: &Path, branch: &str, other: &str) -> Result<Self> {
        let (ahead, behind) = commits::count_apart(dir, &format!("refs/heads/{branch}"), other)?;
        Ok(Self { ahead, behind })
    }

    /// For a branch that the user named by its local name, and that tracks the ref `other`.
    pub fn warning_if_behind(self, branch: &str, other: &str) -> Option<Notice> {
        let other = short_name(other);
        let notice = Notice::warning(format!("The branch {} {}.", show(branch), self.in_words(&show(other))));
        (self.behind > 0).then(|| notice.hint(self.advice(other)))
    }

    fn in_words(self, other: &str) -> String {
        let (ahead, behind) = (count(self.ahead, "commit"), count(self.behind, "commit"));
        match (self.ahead, self.behind) {
            (0, _) => format!("is {behind} behind {other}"),
            (_, 0) => format!("has {ahead} that {other} lacks"),
            _ => format!("has {ahead} that {other} lacks, and lacks {behind} of it"),
        }
    }

    /// A merge is no advice for two that have parted, since the remote's may have been rewritten.
    fn advice(self, other: &str) -> String {
        match self.ahead {
            0 => format!("to catch up, run `git merge --ff-only {}`", quote(other)),
            _ => format!("to compare them, run `git log --left-right {}`", quote(format!("HEAD...{other}"))),
        }
    }
}

impl BranchUpdate {
    /// A fast-forward loses nothing. Nor does following a pull request's forced push, if all that goes came from the
    /// remote. `is_fetched` says that our copy is what the remote has now.
    pub fn loses_nothing(&self, checkout: &Checkout, is_fetched: bool) -> Result<bool> {
        if self.comparison.ahead == 0 {
            return Ok(true);
        }
        if !is_fetched || self.theirs.number().is_none() || !came_from_remote(checkout, &self.branch)? {
            return Ok(false);
        }
        // The user may have pushed commits to the pull request, which its author has since pushed away.
        let dir = checkout.place_for_git();
        let dropped = git(dir, &["rev-list", &format!("{}..{}", self.to, self.from), "--"]).text()?;
        let is_own = |entry: &ReflogEntry| {
            entry.is_own_work() || entry.action.contains("(finish)") || entry.action.contains("Merge made")
        };
        Ok(!log_of(dir, &self.branch)?.iter().any(|entry| is_own(entry) && dropped.contains(&entry.commit)))
    }

    /// Moves a branch that no worktree holds, unless it has moved since.
    pub fn move_branch(&self, dir: &Path) -> Result<()> {
        let name = format!("refs/heads/{}", self.branch);
        if commits::of_ref(dir, &name)?.as_ref() == Some(&self.from) {
            let update = git(dir, &["update-ref", "-m", "pi-cwd: update", &name, &self.to, &self.from]);
            update.for_pull_request(self.theirs.number().is_some()).run()?;
        }
        Ok(())
    }

    /// The model is told too, since it may have read the earlier code.
    pub fn done(&self) -> Notice {
        let how = if self.comparison.ahead > 0 { ", after a forced push" } else { "" };
        let (branch, label) = (show(&self.branch), show(&self.theirs.label));
        let (from, to) = (short(&self.from), short(&self.to));
        Notice::info(format!("Updated the branch {branch} from {from} to {to}, as {label} is now{how}."))
            .for_model_too()
    }

    /// How the two differ, where the branch has commits that an update would drop.
    pub fn difference(&self) -> Notice {
        if self.comparison.behind == 0 {
            return Notice::info(self.difference_in_words());
        }
        let notice = Notice::warning(self.difference_in_words()).for_model_too();
        notice.hint(self.comparison.advice(short_name(&self.theirs.ours)))
    }

    /// The same where the worktree cannot be updated. `reason` follows the word "because".
    pub fn not_done(&self, reason: &str) -> Notice {
        Notice::warning(format!("{} It was not updated, because {reason}.", self.difference_in_words())).for_model_too()
    }

    fn difference_in_words(&self) -> String {
        let other = format!("{} (at {})", show(&self.theirs.label), short(&self.to));
        format!("The branch {} (at {}) {}.", show(&self.branch), short(&self.from), self.comparison.in_words(&other))
    }
}

/// Whether the tip of a pull request's branch is a commit that the pull request has, or once had. It asks no remote.
pub fn came_from_remote(checkout: &Checkout, branch: &str) -> Result<bool> {
    let (dir, refs) = (checkout.place_for_git(), PullRequestRefs::read(&checkout.common_dir)?);
    let Some(tip) = commits::of_ref(dir, &format!("refs/heads/{branch}"))? else { return Ok(false) };
    let Some(number) = refs.of_branch(branch)? else { return Ok(false) };
    if refs.config.of_branch(branch, FETCHED_TIP) == Some(&tip) {
        return Ok(true);
    }
    if refs
        .containing(&tip)?
        .iter()
        .any(|name| !name.starts_with("refs/heads/") && refs.by_settings(name) == Some(number))
    {
        return Ok(true);
    }
    // No ref is left of what the user's own `git pull` or `git fetch` brought.
    let follows_it = refs.config.of_branch(branch, "merge").and_then(refs::number_in) == Some(number);
    let is_from_it = |action: &str| {
        let (command, result) = action.rsplit_once(": ").unwrap_or_default();
        let mut words = command.split(' ').filter(|word| !word.starts_with('-'));
        match (words.next(), words.next_back().map(|refspec| refspec.trim_start_matches('+').split(':').next())) {
            (Some("branch"), None) => follows_it && result.strip_prefix("Created from ") == Some(&tip),
            (Some("pull"), None) => follows_it && result == "Fast-forward",
            (Some("fetch"), Some(Some(theirs))) => refs::number_in(theirs) == Some(number),
            _ => false,
        }
    };
    Ok(log_of(dir, branch)?.last().is_some_and(|entry| entry.commit == tip && is_from_it(&entry.action)))
}

/// To be called before a fetch, which may take away the proof.
pub fn remember_if_from_remote(checkout: &Checkout, branch: &str, tip: &str) -> Result<()> {
    let is_known = GitConfig::of(&checkout.common_dir)?.of_branch(branch, FETCHED_TIP) == Some(tip);
    if !is_known && came_from_remote(checkout, branch)? {
        config::set_for_branch(checkout.place_for_git(), branch, FETCHED_TIP, tip)?;
    }
    Ok(())
}

fn log_of(dir: &Path, branch: &str) -> Result<Vec<ReflogEntry>> {
    reflog::read(git(dir, &[]), &format!("refs/heads/{branch}"))
}

fn short_name(name: &str) -> &str {
    name.strip_prefix("refs/remotes/").or(name.strip_prefix("refs/heads/")).unwrap_or(name)
}
