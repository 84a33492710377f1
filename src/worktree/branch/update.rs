//! Whether a local branch may move to what its remote has now, and what to say about the two.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::fetch::RemoteRef;
use crate::git::checkout::Checkout;
use crate::git::command::git;
use crate::git::commits::{self, short};
use crate::git::reflog::{self, ReflogEntry};
use crate::pull_request::branch::came_from_remote;
use crate::system::notice::Notice;
use crate::system::text::{count, quote, show};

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
        let dir = checkout.git_cwd();
        let dropped = git(dir, &["rev-list", &format!("{}..{}", self.to, self.from), "--"]).text()?;
        let is_own = |entry: &ReflogEntry| {
            entry.is_own_work() || entry.action.contains("(finish)") || entry.action.contains("Merge made")
        };
        let log = reflog::read(dir, &format!("refs/heads/{}", self.branch))?;
        Ok(!log.iter().any(|entry| is_own(entry) && dropped.contains(&entry.commit)))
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

fn short_name(name: &str) -> &str {
    name.strip_prefix("refs/remotes/").or(name.strip_prefix("refs/heads/")).unwrap_or(name)
}
