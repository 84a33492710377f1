//! A pull request is a stranger's code. It is trusted only by a decision that the user saved for its own worktree.
//! Until then pi's file has a refusal for it, which also holds after `/reload` and in a pi without pi-cwd.

use std::path::Path;

use anyhow::{Context, Result};

use super::file;
use super::saved::{self, SavedTrust, TrustEntries};
use crate::git::checkout::Checkout;
use crate::git::command::QUICK;
use crate::git::pull_request_mark::{self, PullRequestCheckout};
use crate::git::{commits, head, pull_request_commit};
use crate::session::Store;
use crate::system::paths;

/// The pull request's checkout that `dir` lies in, unless the user has trusted that.
pub fn untrusted_at(store: &Store, dir: &Path) -> Option<PullRequestCheckout> {
    let dir = paths::real_on_drive(dir).unwrap_or_else(|_| dir.to_owned());
    around(&dir).filter(|checkout| !is_trusted(store, &checkout.root, &dir))
}

/// `dir` lies in the pull request's checkout at `root`.
pub fn is_trusted(store: &Store, root: &Path, dir: &Path) -> bool {
    saved::saved(store, dir).is_some_and(|(saved_for, trusted)| trusted && saved_for.starts_with(root))
        && !are_decisions_older(store, root)
}

/// Whether the user has trusted the checkout at `root`, or any directory in it.
pub fn is_any_part_trusted(store: &Store, root: &Path) -> Result<bool> {
    let is_trusted = saved::read(store)?.iter().any(|(dir, trusted)| *trusted == Some(true) && lies_in(root, dir));
    Ok(is_trusted && !are_decisions_older(store, root))
}

/// Marks a new worktree as a pull request's, and saves the refusal in place of what was decided for an earlier one at
/// its path. The mark comes last, so that doing this again never takes back a decision for this worktree.
pub fn mark_and_refuse(store: &Store, record: &Path, root: &Path, number: u64) -> Result<()> {
    if pull_request_mark::in_record(record).is_none() {
        refuse(store, root, true)?;
        pull_request_mark::mark_record(record, number)?;
    }
    Ok(())
}

/// Saves the refusal for a pull request's worktree that has no decision: one that the user made with git, or that an
/// earlier release made. A main checkout gets none, since that would outlast the pull request's stay there.
pub fn refuse_unless_decided(store: &Store, dir: &Path) -> Result<()> {
    let Some(PullRequestCheckout { root, pull_request }) = around(&paths::real_on_drive(dir)?) else { return Ok(()) };
    let Some(worktree) = Checkout::around(&root).filter(|checkout| checkout.is_linked) else { return Ok(()) };
    let is_outdated = are_decisions_older(store, &root);
    if is_outdated || SavedTrust::of(&saved::read(store)?).own(&key(&root)).is_none() {
        refuse(store, &root, is_outdated)?;
    }
    if pull_request_mark::around(&root).is_none() {
        pull_request_mark::mark_record(&worktree.git_dir(), pull_request)?;
    }
    Ok(())
}

/// Takes out the decisions for a pull request's worktree that has been removed.
pub fn forget(store: &Store, root: &Path) -> Result<()> {
    file::change(store, |entries| remove_all_in(root, entries))
}

fn around(dir: &Path) -> Option<PullRequestCheckout> {
    pull_request_mark::around(dir).or_else(|| {
        // `git worktree add PATH origin/pr/12` makes a worktree with no branch to tell by.
        let worktree = Checkout::around(dir).filter(|own| own.is_linked && head::branch(&own.git_dir()).is_none())?;
        let commit = commits::head(&worktree.root).ok()??;
        let pull_request = pull_request_commit::of(&worktree, &commit, None, QUICK).ok()??;
        Some(PullRequestCheckout { root: worktree.root, pull_request })
    })
}

fn refuse(store: &Store, root: &Path, replaces_decisions: bool) -> Result<()> {
    let edit = |entries: &mut TrustEntries| {
        if replaces_decisions {
            remove_all_in(root, entries);
        }
        entries.entry(key(root)).or_default().get_or_insert(false);
    };
    file::change(store, edit).context("cannot save that the pull request is untrusted")
}

/// Whether pi's file was last written before the worktree at `root` was made, or that is not made yet. What the file
/// says of that path then was meant for an earlier worktree.
fn are_decisions_older(store: &Store, root: &Path) -> bool {
    let written = |file: &Path| file.metadata().and_then(|metadata| metadata.modified()).ok();
    let Some(checkout) = Checkout::around(root).filter(|checkout| checkout.root == root) else { return true };
    let made = written(&checkout.git_dir().join("commondir"));
    written(&saved::file(store)).zip(made).is_some_and(|(decided, made)| decided < made)
}

fn remove_all_in(root: &Path, entries: &mut TrustEntries) {
    entries.retain(|dir, _| !lies_in(root, dir));
}

fn lies_in(root: &Path, dir: &str) -> bool {
    paths::below(&key(root), dir).is_some()
}

fn key(dir: &Path) -> String {
    paths::as_trust_key(dir).unwrap_or_else(|_| dir.to_owned()).to_string_lossy().into_owned()
}
