//! Where a new branch starts.

use std::time::Duration;

use anyhow::Result;

use super::fetch::{FetchFailure, RemoteRef};
use super::remotes::Remotes;
use crate::git::checkout::Checkout;
use crate::git::commits;
use crate::git::config::GitConfig;
use crate::git::default_branch::OWN_REMOTES;
use crate::pull_request;
use crate::pull_request::refs::PullRequestRefs;
use crate::system::error::{Code, Failure};
use crate::system::interrupt;
use crate::system::text::{count, show};

/// How long a new task waits to hear whether the remote has newer code.
const TIMEOUT: Duration = Duration::from_secs(5);

pub struct BranchBase {
    /// What `--base` says.
    pub typed: Option<String>,
    /// The remote's branch that it names, which is fetched first.
    pub to_fetch: Option<RemoteRef>,
}

pub struct BranchStart {
    pub commit: String,
    /// What to call it in a notice.
    pub label: String,
    /// The name of the branch, here or on a remote, that it is on.
    pub branch: Option<String>,
    /// A branch that starts from a pull request's code is a stranger's too.
    pub pull_request: Option<u64>,
}

impl BranchBase {
    pub fn read(checkout: &Checkout, remotes: &Remotes, typed: Option<&str>) -> Result<Self> {
        let Some(typed) = typed else { return Ok(Self { typed: None, to_fetch: None }) };
        // In `origin/main~2`, the ref is `origin/main`.
        let name = typed.split(['~', '^']).next().unwrap_or(typed);
        let full_name = commits::full_name(checkout.git_cwd(), name)?;
        let on_remote = match &full_name {
            Some(full_name) => full_name.strip_prefix("refs/remotes/"),
            None => Some(name).filter(|name| !name.contains([':', '{', '*'])),
        };
        let refs = PullRequestRefs::read(&checkout.common_dir)?;
        let split = on_remote.and_then(|name| remotes.split(name));
        Ok(Self {
            typed: Some(typed.into()),
            to_fetch: split.map(|(remote, name)| RemoteRef::seen_as(&refs, remote, name)),
        })
    }

    pub fn revision(&self) -> &str {
        self.typed.as_deref().unwrap_or("HEAD")
    }

    /// What it means now.
    pub fn start(&self, checkout: &Checkout) -> Result<BranchStart> {
        let (dir, typed) = (checkout.git_cwd(), self.revision());
        let commit = if self.typed.is_some() { commits::named(dir, typed)? } else { commits::head(dir)? };
        let commit = commit.ok_or_else(|| self.no_commit())?;
        let full_name = commits::full_name(dir, typed)?;
        let here = pull_request::checkout::around(&checkout.root)?.map(|here| here.number);
        let refs = PullRequestRefs::read(&checkout.common_dir)?;
        let is_head = typed == "HEAD" || typed == "@";
        let pull_request = match &full_name {
            _ if is_head && here.is_some() => here,
            Some(name) if !name.starts_with("refs/tags/") => refs.of_ref(name)?,
            _ => pull_request::commit::of(&checkout.common_dir, &commit, here)?,
        };
        let label = match &full_name {
            _ if !is_head => typed,
            Some(branch) => branch.trim_start_matches("refs/heads/"),
            None => commits::short(&commit),
        };
        let name = self.to_fetch.as_ref().map(|theirs| &theirs.theirs).or(full_name.as_ref());
        let branch = name.and_then(|name| name.strip_prefix("refs/heads/")).map(str::to_owned);
        Ok(BranchStart { label: label.to_owned(), commit, branch, pull_request })
    }

    fn no_commit(&self) -> Failure {
        match self.revision() {
            "HEAD" => Code::NotFound
                .because("HEAD has no commit for a new branch to start from")
                .hint("make a commit first, or name one with --base"),
            typed => Code::NotFound.because(format!("this repository has no branch, tag or commit {}", show(typed))),
        }
    }
}

impl BranchStart {
    /// Goes on from `HEAD` to what `git pull` would bring, if that is a fast-forward. The local branch stays.
    pub fn fast_forward_to_upstream(&mut self, checkout: &Checkout) -> Result<()> {
        let (dir, Some(theirs)) = (checkout.git_cwd(), self.upstream(checkout)?) else { return Ok(()) };
        let has_answered = match theirs.fetch_with_timeout(dir, TIMEOUT) {
            Ok(miss) => !matches!(miss, Some(FetchFailure::Unreachable(_))),
            // Esc skips the fetch, and not the worktree.
            Err(_) => {
                interrupt::set_requested(false);
                false
            }
        };
        if let Some(latest) = commits::of_ref(dir, &theirs.ours)?.filter(|latest| *latest != self.commit)
            && let (0, newer) = commits::count_apart(dir, &self.commit, &latest)?
        {
            self.label = format!("{}, {} newer than {}", theirs.label, count(newer, "commit"), self.label);
            self.commit = latest;
        }
        if !has_answered {
            self.label += &format!(" ({} has not answered)", theirs.remote);
        }
        Ok(())
    }

    /// The branch of `origin` or `upstream` that this one tracks.
    fn upstream(&self, checkout: &Checkout) -> Result<Option<RemoteRef>> {
        let config = GitConfig::of(&checkout.common_dir)?;
        let setting = |key| config.of_branch(self.branch.as_deref()?, key);
        let remote = setting("remote").filter(|remote| OWN_REMOTES.contains(remote));
        let name = setting("merge").and_then(|name| name.strip_prefix("refs/heads/"));
        Ok(remote.zip(name).map(|(remote, name)| RemoteRef::branch(remote, name)))
    }
}
