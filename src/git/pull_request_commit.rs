//! Whether a commit is a stranger's, where no branch or mark says so and git has to be asked.

use std::time::Duration;

use anyhow::Result;

use super::checkout::Checkout;
use super::command::git;
use super::pull_request_mark::{self, PullRequestRefs};

/// The pull request that has `commit`, unless one of the user's branches, or a remote's own, has it too.
/// `here` is the pull request that `checkout` holds, whose commits no ref may have.
pub fn of(checkout: &Checkout, commit: &str, here: Option<u64>, deadline: Duration) -> Result<Option<u64>> {
    let refs = PullRequestRefs::read(&checkout.common_dir);
    let list = |options: &[&str]| {
        git(checkout.place_for_git(), &[&["for-each-ref", "--format=%(refname)"], options].concat())
            .within(deadline)
            .text()
    };
    let fetched = [&checkout.git_dir(), &checkout.common_dir].map(|dir| pull_request_mark::last_fetched(dir, commit));
    let without_ref = fetched[0].or(fetched[1]).or(here);
    // Listing the refs is quick, and looking through their histories is not.
    if without_ref.is_none() && list(&[])?.lines().all(|name| refs.of_ref(name).is_none()) {
        return Ok(None);
    }
    let holders = list(&["--contains", commit])?;
    let is_branch = |name: &str| name.starts_with("refs/heads/") || name.starts_with("refs/remotes/");
    if holders.lines().any(|name| is_branch(name) && refs.of_ref(name).is_none()) {
        return Ok(None);
    }
    Ok(holders.lines().find_map(|name| refs.of_ref(name)).or(without_ref))
}
