//! Copying ignored files to a worktree. Nothing is replaced.
//!
//! A file is copied only if git ignores it in both checkouts, so that no secret can be committed. The names wait in a
//! temporary file and are taken a batch at a time, which bounds the memory.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::tally::{IncludedTally, Omission};
use crate::git::checkout::Checkout;
use crate::git::command::path_of;
use crate::git::listing::{self, TrackedFiles};
use crate::git::nested::{self, WalkEntry};
use crate::system::paths::{self, folder_of};
use crate::system::{parallel, whole_file};
use crate::worktree::copy::{Copier, Links, VIRTUALENV_MARK};
use crate::worktree::draft::is_real_folder;

const BATCH: usize = 8192;

pub struct Inclusion<'a> {
    source: &'a Checkout,
    root: &'a Path,
    copier: Copier<'a>,
    /// What the new worktree tracks, which a sparse checkout does not have on the disk.
    tracked: TrackedFiles,
    folders: HashMap<PathBuf, FolderState>,
    tally: IncludedTally,
}

#[derive(Clone, Copy)]
enum FolderState {
    /// The worktree lacks it, so nothing in it can be in the way.
    New,
    Present,
    /// Nothing below it is copied.
    Omitted(Omission),
    Virtualenv,
}

impl<'a> Inclusion<'a> {
    pub fn new(source: &'a Checkout, root: &'a Path) -> Result<Self> {
        let (copier, tracked) = (Copier::new(&source.root, root, Links::Adjusted)?, listing::in_index(root)?);
        Ok(Self { source, root, copier, tracked, folders: HashMap::new(), tally: IncludedTally::default() })
    }

    /// Copies what `find` hands on.
    pub fn copy_all(
        mut self,
        find: impl FnOnce(&mut dyn FnMut(WalkEntry) -> Result<()>) -> Result<()>,
    ) -> Result<IncludedTally> {
        let (mut rules, mut others) = (Vec::new(), BufWriter::new(tempfile::tempfile()?));
        find(&mut |inside| {
            match inside {
                WalkEntry::File(file) if file.ends_with(".gitignore") => rules.push(file),
                WalkEntry::File(file) => others.write_all(&[file.as_os_str().as_encoded_bytes(), b"\0"].concat())?,
                WalkEntry::OtherWorktree(dir) if paths::same_file(&self.source.root.join(&dir), self.root) => {}
                WalkEntry::OtherWorktree(dir) => self.tally.omit(Omission::OtherWorktree, &dir),
            }
            Ok(())
        })?;
        // These go first, because they have a say in whether the others are ignored.
        self.copy_batch(rules)?;
        self.put_in_place()?;
        let mut others = others.into_inner()?;
        others.rewind()?;
        let mut names = BufReader::new(others).split(0).map(|name| name.map(|name| path_of(&name))).peekable();
        while names.peek().is_some() {
            self.copy_batch(names.by_ref().take(BATCH).collect::<io::Result<_>>()?)?;
        }
        self.put_in_place()?;
        Ok(self.tally)
    }

    fn put_in_place(&mut self) -> Result<()> {
        for taken in self.copier.put_in_place()? {
            self.tally.copied = self.tally.copied.saturating_sub(1);
            self.tally.omit(Omission::InTheWay, &taken);
        }
        Ok(())
    }

    fn copy_batch(&mut self, mut files: Vec<PathBuf>) -> Result<()> {
        files.retain(|file| {
            let omission = match self.state_of(folder_of(file)) {
                FolderState::Virtualenv => return false,
                FolderState::Omitted(omission) => omission,
                _ if self.tracked.contains_key(file) => Omission::InTheWay,
                _ => return true,
            };
            self.tally.omit(omission, file);
            false
        });
        let mut files = self.ignored_in_both(files)?;
        files.retain(|file| {
            let may_be_taken = matches!(self.state_of(folder_of(file)), FolderState::Present);
            let is_taken = may_be_taken && paths::exists_no_follow(&self.root.join(file));
            is_taken.then(|| self.tally.omit(Omission::InTheWay, file)).is_none()
        });
        for (file, outcome) in files.iter().zip(self.copier.copy(&files)?) {
            self.tally.count(file, outcome)?;
        }
        Ok(())
    }

    fn state_of(&mut self, folder: &Path) -> FolderState {
        let Some(parent) = folder.parent() else { return FolderState::Present };
        if let Some(&state) = self.folders.get(folder) {
            return state;
        }
        let (old, new) = (self.source.root.join(folder), self.root.join(folder));
        let state = match self.state_of(parent) {
            above @ (FolderState::Omitted(_) | FolderState::Virtualenv) => above,
            _ if old.join(VIRTUALENV_MARK).exists() && !self.tracked.contains_key(&folder.join(VIRTUALENV_MARK)) => {
                self.tally.virtualenvs.add(folder);
                FolderState::Virtualenv
            }
            _ if self.tracked.contains_key(folder) => FolderState::Omitted(Omission::InTheWay),
            // git takes a worktree that has lost its repository for an ordinary folder.
            _ if nested::is_other_worktree(self.source, &old) => FolderState::Omitted(Omission::OtherWorktree),
            FolderState::Present if is_real_folder(&new) => FolderState::Present,
            FolderState::Present if paths::exists_no_follow(&new) => FolderState::Omitted(Omission::InTheWay),
            _ => FolderState::New,
        };
        self.folders.insert(folder.to_owned(), state);
        state
    }

    fn ignored_in_both(&mut self, files: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        if files.is_empty() {
            return Ok(files);
        }
        let (from, to) = (&self.source.root, self.root);
        let (in_source, in_worktree) =
            parallel::join(|| listing::are_ignored(from, &files), || listing::are_ignored(to, &files));
        let mut ignored = Vec::new();
        for (file, answers) in files.into_iter().zip(in_source?.into_iter().zip(in_worktree?)) {
            match answers {
                // It came along as an untracked change.
                (false, _) if paths::exists_no_follow(&to.join(&file)) => {}
                (false, _) => self.tally.omit(Omission::NotIgnoredInSource, &file),
                (true, false) if !ignores_its_folder(&from.join(&file)) => {
                    self.tally.omit(Omission::NotIgnoredInWorktree, &file);
                }
                (true, _) => ignored.push(file),
            }
        }
        Ok(ignored)
    }
}

/// Caches and husky hide themselves with a `.gitignore` of `*`, which does the same wherever it is put.
fn ignores_its_folder(file: &Path) -> bool {
    let is_rule = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let ends_with_star = |text: String| text.lines().rfind(is_rule) == Some("*");
    file.ends_with(".gitignore")
        && !file.is_symlink()
        && whole_file::text(file).is_ok_and(|text| text.is_some_and(ends_with_star))
}
