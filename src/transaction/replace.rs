//! Putting a new file in the place of a session's old one, which pi may append to at any moment.
//!
//! One rename does that, while the [`Tail`] holds the old file open. Some file systems, such as exFAT
//! and network shares on Windows, refuse to rename over an open file. There are two other ways:
//!
//! 1. A hard link holds the old file in place of the tail, which is closed for the rename.
//! 2. Without hard links, or if another program has the file open, the old file is first renamed out
//!    of the way. For that instant the name is free, and what pi appends starts a stray file without a
//!    header. Until the name leads to a session again, the file that was set aside is the session.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::disk;
use super::erase::{self, Piece};
use super::tail::Tail;
use crate::session::Session;
use crate::system::{busy, paths};

/// A session's file, and the names that its content may have while it is replaced.
pub struct ReplaceNames {
    file: PathBuf,
    /// A second name for the old file, so that it outlasts a crash until it is drained.
    pub backup_link: PathBuf,
    aside: PathBuf,
    stray: PathBuf,
}

impl ReplaceNames {
    pub fn new(file: &Path, tag: &str) -> Self {
        let [backup_link, aside, stray] =
            ["old", "aside", "stray"].map(|kind| file.with_file_name(format!(".pi-cwd-{tag}.{kind}")));
        Self { file: file.to_owned(), backup_link, aside, stray }
    }

    /// Says whether the backup link leads to the file now.
    pub fn link_backup(&self) -> bool {
        std::fs::hard_link(&self.file, &self.backup_link).is_ok() || paths::same_file(&self.file, &self.backup_link)
    }

    /// Gives `new` the file's name. `tail` can read the old file afterwards.
    /// Whatever the result, the caller ends by removing the backup link and calling [`Self::clear_aside`].
    pub fn replace(&self, new: &Path, tail: &mut Tail) -> Result<()> {
        let refusal = match fs_err::rename(new, &self.file) {
            Err(error) if busy::may_be_busy(&error) => error,
            renamed => return Ok(renamed?),
        };
        if self.link_backup() {
            tail.close(&self.backup_link);
            match busy::retry(|| fs_err::rename(new, &self.file)) {
                Err(error) if busy::may_be_busy(&error) => {}
                renamed => return Ok(renamed?),
            }
        }
        if busy::retry(|| fs_err::rename(&self.file, &self.aside)).is_err() {
            bail!(refusal);
        }
        let result = self.fill_name(new, || tail.drain(new));
        if result.is_err() {
            self.clear_aside()?;
        }
        result
    }

    /// If the old file was set aside, it is removed when another has taken its place, and otherwise put back.
    pub fn clear_aside(&self) -> Result<()> {
        if !paths::exists_no_follow(&self.aside) {
            return Ok(());
        }
        let old = Session::read(&self.aside)?;
        match Session::read_if_any(&self.file)? {
            Some(new) if new.header.id == old.header.id => erase::replaced(&old, &new),
            Some(_) => bail!(erase::both_stay(&self.aside, &self.file)),
            None => {
                self.fill_name(&self.aside, || Ok(()))?;
                Ok(disk::sync_folder(paths::folder_of(&self.file))?)
            }
        }
    }

    /// Gives `next` the name that was left free. Any stray file goes into the one that was set aside,
    /// from which `catch_up` brings `next` up to date.
    fn fill_name(&self, next: &Path, mut catch_up: impl FnMut() -> Result<()>) -> Result<()> {
        loop {
            if self.stray.try_exists()? {
                erase::rejoined_one(Piece { path: &self.stray, known: 0, survivor: &self.aside })?;
            }
            catch_up()?;
            match disk::publish(next, &self.file) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                published => return Ok(published?),
            }
            if Session::read_if_any(&self.file)?.is_some() {
                bail!(erase::both_stay(&self.aside, &self.file));
            }
            disk::publish(&self.file, &self.stray)?;
        }
    }
}
