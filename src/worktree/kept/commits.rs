//! Giving refs to the commits and the staged changes that only git's record of a worktree holds, so that `git gc`
//! leaves them. It can be repeated.

use std::path::Path;

use anyhow::Result;

use super::folder::KeptFolder;
use super::repository::{GitEntries, GitFolder};
use crate::git::command;
use crate::git::commits::short;
use crate::git::listing::SET_ENTRIES;

/// The name of the ref for the staged changes. The others are named after their commits.
pub const STAGED: &str = "staged";

pub fn hold_unshared(kept: &KeptFolder, record: GitFolder, doomed_branch: Option<&str>) -> Result<()> {
    let hold = |commit: &String| record.git(&["update-ref", &kept.ref_named(short(commit)), commit]).run();
    record.unshared_commits(doomed_branch)?.iter().try_for_each(hold)
}

/// Makes a commit of the index, unless all that it changes in `head` is staged in the git folder `other` too.
pub fn hold_staged(kept: &KeptFolder, record: GitFolder, head: Option<&str>, other: Option<&Path>) -> Result<()> {
    if !record.0.join("index").exists() {
        return Ok(());
    }
    let (staged, committed) = (record.in_index()?, record.in_commit(head)?);
    if staged == committed {
        return Ok(());
    }
    let elsewhere = other.map_or(Ok(GitEntries::new()), |other| GitFolder(other).in_index())?;
    let is_known = |path| [&committed, &elsewhere].iter().any(|known| known.get(path) == staged.get(path));
    if staged.keys().chain(committed.keys()).all(is_known) {
        return Ok(());
    }
    // git writes no tree from an index that has a conflict.
    let scratch = command::scratch()?;
    let with_new_index = |args: &[&str]| {
        record
            .git(&[&["-c", "core.splitIndex=false"], args].concat())
            .env("GIT_INDEX_FILE", scratch.path().join("index"))
    };
    let entries = staged.iter().map(|(path, (mode, object))| (format!("{mode} {object}\t"), &**path));
    with_new_index(&SET_ENTRIES).reading(entries).run()?;
    let tree = with_new_index(&["write-tree", "--missing-ok"]).text()?;
    let mut commit = vec!["-c", "user.name=pi-cwd", "-c", "user.email=pi-cwd@localhost", "commit-tree"];
    commit.extend(["--no-gpg-sign", "-m", "Staged changes", tree.trim_end()]);
    commit.extend(head.iter().flat_map(|head| ["-p", head]));
    record.git(&["update-ref", &kept.ref_named(STAGED), record.git(&commit).text()?.trim_end()]).run()
}
