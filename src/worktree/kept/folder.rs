//! The folder that holds what one task or command has left: `pi-cwd-kept/NAME` in the repository's git folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indicatif::DecimalBytes;
use walkdir::WalkDir;

use super::own_work::KEPT_REFS;
use crate::git::command::RunsGit;
use crate::git::folder::GitFolder;
use crate::system::paths;
use crate::system::text::{digest, show};
use crate::worktree::discard;

const ALL_KEPT: &str = "pi-cwd-kept";

pub struct KeptFolder {
    pub common_dir: PathBuf,
    pub name: String,
}

impl KeptFolder {
    /// For what comes from the checkout `dir`. `occasion` tells it from the others that came from there.
    pub fn new(common_dir: &Path, dir: &Path, occasion: impl AsRef<OsStr>) -> Self {
        let start = dir.file_name().unwrap_or_default().to_string_lossy();
        // The name is a part of refs, too.
        let start: String = start.chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
        Self { common_dir: common_dir.to_owned(), name: format!("{start}-{}", &digest(occasion)[8..]) }
    }

    /// In the order of their names.
    pub fn all(common_dir: &Path) -> Vec<Self> {
        let folders = paths::entries(&common_dir.join(ALL_KEPT)).filter(|entry| entry.path().is_dir());
        let mut names: Vec<_> = folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names.into_iter().map(|name| Self { common_dir: common_dir.to_owned(), name }).collect()
    }

    pub fn path(&self) -> PathBuf {
        self.common_dir.join(ALL_KEPT).join(&self.name)
    }

    /// Stands for the top of the checkout.
    pub fn files(&self) -> PathBuf {
        self.path().join("files")
    }

    /// git's record of the worktree, in which its submodules' repositories lie.
    pub fn record(&self) -> PathBuf {
        self.path().join("git")
    }

    /// It is there until the sorting has ended, and the user has been told.
    pub fn note(&self) -> PathBuf {
        self.path().join("sorting.json")
    }

    pub fn ref_named(&self, name: &str) -> String {
        format!("{KEPT_REFS}/{}/{name}", self.name)
    }

    /// The full names of the refs that hold its commits and staged changes.
    pub fn refs(&self) -> Result<Vec<String>> {
        let list = GitFolder(&self.common_dir).git(&["for-each-ref", "--format=%(refname)", &self.ref_named("")]);
        Ok(list.text()?.lines().map(str::to_owned).collect())
    }

    /// Only its owner can look into it.
    pub fn create(&self) -> Result<()> {
        // In a repository that several users share, each has to be able to add a folder.
        fs_err::create_dir_all(self.common_dir.join(ALL_KEPT))?;
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(self.path()).with_context(|| format!("cannot make {}", show(self.path())))
    }

    pub fn bytes(&self) -> DecimalBytes {
        let entries = [self.files(), self.record()].into_iter().flat_map(WalkDir::new).flatten();
        let files = entries.filter(|entry| !entry.file_type().is_dir());
        DecimalBytes(files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum())
    }

    pub fn delete_refs(&self) -> Result<()> {
        self.refs()?.iter().try_for_each(|name| GitFolder(&self.common_dir).git(&["update-ref", "-d", name]).run())
    }

    /// This cannot be undone, so only the user may ask for it. The error is a file that is left.
    pub fn delete_files(&self) -> Result<(), PathBuf> {
        let first_left = || WalkDir::new(self.path()).contents_first(true).into_iter().flatten().next();
        discard::kept_folder(&self.path()).map_err(|_| first_left().map_or(self.path(), walkdir::DirEntry::into_path))
    }
}
