//! The refusals over unfinished work in a git folder: the worktree's record, or a whole repository inside it.

use std::path::Path;

use anyhow::{Result, bail};

use crate::git::folder::GitFolder;
use crate::git::{commits, head};
use crate::system::error::{Code, Failure};
use crate::system::text::{quote, show};
use crate::worktree::kept::own_work::Tags;

/// A refusal that `--abandon` lifts.
pub fn unfinished_work(cause: String, remedy: &str) -> Failure {
    Code::Refused.because(cause).hint(format!("{remedy}; or add --abandon to end the task, and keep what it had"))
}

/// `place` is where the user knows the folder from: its checkout, if it has one.
pub fn ensure_no_unfinished_command(folder: GitFolder, place: &Path) -> Result<()> {
    let Some(command) = head::unfinished_command(folder.0)? else { return Ok(()) };
    let stop = if command == "bisect" { "reset" } else { "--abort" };
    let remedy = format!("finish it, or run `git -C {} {command} {stop}`", quote(place));
    bail!(unfinished_work(format!("a git {command} is unfinished in {}", show(place)), &remedy))
}

pub fn ensure_no_git_runs(folder: GitFolder, place: &Path) -> Result<()> {
    let lock = folder.0.join("index.lock");
    if lock.exists() {
        let hint = format!("let it finish; if no git is running, delete {}", show(lock));
        bail!(Code::Refused.because(format!("a git command is at work in {}", show(place))).hint(hint));
    }
    Ok(())
}

/// For a folder whose checkout is not there to be asked.
pub fn ensure_nothing_is_staged(folder: GitFolder, place: &Path) -> Result<()> {
    if folder.has_staged_changes()? {
        let cause = format!("git still has changes that were staged in {}", show(place));
        bail!(unfinished_work(cause, "restore that checkout, and commit or discard them"));
    }
    Ok(())
}

/// For a worktree's record. The refs that all worktrees share stay.
pub fn ensure_shared_refs_hold_all(record: GitFolder, place: &Path) -> Result<()> {
    let unshared = record.unshared_commits(None)?;
    let Some(commit) = unshared.first().map(|commit| commits::short(commit)) else { return Ok(()) };
    let cause = format!("{} has the commit {commit}, which is on no branch", show(place));
    bail!(unfinished_work(cause, &format!("give it one with `git branch NAME {commit}`")))
}

/// For a whole repository. A commit that a tag holds is usually a fetched release, and is kept if it is not.
pub fn ensure_others_hold_all(folder: GitFolder, place: &Path, twin: Option<&Path>) -> Result<()> {
    let Some(commit) = folder.unique_commit(twin, Tags::Fetched)? else { return Ok(()) };
    let (place, commit) = (show(place), commits::short(&commit));
    let cause = format!("the repository in {place} has the commit {commit}, which exists nowhere else");
    bail!(unfinished_work(cause, "push it, drop it if it is a stash, or move that repository out of the worktree"))
}
