//! A git folder, asked without its working tree, which a submodule or a deleted worktree may lack.

use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::command::{GitCommand, RunsGit, WorkTree};

/// That of a whole repository, or git's record of a linked worktree.
#[derive(Clone, Copy)]
pub struct GitFolder<'a>(pub &'a Path);

pub fn is_git_folder(dir: &Path) -> bool {
    dir.join("HEAD").is_file() && dir.join("objects").is_dir() && dir.join("refs").is_dir()
}

impl RunsGit for GitFolder<'_> {
    fn git(self, args: &[&str]) -> GitCommand {
        WorkTree { git_dir: self.0, dir: self.0 }.git(args).env("GIT_NO_REPLACE_OBJECTS", "1")
    }
}

impl GitFolder<'_> {
    pub fn has_staged_changes(self) -> Result<bool> {
        let compare = ["diff-index", "--cached", "--quiet", "--ignore-submodules=none", "HEAD", "--"];
        Ok(self.0.join("index").exists() && !self.git(&compare).succeeds()?)
    }

    /// The git folders of its submodules, by their paths from this one. They stay when a submodule is no longer checked out.
    pub fn submodules(self) -> Result<Vec<PathBuf>> {
        let (modules, mut found) = (self.0.join("modules"), Vec::new());
        if !modules.exists() {
            return Ok(found);
        }
        let mut entries = WalkDir::new(modules).into_iter();
        while let Some(entry) = entries.next().transpose()? {
            if entry.file_type().is_dir() && is_git_folder(entry.path()) {
                found.push(entry.path().strip_prefix(self.0)?.to_owned());
                entries.skip_current_dir();
            }
        }
        Ok(found)
    }
}
