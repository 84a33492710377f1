//! What git knows about files that no longer lie in their checkout: which it can bring back, and which it ignores.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::git::command::{RunsGit, WorkTree};
use crate::git::folder::GitFolder;
use crate::git::listing::{self, FileMode, TrackedFiles};
use crate::git::scratch::{self, ScratchIndex};
use crate::worktree::copy;
use crate::worktree::merge::have_same_bytes;

/// So many paths fit on a command line on Windows, and so many files are checked out at a time.
const BATCH: usize = 100;

/// The commit that some files were checked out from.
pub struct SourceCommit<'a> {
    pub repository: GitFolder<'a>,
    pub commit: Option<&'a str>,
    /// Where git runs its filters, which may be scripts of the project.
    pub checkout: &'a Path,
    pub is_pull_request: bool,
}

impl SourceCommit<'_> {
    /// Which of `files` in `top` the commit has with the same bytes and mode, or a checkout would write so. A clean
    /// status does not prove that, since a filter may hide a part of a file.
    pub fn restorable<'a>(&self, top: &Path, files: &[&'a Path], tracked: &TrackedFiles) -> Result<HashSet<&'a Path>> {
        // Where even git's own files are executable, the bit says nothing.
        let is_executable =
            |file: &Path| file.symlink_metadata().is_ok_and(|own| own.is_file() && copy::is_executable(&own));
        let dot_git = if top.join(".git").exists() { top } else { self.checkout }.join(".git");
        let has_modes = cfg!(unix) && !is_executable(&dot_git) && !is_executable(&dot_git.join("HEAD"));
        let has_its_mode = |path: &&Path| {
            let is_like = |mode| is_executable(&top.join(path)) == (mode == FileMode::Executable);
            tracked.get(*path).is_some_and(|own| !has_modes || is_like(own.mode))
        };
        let (mut converted, plain): (Vec<_>, Vec<_>) =
            files.iter().copied().filter(has_its_mode).partition(|path| top.join(path).is_symlink());

        let mut restorable = HashSet::new();
        for batch in plain.chunks(BATCH) {
            let hash = self.with_files(top).git(&["hash-object", "--no-filters", "--"]);
            let objects = hash.args(batch).line()?.unwrap_or_default();
            let mut objects = objects.lines();
            for &path in batch {
                match objects.next() == Some(&tracked[path].object) {
                    true => drop(restorable.insert(path)),
                    false => converted.push(path),
                }
            }
        }
        restorable.extend(self.as_checked_out(top, &converted)?);
        Ok(restorable)
    }

    /// Which of `files` are what git writes, with its line endings and filters.
    fn as_checked_out<'a>(&self, top: &Path, files: &[&'a Path]) -> Result<Vec<&'a Path>> {
        let Some(commit) = self.commit.filter(|_| !files.is_empty()) else { return Ok(Vec::new()) };
        let (index, mut same) = (ScratchIndex::new()?, Vec::new());
        let git = |args: &[&str]| {
            let git = self.with_files(self.checkout).git(args).env("GIT_NO_REPLACE_OBJECTS", "1");
            index.use_for(git).for_pull_request(self.is_pull_request)
        };
        git(&["read-tree", commit]).run()?;
        for batch in files.chunks(BATCH) {
            let restored = scratch::folder()?;
            let check_out = git(&["checkout-index", "-z", "--stdin", "--prefix"]).arg(restored.path().join(""));
            // A file that a filter fails on is not written, and so is kept.
            check_out.reading(batch.iter().map(|path| ("", *path))).succeeds()?;
            same.extend(batch.iter().filter(|path| {
                let (ours, theirs) = (top.join(path), restored.path().join(path));
                match (ours.read_link().ok(), theirs.read_link().ok()) {
                    (None, None) => have_same_bytes(&ours, &theirs),
                    (ours, theirs) => ours == theirs,
                }
            }));
        }
        Ok(same)
    }

    /// Which of `paths` in `top` are ignored, by the repository's rules and the `.gitignore` files in `top`.
    pub fn ignored<'a>(&self, top: &Path, paths: impl Iterator<Item = &'a Path>) -> Result<HashSet<PathBuf>> {
        let paths = Vec::from_iter(paths);
        let answers = listing::are_ignored(self.with_files(top), &paths)?;
        Ok(paths.into_iter().zip(answers).filter(|(_, is_ignored)| *is_ignored).map(|(path, _)| path.into()).collect())
    }

    fn with_files<'a>(&'a self, dir: &'a Path) -> WorkTree<'a> {
        WorkTree { git_dir: self.repository.0, dir }
    }
}
