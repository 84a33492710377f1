//! Giving refs to the commits and the staged changes that only git's record of a worktree holds, so that `git gc`
//! leaves them. It can be repeated.

use std::path::Path;

use anyhow::Result;

use super::folder::KeptFolder;
use crate::git::command::RunsGit;
use crate::git::commits::{self, short};
use crate::git::folder::GitFolder;
use crate::git::listing::{self, SET_ENTRIES, TrackedFiles};
use crate::git::scratch::ScratchIndex;

/// The name of the ref for the staged changes. The others are named after their commits.
pub const STAGED: &str = "staged";

pub fn save_unshared(kept: &KeptFolder, record: GitFolder, doomed_branch: Option<&str>) -> Result<()> {
    let hold = |commit: &String| record.git(&["update-ref", &kept.ref_named(short(commit)), commit]).run();
    record.unshared_commits(doomed_branch)?.iter().try_for_each(hold)
}

/// Makes a commit of the index, unless all that it changes in `head` is staged in the git folder `other` too.
pub fn save_staged(kept: &KeptFolder, record: GitFolder, head: Option<&str>, other: Option<&Path>) -> Result<()> {
    if !record.0.join("index").exists() {
        return Ok(());
    }
    let (staged, committed) = (staged_in(record)?, listing::all_in(record, head)?);
    if staged == committed {
        return Ok(());
    }
    let elsewhere = other.map_or(Ok(TrackedFiles::new()), |other| staged_in(GitFolder(other)))?;
    let is_known = |path| [&committed, &elsewhere].iter().any(|known| known.get(path) == staged.get(path));
    if staged.keys().chain(committed.keys()).all(is_known) {
        return Ok(());
    }
    // git writes no tree from an index that has a conflict.
    let index = ScratchIndex::new()?;
    index.use_for(record.git(&SET_ENTRIES)).reading(staged.iter().map(|(path, own)| own.entry(0, path))).run()?;
    let write_tree = index.use_for(record.git(&["write-tree", "--missing-ok"]));
    let commit = commits::create(record, write_tree, head.as_slice(), "Staged changes")?;
    record.git(&["update-ref", &kept.ref_named(STAGED), &commit]).run()
}

/// Of a conflict, it has our side.
fn staged_in(folder: GitFolder) -> Result<TrackedFiles> {
    let ours = listing::index_entries(folder)?.into_iter().filter(|entry| entry.is_ours);
    Ok(ours.map(|entry| (entry.path, entry.tracked)).collect())
}
