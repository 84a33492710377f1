//! What git knows about files that no longer lie in their checkout: which it can bring back, and which it ignores.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::repository::{GitEntries, GitFolder};
use crate::git::command::{self, GitCommand, path_of};
use crate::git::listing::FileMode;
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
    pub fn restorable<'a>(&self, top: &Path, files: &[&'a Path], tracked: &GitEntries) -> Result<HashSet<&'a Path>> {
        // Where even git's own files are executable, the bit says nothing.
        let is_executable =
            |file: &Path| file.symlink_metadata().is_ok_and(|own| own.is_file() && copy::is_executable(&own));
        let dot_git = if top.join(".git").exists() { top } else { self.checkout }.join(".git");
        let has_modes = cfg!(unix) && !is_executable(&dot_git) && !is_executable(&dot_git.join("HEAD"));
        let has_its_mode = |path: &&Path| {
            let is_like = |mode: &str| is_executable(&top.join(path)) == (mode == FileMode::Executable.octal());
            tracked.get(*path).is_some_and(|(mode, _)| !has_modes || is_like(mode))
        };
        let (mut converted, plain): (Vec<_>, Vec<_>) =
            files.iter().copied().filter(has_its_mode).partition(|path| top.join(path).is_symlink());

        let mut restorable = HashSet::new();
        for batch in plain.chunks(BATCH) {
            let hash = self.repository.git_in(top, &["hash-object", "--no-filters", "--"]);
            let objects = batch.iter().fold(hash, GitCommand::arg).line()?.unwrap_or_default();
            let mut objects = objects.lines();
            for &path in batch {
                match objects.next() == Some(&tracked[path].1) {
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
        let (index, mut same) = (command::scratch()?, Vec::new());
        let git = |args: &[&str]| {
            let whole = ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"];
            let git = self.repository.git_in(self.checkout, &[&whole, args].concat());
            git.env("GIT_INDEX_FILE", index.path().join("index")).for_pull_request(self.is_pull_request)
        };
        git(&["read-tree", commit]).run()?;
        for batch in files.chunks(BATCH) {
            let restored = command::scratch()?;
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
        let (check, mut ignored) = (["check-ignore", "--no-index", "-z", "--stdin"], HashSet::new());
        // Without the `./`, a name that starts with a colon would be an instruction.
        let check = self.repository.git_in(top, &check).reading(paths.map(|path| ("./", path)));
        let finished = check.each_whatever_the_status(|path| {
            ignored.insert(path_of(path.strip_prefix(b"./").unwrap_or(path)));
            Ok(())
        })?;
        // git also fails, silently, if nothing is ignored.
        if finished.stderr.contains("fatal:") {
            command::ensure_success(&finished)?;
        }
        Ok(ignored)
    }
}
