//! The one way in which we replace or delete files in a checkout.
//!
//! 1. The checkout is locked, the old files are looked at, and the new ones are written to a [`Draft`].
//! 2. The old files are renamed aside. If one has changed since the look, or a new one's name is taken, all go back.
//! 3. The new files are renamed into place, which overwrites nothing.
//! 4. The old files are sorted: those that exist elsewhere are deleted, and the rest are kept.
//!
//! After a kill, whoever locks the checkout next puts the old files back or, once step 3 was done, sorts them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::git::checkout::Checkout;
use crate::state::record;
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::paths::{self, folder_of};
use crate::system::text::show;
use crate::system::{busy, interrupt, readers};
use crate::worktree::draft::{self, Draft};
use crate::worktree::file_names::FileNames;
use crate::worktree::kept::sorting::sort_replaced;
use crate::worktree::lock::WorktreeLock;
use crate::worktree::{copy, discard};

/// In the checkout's git folder, for as long as any file lies aside.
const RECORD: &str = "pi-cwd-aside";
/// The old files lie in a folder of the first name until the new ones are in place. It then gets the second.
const TO_PUT_BACK: &str = "old";
const TO_SORT: &str = "replaced";

/// What the disk says about a file. It is the same for two spellings of one name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileStamp {
    inode: u64,
    /// Its length, mode and time. Unlike the inode, these outlast a rename on every disk.
    state: (u64, u32, Option<SystemTime>),
}

impl FileStamp {
    /// `None` if there is no such file, or the way to it leads through a link.
    pub fn of(root: &Path, path: &Path) -> Option<Self> {
        let metadata = root
            .join(path)
            .symlink_metadata()
            .ok()
            .filter(|_| copy::has_no_symlink_ancestors(root, folder_of(path)))?;
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
        #[cfg(not(unix))]
        let inode = 0;
        Some(Self { inode, state: (metadata.len(), readers::mode_of(&metadata), metadata.modified().ok()) })
    }
}

/// A file to replace or delete, as it was before git was asked about it.
pub type SeenFile = (PathBuf, FileStamp);

/// Those of `paths` that exist.
pub fn stamp_files<'a>(root: &Path, paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<SeenFile> {
    paths.into_iter().filter_map(|path| Some((path.clone(), FileStamp::of(root, path)?))).collect()
}

#[derive(Serialize, Deserialize)]
struct AsideRecord {
    version: u32,
    /// At the top of the checkout, since git's folder may be on another disk.
    folder: String,
    /// An old file is deleted if a checkout of this commit brings it back, or if the `other` checkout has it.
    commit: String,
    other: Option<PathBuf>,
}

pub struct LockedCheckout {
    pub checkout: Checkout,
    /// They say where files were kept.
    notices: Vec<Notice>,
    _lock: WorktreeLock,
}

/// Deals with the files that a helper which was killed has left aside. They would look like the user's deletions.
pub fn recover(checkout: &Checkout) -> Result<Vec<Notice>> {
    if checkout.git_dir().join(RECORD).exists() { Ok(LockedCheckout::lock(checkout)?.unlock()) } else { Ok(Vec::new()) }
}

impl LockedCheckout {
    pub fn lock(checkout: &Checkout) -> Result<Self> {
        let lock = WorktreeLock::for_files(&checkout.common_dir, &checkout.root)?;
        let mut locked = Self { checkout: checkout.clone(), notices: Vec::new(), _lock: lock };
        locked.put_back_or_sort()?;
        Ok(locked)
    }

    /// Clears the way for the files of `new`. If this fails, the checkout is as it was.
    /// `commit` and the `other` checkout are where copies of the `old` files may be.
    pub fn set_aside(&mut self, old: &[SeenFile], new: &Draft, commit: &str, other: Option<&Path>) -> Result<()> {
        let folder = format!(".pi-cwd-aside-{}", jiff::Timestamp::now().as_microsecond());
        let (commit, other) = (commit.to_owned(), other.map(Path::to_owned));
        let aside = AsideRecord { version: record::VERSION, folder, commit, other };
        record::write(&self.record(), &aside)?;
        let Err(error) = rename_aside(&self.checkout.root, &aside.folder, old, new) else { return Ok(()) };
        self.put_back_or_sort()?;
        Err(self.notices.iter().fold(error, |error, kept| error.context(kept.text.trim_end_matches('.').to_owned())))
    }

    /// Follows [`Self::set_aside`]. Returns the paths whose names were taken in the instant between the two.
    pub fn put_in_place(&self, old: &[SeenFile], new: &Draft) -> Result<Vec<PathBuf>> {
        let root = &self.checkout.root;
        let aside: AsideRecord = record::read(&self.record())?.context("no files were set aside")?;
        // As git does, remove the folders that are empty now. One that is filled again stays, for a shell may be in it.
        let drafted = WalkDir::new(&new.top).into_iter().flatten().filter(|entry| entry.file_type().is_dir());
        let drafted: HashSet<_> = drafted.map(walkdir::DirEntry::into_path).collect();
        for (path, _) in old {
            let mut folders = path.ancestors().skip(1).take_while(|folder| !drafted.contains(&new.top.join(folder)));
            let _ = folders.try_for_each(|folder| discard::empty_folder(&root.join(folder)));
        }
        draft::renames(&new.top, root)?.iter().for_each(|(_, to)| draft::remove_empty_folders(to));
        let taken = new.put_in_place(root)?;
        let folder = root.join(aside.folder);
        busy::retry(|| fs_err::rename(folder.join(TO_PUT_BACK), folder.join(TO_SORT)))?;
        Ok(taken)
    }

    /// Sorts the old files, and returns what to tell the user.
    pub fn unlock(mut self) -> Vec<Notice> {
        let failed = self.put_back_or_sort().err().map(|error| Notice::of_error(&error));
        self.notices.drain(..).chain(failed).collect()
    }

    fn record(&self) -> PathBuf {
        self.checkout.git_dir().join(RECORD)
    }

    fn put_back_or_sort(&mut self) -> Result<()> {
        let Some(AsideRecord { folder, commit, other, .. }) = record::find(&self.record()) else { return Ok(()) };
        let folder = self.checkout.root.join(folder);
        let (to_put_back, to_sort) = (folder.join(TO_PUT_BACK), folder.join(TO_SORT));
        let mut settle = || -> Result<()> {
            if to_put_back.exists() {
                draft::move_into(&to_put_back, &self.checkout.root)?;
                busy::retry(|| fs_err::rename(&to_put_back, &to_sort))?;
            }
            let repository = self.checkout.clone().outside_submodules().common_dir;
            self.notices.extend(sort_replaced(&repository, &self.checkout, &to_sort, &commit, other.as_deref())?);
            Ok(())
        };
        interrupt::ignored(&mut settle).with_context(|| format!("some of your files lie in {}", show(&folder)))?;
        let _ = discard::own_file(&folder.join(".gitignore"));
        draft::remove_empty_folders(&folder);
        Ok(discard::own_file(&self.record())?)
    }
}

impl Drop for LockedCheckout {
    fn drop(&mut self) {
        let _ = self.put_back_or_sort();
    }
}

fn rename_aside(root: &Path, folder: &str, old: &[SeenFile], new: &Draft) -> Result<()> {
    draft::make_hidden_folder(&root.join(folder))?;
    let aside = root.join(folder).join(TO_PUT_BACK);
    fs_err::create_dir(&aside)?;
    for (path, seen) in old {
        let (from, to) = (root.join(path), aside.join(path));
        fs_err::create_dir_all(folder_of(&to))?;
        if paths::exists_no_follow(&from) {
            busy::retry(|| std::fs::rename(&from, &to)).with_context(|| format!("cannot replace {}", show(&from)))?;
        }
        if FileStamp::of(&aside, path).is_none_or(|now| now.state != seen.state) {
            bail!(Code::Conflict.because(format!("{} has changed meanwhile", show(&from))).hint("try again"));
        }
    }
    let has_files = |name: &Path| {
        let mut entries = WalkDir::new(name).follow_root_links(false).into_iter();
        paths::exists_no_follow(name) && !entries.all(|entry| entry.is_ok_and(|entry| entry.file_type().is_dir()))
    };
    let renames = draft::renames(&new.top, root)?;
    let taken = renames.iter().filter(|(from, to)| has_files(to) && !copy::is_identical(from, to));
    let taken: FileNames = taken.filter_map(|(_, to)| to.strip_prefix(root).ok()).collect();
    if !taken.is_empty() {
        bail!(Code::Conflict.because(format!("that would overwrite what git has no copy of ({taken})")));
    }
    Ok(())
}
