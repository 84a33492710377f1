//! What git's reflog tells about the commits that were made in one place.

use std::path::Path;

use anyhow::Result;

use crate::git::command::git;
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
