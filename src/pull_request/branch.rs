//! A pull request's local branch: whether the remote has had all its commits, and what goes when it is deleted.

use anyhow::Result;

use super::checkout::safe_git_cwd;
use super::refs::{self, OUR_COPIES, PullRequestRefs};
use crate::git::checkout::Checkout;
use crate::git::command::git;
use crate::git::config::{self, GitConfig};
use crate::git::{commits, reflog};

/// In a pull request's branch's section: a tip that the remote had. After a forced push, no ref says so any more.
const FETCHED_TIP: &str = "piCwdFetched";

/// Whether the tip of a pull request's branch is a commit that the pull request has, or once had. It asks no remote.
pub fn came_from_remote(checkout: &Checkout, branch: &str) -> Result<bool> {
    let (dir, refs) = (checkout.git_cwd(), PullRequestRefs::read(&checkout.common_dir)?);
    let Some(tip) = commits::of_branch(dir, branch)? else { return Ok(false) };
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
    let log = reflog::read(dir, &format!("refs/heads/{branch}"))?;
    Ok(log.last().is_some_and(|entry| entry.commit == tip && is_from_it(&entry.action)))
}

/// To be called before a fetch, which may take away the proof.
pub fn remember_if_from_remote(checkout: &Checkout, branch: &str, tip: &str) -> Result<()> {
    let is_known = GitConfig::of(&checkout.common_dir)?.of_branch(branch, FETCHED_TIP) == Some(tip);
    if !is_known && came_from_remote(checkout, branch)? {
        config::set_for_branch(checkout.git_cwd(), branch, FETCHED_TIP, tip)?;
    }
    Ok(())
}

/// Deletes our copies of a pull request, unless a branch still holds it.
pub fn delete_unused_copies(checkout: &Checkout, number: u64) -> Result<()> {
    let (dir, refs) = (safe_git_cwd(checkout), PullRequestRefs::read(&checkout.common_dir)?);
    let listing = git(&dir, &["for-each-ref", "--format=%(refname)", "refs/heads", OUR_COPIES]).text()?;
    let holders: Vec<_> = listing.lines().filter(|name| refs.by_settings(name) == Some(number)).collect();
    if holders.iter().all(|name| name.starts_with(OUR_COPIES)) {
        holders.iter().try_for_each(|copy| git(&dir, &["update-ref", "-d", copy]).run())?;
    }
    Ok(())
}
