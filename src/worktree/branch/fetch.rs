//! Fetching one branch or pull request, and following it afterwards. No local branch moves.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::git::command::{SLOW, git};
use crate::git::config::set_for_branch;
use crate::pull_request::refs::{self, OUR_COPIES, PullRequestRefs};
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::system::waiting;

/// A ref of a remote.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RemoteRef {
    pub remote: String,
    /// Its full name there.
    pub theirs: String,
    /// The full name of our copy.
    pub ours: String,
    /// What the user calls it.
    pub label: String,
}

/// Why nothing was fetched.
pub enum FetchFailure {
    NotThere,
    /// In git's words.
    Unreachable(String),
}

impl RemoteRef {
    pub fn branch(remote: &str, name: &str) -> Self {
        let label = format!("{remote}/{name}");
        let (theirs, ours) = (format!("refs/heads/{name}"), format!("refs/remotes/{label}"));
        Self { remote: remote.to_owned(), theirs, ours, label }
    }

    /// What the user sees as `remote/name`. Under a refspec for them, that can be a pull request.
    pub fn seen_as(refs: &PullRequestRefs, remote: &str, name: &str) -> Self {
        let branch = Self::branch(remote, name);
        match refs.source_of(&branch.ours) {
            Some((remote, theirs)) => Self { remote: remote.to_owned(), theirs, ..branch },
            None => branch,
        }
    }

    /// Its name on GitHub and Gitea, and that on GitLab. `id` is the number, or starts with it and a dash.
    pub fn pull_request(remote: &str, number: u64, id: &str) -> [Self; 2] {
        ["pull", "merge-requests"].map(|folder| Self {
            remote: remote.to_owned(),
            theirs: format!("refs/{folder}/{number}/head"),
            ours: format!("{OUR_COPIES}{id}"),
            label: format!("pull request #{number} of {remote}"),
        })
    }

    /// The pull request that it is.
    pub fn number(&self) -> Option<u64> {
        refs::number_in(&self.theirs)
    }

    /// Fails only if the user interrupts.
    pub fn fetch(&self, dir: &Path) -> Result<Option<FetchFailure>> {
        self.fetch_with_timeout(dir, SLOW)
    }

    pub fn fetch_with_timeout(&self, dir: &Path, deadline: Duration) -> Result<Option<FetchFailure>> {
        let refspec = format!("+{}:{}", self.theirs, self.ours);
        let args = [
            &["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=30", "fetch", "--quiet"][..],
            // Without `--refmap=`, the settings of a mirror would have git move the local branch as well.
            &["--refmap=", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-gc"],
            &["--no-recurse-submodules", "--", &self.remote, &refspec],
        ];
        // Only its words tell a missing ref from a remote that does not answer.
        let fetch = git(dir, &args.concat()).env("LC_ALL", "C").online().for_pull_request(self.number().is_some());
        let fetched = waiting::doing(format!("Fetching {}", show(&self.label)), || fetch.timeout(deadline).run());
        Ok(match fetched.map_err(|error| Failure::of(&error)) {
            Ok(()) => None,
            Err(failure) if failure.code == Code::Interrupted => bail!(failure),
            Err(failure) if failure.message.contains("couldn't find remote ref") => Some(FetchFailure::NotThere),
            Err(failure) => {
                Some(FetchFailure::Unreachable(failure.message.lines().next().unwrap_or_default().to_owned()))
            }
        })
    }

    /// A warning if we have a copy to use in its place, and otherwise an error.
    pub fn warn_or_fail(&self, miss: FetchFailure, has_copy: bool) -> Result<Notice> {
        let label = show(&self.label);
        Ok(Notice::warning(match (miss, has_copy) {
            (FetchFailure::NotThere, true) => {
                format!("The remote does not have {label}, so this is the copy that was here.")
            }
            (FetchFailure::Unreachable(cause), true) => {
                format!("Could not fetch {label}, so this is the copy that was here ({cause}).")
            }
            (FetchFailure::NotThere, false) => {
                bail!(Code::NotFound.because(format!("cannot find {label}, here or on the remote")))
            }
            (FetchFailure::Unreachable(cause), false) => {
                bail!(Code::Io.because(format!("cannot fetch {label}, and there is no copy here: {cause}")))
            }
        }))
    }

    /// Has `git pull` on the local `branch` take from here. It is safe to repeat.
    pub fn track(&self, dir: &Path, branch: &str) -> Result<()> {
        set_for_branch(dir, branch, "remote", &self.remote)?;
        set_for_branch(dir, branch, "merge", &self.theirs)?;
        if matches!(git(dir, &["config", "branch.autoSetupRebase"]).line()?.as_deref(), Some("remote" | "always")) {
            set_for_branch(dir, branch, "rebase", "true")?;
        }
        if self.number().is_none() && upstream(dir, branch).is_none() {
            // A bare or single-branch clone does not follow this branch yet. Without the stars, every `git fetch`
            // would fail once the remote has deleted it.
            let refspec = format!("+{}*:{}*", self.theirs, self.ours);
            git(dir, &["config", "--add", "--", &format!("remote.{}.fetch", self.remote), &refspec]).run()?;
        }
        Ok(())
    }
}

/// The full name of the ref that the local `branch` tracks.
pub fn upstream(dir: &Path, branch: &str) -> Option<String> {
    let name = git(dir, &["for-each-ref", "--format=%(upstream)", &format!("refs/heads/{branch}")]).line().ok()?;
    name.filter(|name| !name.is_empty())
}

/// Fetches the first of `candidates` that exists. After a remote that does not answer, none is tried: another
/// remote's pull request of that number is another one.
pub fn first<'a>(dir: &Path, candidates: &'a [RemoteRef]) -> Result<(&'a RemoteRef, Option<FetchFailure>)> {
    for candidate in candidates {
        match candidate.fetch(dir)? {
            Some(FetchFailure::NotThere) => {}
            miss => return Ok((candidate, miss)),
        }
    }
    match candidates.first() {
        Some(first) => Ok((first, Some(FetchFailure::NotThere))),
        None => bail!(Code::NotFound.because("this repository has no remote to fetch from")),
    }
}
