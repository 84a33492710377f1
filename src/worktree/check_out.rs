//! Having git write all the files of a worktree or a submodule to a [`Draft`].

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::draft::Draft;
use crate::git::command::{GitCommand, RunsGit, WorkTree, fields, path_of};
use crate::git::listing::SET_ENTRIES;
use crate::system::busy;

#[derive(Clone, Copy)]
pub struct DraftCheckout<'a> {
    pub draft: &'a Draft,
    pub git_dir: &'a Path,
    pub is_pull_request: bool,
}

impl RunsGit for DraftCheckout<'_> {
    fn git(self, args: &[&str]) -> GitCommand {
        // On Windows, the draft may take a path past the length that git allows by default.
        let git = WorkTree { git_dir: self.git_dir, dir: &self.draft.top }.git(args).setting("core.longpaths=true");
        // A partial clone has to fetch the files.
        git.online().for_pull_request(self.is_pull_request)
    }
}

impl DraftCheckout<'_> {
    /// The files of `HEAD`, and an index for them. What the user has staged since an earlier try stays staged.
    pub fn files_of_head(&self) -> Result<()> {
        let (index, beside) = (self.git_dir.join("index"), Draft::inside(self.git_dir)?);
        let new_index = beside.top.join("index");
        let git = |args: &[&str]| self.git(args).env("GIT_INDEX_FILE", &new_index);
        git(&["read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD"]).run()?;
        if index.exists() {
            let mut staged = Vec::new();
            self.git(&["diff-index", "--cached", "-z", "--diff-filter=AMT", "HEAD", "--"]).write_to(&mut staged)?;
            git(&SET_ENTRIES).reading(entries_in(&staged).iter().map(|(entry, path)| (entry, &**path))).run()?;
        }
        Ok(busy::retry(|| fs_err::rename(&new_index, &index))?)
    }

    /// The files that the index has, which may be staged or in conflict.
    pub fn files_of_index(&self) -> Result<()> {
        self.git(&["checkout-index", "--all", "--index"]).run()?;
        // Before version 2.36, git has also written the files that a sparse checkout leaves out.
        if self.git_dir.join("info/sparse-checkout").exists() {
            self.git(&["sparse-checkout", "reapply"]).succeeds()?;
        }
        // A file in conflict has several versions in the index, and none of them has been written.
        let mut conflicts = BTreeSet::new();
        self.git(&["ls-files", "-z", "--unmerged"]).each(|record| {
            let ([_, _, stage], file) = fields(record)?;
            // A file that both sides have deleted has only their ancestor's version.
            conflicts.extend((stage != "1").then_some(file));
            Ok(())
        })?;
        for file in conflicts {
            let write = |version: &str| self.git(&["--literal-pathspecs", "checkout", version, "--"]).arg(&file).run();
            write("--merge").or_else(|_| write("--ours")).or_else(|_| write("--theirs"))?;
        }
        Ok(())
    }
}

/// Each change in git's raw format is `:MODE MODE OBJECT OBJECT LETTER` and a path. The new version is the second.
fn entries_in(raw: &[u8]) -> Vec<(String, PathBuf)> {
    let records: Vec<_> = raw.split(|&byte| byte == 0).collect();
    let entry = |pair: &[&[u8]]| {
        let words: Vec<_> = str::from_utf8(pair[0]).ok()?.split(' ').collect();
        Some((format!("{} {} 0\t", words.get(1)?, words.get(3)?), path_of(pair[1])))
    };
    records.chunks_exact(2).filter_map(entry).collect()
}
