//! Fetching one branch or pull request, and following it afterwards. No local branch moves.

use std::path::Path;

use anyhow::{Result, bail};

use crate::git::{pull_request_mark, run};
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::system::waiting;

/// Where we keep pull requests. Under `refs/remotes` they would pass for the remote's own branches, and be pruned.
pub const PULL_REQUESTS: &str = "refs/pi-cwd/pull/";

/// A ref of a remote.
#[derive(Clone)]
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
pub enum Miss {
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

    /// Its name on GitHub and Gitea, and that on GitLab.
    pub fn pull_request(remote: &str, number: u64) -> [Self; 2] {
        ["pull", "merge-requests"].map(|folder| Self {
            remote: remote.to_owned(),
            theirs: format!("refs/{folder}/{number}/head"),
            ours: format!("{PULL_REQUESTS}{number}"),
            label: format!("pull request #{number} of {remote}"),
        })
    }

    fn is_branch(&self) -> bool {
        self.theirs.starts_with("refs/heads/")
    }

    /// Fails only if the user interrupts.
    pub fn fetch(&self, dir: &Path) -> Result<Option<Miss>> {
        let mut git = run::command(dir);
        if !self.is_branch() {
            pull_request_mark::without_hooks(&mut git);
        }
        // Only its words tell a missing ref from a remote that does not answer.
        git.env("LC_ALL", "C").args(["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=30"]);
        // Without `--refmap=`, the settings of a mirror would have git move the local branch as well.
        git.args(["fetch", "--quiet", "--refmap=", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-gc"]);
        git.args(["--no-recurse-submodules", "--", &self.remote, &format!("+{}:{}", self.theirs, self.ours)]);
        let fetched = waiting::doing(format!("Fetching {}", self.label), || run::output(&mut git, run::SLOW));
        Ok(match fetched.map_err(|error| Failure::of(&error)) {
            Ok(_) => None,
            Err(failure) if failure.code == Code::Interrupted => bail!(failure),
            Err(failure) if failure.message.contains("couldn't find remote ref") => Some(Miss::NotThere),
            Err(failure) => Some(Miss::Unreachable(failure.message.lines().next().unwrap_or_default().to_owned())),
        })
    }

    /// A warning if we have a copy to use in its place, and otherwise an error.
    pub fn do_without(&self, miss: Miss, has_copy: bool) -> Result<Notice> {
        let label = show(&self.label);
        Ok(Notice::warning(match (miss, has_copy) {
            (Miss::NotThere, true) => format!("The remote does not have {label}, so this is the copy that was here."),
            (Miss::Unreachable(cause), true) => {
                format!("Could not fetch {label}, so this is the copy that was here ({cause}).")
            }
            (Miss::NotThere, false) => {
                bail!(Code::NotFound.because(format!("cannot find {label}, here or on the remote")))
            }
            (Miss::Unreachable(cause), false) => {
                bail!(Code::Io.because(format!("cannot fetch {label}, and there is no copy here: {cause}")))
            }
        }))
    }

    /// Has `git pull` on the local `branch` take from here.
    pub fn track(&self, dir: &Path, branch: &str) -> Result<()> {
        run::git(dir, &["config", "--", &format!("branch.{branch}.remote"), &self.remote])?;
        run::git(dir, &["config", "--", &format!("branch.{branch}.merge"), &self.theirs])?;
        if self.is_branch() && upstream(dir, branch).is_none() {
            // A bare or single-branch clone does not follow this branch yet. Without the stars, every `git fetch`
            // would fail once the remote has deleted it.
            let refspec = format!("+{}*:{}*", self.theirs, self.ours);
            run::git(dir, &["config", "--add", "--", &format!("remote.{}.fetch", self.remote), &refspec])?;
        }
        Ok(())
    }
}

/// The full name of the ref that the local `branch` tracks.
pub fn upstream(dir: &Path, branch: &str) -> Option<String> {
    let name = run::git(dir, &["for-each-ref", "--format=%(upstream)", &format!("refs/heads/{branch}")]).ok()?;
    Some(name.trim().to_owned()).filter(|name| !name.is_empty())
}

/// Fetches the first of `candidates` that exists. After a remote that does not answer, none is tried: another
/// remote's pull request of that number is another one.
pub fn first<'a>(dir: &Path, candidates: &'a [RemoteRef]) -> Result<(&'a RemoteRef, Option<Miss>)> {
    for candidate in candidates {
        match candidate.fetch(dir)? {
            Some(Miss::NotThere) => {}
            miss => return Ok((candidate, miss)),
        }
    }
    match candidates.first() {
        Some(first) => Ok((first, Some(Miss::NotThere))),
        None => bail!(Code::NotFound.because("this repository has no remote to fetch from")),
    }
}
