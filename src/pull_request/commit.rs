//! Whether a commit is a stranger's, where no branch says so.

use std::path::Path;

use anyhow::Result;

use super::refs::{self, PullRequestRefs};

/// The pull request that has `commit`, unless one of the user's branches, or a remote's own, has it too.
/// `here` is the pull request that the caller's checkout holds, whose commits no ref may have.
pub fn of(common_dir: &Path, commit: &str, here: Option<u64>) -> Result<Option<u64>> {
    let (refs, mut held_by) = (PullRequestRefs::read(common_dir)?, None);
    for name in refs.containing(commit)? {
        match refs.of_ref(&name)? {
            None if name.starts_with("refs/heads/") || name.starts_with("refs/remotes/") => return Ok(None),
            number => held_by = held_by.or(number),
        }
    }
    let fetched = refs::last_fetched(common_dir).into_iter().find(|(fetched, _)| fetched == commit);
    Ok(held_by.or(fetched.map(|(_, number)| number)).or(here))
}
