//! What git's reflog tells about the commits that were made in one place.

use std::path::Path;

use anyhow::Result;

use crate::git::command::{GitCommand, git};
use crate::git::commits;

/// How the reflog starts the line for a commit that was made there.
const OWN_WORK: [&str; 4] = ["commit", "cherry-pick", "revert", "am"];
pub const READ_REFLOG: [&str; 4] = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs"];

fn is_own_work(action: &str) -> bool {
    OWN_WORK.iter().any(|work| action.starts_with(work))
}

/// Each commit with the action that led to it, oldest first.
fn entries(reflog: &str) -> impl Iterator<Item = (&str, &str)> {
    reflog.lines().rev().filter_map(|line| line.split_once(' '))
}

/// Whether `branch` has a commit that was made on it. One that has none is not merged, but has yet to begin.
pub fn has_own_commit(dir: &Path, branch: &str) -> Result<bool> {
    let name = format!("refs/heads/{branch}");
    let reflog = git(dir, &READ_REFLOG).arg(&name).arg("--").text()?;
    let mut own = None;
    for (commit, action) in entries(&reflog) {
        let is_rebased = own.is_some() && action.contains("(finish)");
        if is_rebased || is_own_work(action) {
            own = Some(commit);
        }
    }
    own.map_or(Ok(false), |own| commits::includes(dir, &name, own))
}

/// The commits that were made on a detached `HEAD`, and then left by switching to something else.
/// `read_reflog` is [`READ_REFLOG`] in that checkout.
pub fn left_behind(read_reflog: GitCommand) -> Result<Vec<String>> {
    let reflog = read_reflog.arg("HEAD").arg("--").text()?;
    let (mut left, mut has_committed) = (Vec::new(), false);
    for (commit, action) in entries(&reflog) {
        match action.strip_prefix("checkout: moving from ").and_then(|rest| rest.split(' ').next()) {
            None => has_committed |= is_own_work(action),
            // It was given a branch.
            Some(from) if from == commit => {}
            Some(from) => {
                let was_detached = from.len() == commit.len() && from.bytes().all(|byte| byte.is_ascii_hexdigit());
                left.extend((was_detached && has_committed).then(|| from.to_owned()));
                has_committed = false;
            }
        }
    }
    Ok(left)
}
