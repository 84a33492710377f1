//! What git's reflog tells about the commits that were made in one place.

use std::path::Path;

use anyhow::Result;

use crate::git::command::{GitCommand, git};
use crate::git::{commits, reflog};

/// Whether `branch` has a commit that was made on it. One that has none is not merged, but has yet to begin.
pub fn has_own_commit(dir: &Path, branch: &str) -> Result<bool> {
    let name = format!("refs/heads/{branch}");
    let mut own = None;
    for entry in reflog::read(git(dir, &[]), &name)? {
        let is_rebased = own.is_some() && entry.action.contains("(finish)");
        if is_rebased || entry.is_own_work() {
            own = Some(entry.commit);
        }
    }
    own.map_or(Ok(false), |own| commits::includes(dir, &name, &own))
}

/// The commits that were made on a detached `HEAD`, and then left by switching to something else.
/// `git` is for that checkout, and has no arguments yet.
pub fn left_behind(git: GitCommand) -> Result<Vec<String>> {
    let (mut left, mut has_committed) = (Vec::new(), false);
    for entry in reflog::read(git, "HEAD")? {
        match entry.action.strip_prefix("checkout: moving from ").and_then(|rest| rest.split(' ').next()) {
            None => has_committed |= entry.is_own_work(),
            // It was given a branch.
            Some(from) if from == entry.commit => {}
            Some(from) => {
                let was_detached =
                    from.len() == entry.commit.len() && from.bytes().all(|byte| byte.is_ascii_hexdigit());
                left.extend((was_detached && has_committed).then(|| from.to_owned()));
                has_committed = false;
            }
        }
    }
    Ok(left)
}
