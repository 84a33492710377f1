//! The refusal that we save in pi's `trust.json` for a worktree that holds a pull request. It also holds in a pi
//! without pi-cwd. pi's file goes by paths, so a record of ours says which code the refusal is for.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::checkout::{self, FOUND_MARK, MADE_MARK, PullRequestCheckout};
use crate::destination::renaming::Renaming;
use crate::git::checkout::Checkout;
use crate::git::commits;
use crate::git::folder::GitFolder;
use crate::session::Store;
use crate::state::{self, record};
use crate::system::paths;
use crate::system::text::digest;
use crate::transaction::erase;
use crate::trust::carry::Added;
use crate::trust::file;
use crate::trust::saved::{self, SavedTrust, TrustEntries};

/// It lies in the agent dir, because the refusal outlasts the worktree.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SavedRefusal {
    version: u32,
    commit: String,
    /// The decisions that pi's file had for the worktree's path, and for those below it.
    replaced: TrustEntries,
    /// The user has trusted the pull request since, so a refusal that is there now is the user's.
    is_overruled: bool,
}

/// Whether we have refused this pull request in this very worktree. Only then was a `true` for its path meant for it.
pub fn was_saved(store: &Store, PullRequestCheckout { checkout, number }: &PullRequestCheckout) -> bool {
    let marked = |mark| checkout::read_mark(&checkout.git_dir(), mark).map(|(number, _)| number);
    marked(MADE_MARK).is_some() || (marked(FOUND_MARK) == Some(*number) && file_for(store, &checkout.root).exists())
}

/// Saves the refusal for a worktree that we are making, and marks that. The mark comes last, so that doing this again
/// never takes back a decision for this worktree.
pub fn save_for_new(store: &Store, record: &Path, root: &Path, number: u64, commit: &str) -> Result<()> {
    if checkout::read_mark(record, MADE_MARK).is_none() {
        save(store, root, commit, true)?;
        fs_err::write(record.join(MADE_MARK), format!("{number}\n"))?;
    }
    Ok(())
}

/// Sees to it that a worktree with a pull request has a decision that was meant for that. A main checkout gets none.
pub fn ensure_saved(store: &Store, found: &PullRequestCheckout) -> Result<()> {
    let (root, record, is_new) = (&found.checkout.root, found.checkout.git_dir(), !was_saved(store, found));
    let (decision, earlier) = (own_decision(&saved::read(store)?, root), read(store, root)?);
    if let Some(earlier) = earlier.filter(|earlier| !is_new && decision == Some(true) && !earlier.is_overruled) {
        record::write(&file_for(store, root), &SavedRefusal { is_overruled: true, ..earlier })?;
    }
    let is_made = checkout::read_mark(&record, MADE_MARK).is_some();
    if !found.checkout.is_linked || (is_made && decision.is_some()) {
        return Ok(());
    }
    let Some(head) = commits::head(GitFolder(&record))? else { return Ok(()) };
    // A commit that `HEAD` still contains says more than a later one, which may be the user's own.
    let commit = match checkout::read_mark(&record, FOUND_MARK).filter(|_| !is_new) {
        Some((_, commit)) if checkout::has_unmerged(&record, &found.checkout.common_dir, &commit)? => commit,
        _ => head,
    };
    save(store, root, &commit, is_new)?;
    if !is_made {
        fs_err::write(record.join(FOUND_MARK), format!("{} {commit}\n", found.number))?;
    }
    Ok(())
}

/// Whether a refusal of ours is saved for `root`.
pub fn is_recorded(store: &Store, root: &Path) -> bool {
    file_for(store, root).exists()
}

/// For a directory in which nothing shows a pull request. Puts back what our refusal replaced, once its code is gone.
pub fn withdraw(store: &Store, root: &Path) -> Result<()> {
    let Some(ours) = read(store, root)? else { return Ok(()) };
    if let Some(now) = Checkout::at(root) {
        if checkout::has_unmerged(&now.git_dir(), &now.common_dir, &ours.commit)? {
            return Ok(());
        }
        erase::scratch(&now.git_dir().join(FOUND_MARK))?;
    }
    file::change(store, |entries| {
        if own_decision(entries, root) == Some(false) && !ours.is_overruled {
            entries.remove(&key(root));
            let since = std::mem::replace(entries, ours.replaced);
            entries.extend(since);
        }
    })?;
    Ok(erase::scratch(&file_for(store, root))?)
}

/// Takes out the decisions about a pull request whose worktree has been removed.
pub fn forget(store: &Store, root: &Path) -> Result<()> {
    let replaced = read(store, root)?.map(|ours| ours.replaced).unwrap_or_default();
    file::change(store, |entries| {
        entries.retain(|dir, _| !is_key_below(root, dir));
        entries.extend(replaced);
    })?;
    Ok(erase::scratch(&file_for(store, root))?)
}

/// Copies the record of each refusal of ours that a rename is about to add for a new path, so that it is withdrawn there
/// too. Of the decisions that it replaced, only the refusals go along.
pub fn carry(store: &Store, renamings: &[Renaming], added: &Added) -> Result<()> {
    let new_key = |old: &str| Some(key(&renamings.iter().find_map(|renaming| renaming.new_path_of(old))?));
    for old in saved::read(store)?.keys() {
        let Some(new) = new_key(old).filter(|new| added.get(new) == Some(&false)) else { continue };
        let Some(ours) = read(store, Path::new(old))? else { continue };
        let refusals = ours.replaced.iter().filter(|(_, trusted)| **trusted == Some(false));
        let replaced = refusals.filter_map(|(dir, refused)| Some((new_key(dir)?, *refused))).collect();
        record::write_durably(&file_for(store, Path::new(&new)), &SavedRefusal { replaced, ..ours })?;
    }
    Ok(())
}

pub fn is_key_below(root: &Path, dir: &str) -> bool {
    paths::below(&key(root), dir).is_some()
}

/// `is_new` says that the decisions for that path were meant for other code.
fn save(store: &Store, root: &Path, commit: &str, is_new: bool) -> Result<()> {
    let try_it = || {
        let (mut entries, earlier) = (saved::read(store)?, read(store, root)?);
        let decision = own_decision(&entries, root);
        entries.retain(|dir, _| is_key_below(root, dir));
        let is_users = |earlier: &SavedRefusal| earlier.is_overruled && decision == Some(false);
        let ours = SavedRefusal {
            version: record::VERSION,
            commit: commit.to_owned(),
            replaced: earlier.clone().filter(|earlier| !is_users(earlier)).map_or(entries, |earlier| earlier.replaced),
            is_overruled: !is_new && decision == Some(true),
        };
        if earlier.as_ref() != Some(&ours) {
            state::folder::create(&store.agent_dir, paths::folder_of(&file_for(store, root)))?;
            record::write_durably(&file_for(store, root), &ours)?;
        }
        if !is_new && decision.is_some() {
            return Ok(());
        }
        file::change(store, |entries| {
            entries.retain(|dir, _| !(is_new && is_key_below(root, dir)));
            entries.entry(key(root)).or_default().get_or_insert(false);
        })
    };
    try_it().context("cannot save that the pull request is untrusted")
}

fn read(store: &Store, root: &Path) -> Result<Option<SavedRefusal>> {
    record::read(&file_for(store, root))
}

fn file_for(store: &Store, root: &Path) -> PathBuf {
    store.state_dir().join("refusals").join(format!("{}.json", digest(key(root))))
}

fn own_decision(entries: &TrustEntries, root: &Path) -> Option<bool> {
    SavedTrust::of(entries).own(&key(root))
}

fn key(dir: &Path) -> String {
    paths::as_trust_key(dir).unwrap_or_else(|_| dir.to_owned()).to_string_lossy().into_owned()
}
