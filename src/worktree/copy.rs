//! Copying files from one checkout to the same paths in another, by way of a [`Draft`]. No symbolic link is followed.
//! Nothing is guaranteed against a program that swaps folders for links meanwhile.

use std::collections::HashMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;

use super::discard;
use super::draft::{Draft, is_real_folder};
use super::merge::have_same_bytes;
use crate::system::paths::{self, folder_of};
use crate::system::readers::{self, Readers};
use crate::system::waiting::Wait;
use crate::system::{interrupt, parallel};

const MAX_THREADS: usize = 8;
/// The folder with this file is a Python virtualenv. A copy of it would import the code of the old checkout.
pub const VIRTUALENV_MARK: &str = "pyvenv.cfg";

/// What becomes of a symbolic link.
#[derive(Clone, Copy, PartialEq)]
pub enum Links {
    /// It keeps its text, which is what git would commit.
    AsWritten,
    /// One that leads into its checkout leads into the new one, and one that leads out leads to the same place.
    Adjusted,
}

pub struct Copier<'a> {
    from: &'a Path,
    to: &'a Path,
    links: Links,
    pub draft: Draft,
    /// The folders that the draft has.
    folders: HashMap<PathBuf, Readers>,
    /// The new folders that are to be read-only, once they are filled.
    to_lock: Vec<PathBuf>,
    wait: Mutex<Wait>,
    done: AtomicUsize,
}

impl<'a> Copier<'a> {
    pub fn new(from: &'a Path, to: &'a Path, links: Links) -> Result<Self> {
        let (draft, folders) = (Draft::inside(to)?, HashMap::new());
        let (wait, done) = (Mutex::new(Wait::start()), AtomicUsize::new(0));
        Ok(Self { from, to, links, draft, folders, to_lock: Vec::new(), wait, done })
    }

    /// Copies to the draft, and says for each file how it went.
    pub fn copy(&mut self, files: &[PathBuf]) -> Result<Vec<io::Result<()>>> {
        let with_folders: Vec<_> = files.iter().map(|file| (file, self.make_folder(folder_of(file)))).collect();
        let threads = std::thread::available_parallelism().map_or(1, usize::from).clamp(2, MAX_THREADS);
        let outcomes = parallel::map(&with_folders, threads, &|(file, folder)| {
            let done = self.done.fetch_add(1, Relaxed);
            let how_far = || format!("Copying files ({done} so far)");
            let goes_on = self.wait.lock().is_ok_and(|mut wait| wait.progress(how_far).is_ok());
            folder.as_ref().ok().filter(|_| goes_on).map_or(Ok(()), |&readers| self.copy_one(file, readers))
        });
        interrupt::check()?;
        Ok(with_folders.into_iter().zip(outcomes).map(|((_, folder), file)| folder.and(file)).collect())
    }

    /// Moves the copies so far to the other checkout, and replaces nothing. Returns the paths whose names were taken.
    pub fn put_in_place(&mut self) -> io::Result<Vec<PathBuf>> {
        self.folders.clear();
        self.draft.put_in_place(self.to)
    }

    pub fn make_folder(&mut self, folder: &Path) -> io::Result<Readers> {
        if let Some(&readers) = self.folders.get(folder) {
            return Ok(readers);
        }
        let readers = match folder.parent() {
            None => Readers::of(self.from, self.to),
            Some(parent) => {
                let above = self.make_folder(parent)?;
                let [source, drafted, last] = [self.from, &self.draft.top, self.to].map(|top| top.join(folder));
                fs::create_dir_all(&drafted)?;
                let is_new = !is_real_folder(&last);
                if let (true, Ok(metadata), Ok(opened)) = (is_new, source.metadata(), File::open(&drafted)) {
                    above.give_mode(&opened, &metadata);
                    self.to_lock.extend(metadata.permissions().readonly().then(|| folder.to_owned()));
                }
                above.below(&source, if is_new { &drafted } else { &last })
            }
        };
        self.folders.insert(folder.to_owned(), readers);
        Ok(readers)
    }

    fn copy_one(&self, file: &Path, readers: Readers) -> io::Result<()> {
        let (from, to) = (self.from.join(file), self.draft.top.join(file));
        let metadata = from.symlink_metadata()?;
        if metadata.is_symlink() {
            let text = from.read_link()?;
            return make_link(
                &if self.links == Links::Adjusted { self.adjusted(file, text) } else { text },
                &from,
                &to,
            );
        }
        if !metadata.is_file() {
            return Err(io::Error::new(ErrorKind::Unsupported, "it is neither a file nor a symbolic link"));
        }
        // Half a file would be put in place with the whole ones.
        copy_file(&from, &to, &metadata, readers).inspect_err(|_| drop(discard::own_file(&to)))
    }

    /// What `link`, which reads `text`, has to read in its new place.
    fn adjusted(&self, link: &Path, text: PathBuf) -> PathBuf {
        let climbs = text.components().filter(|step| *step == Component::ParentDir).count();
        if text.is_relative() && climbs < link.iter().count() {
            return text;
        }
        let leads_from = |top: &Path| {
            let end = paths::absolute(&text, &top.join(folder_of(link)));
            let real = paths::real(folder_of(&end)).map(|real| real.join(end.file_name().unwrap_or_default()));
            real.ok().filter(|_| !end.starts_with(top)).unwrap_or(end)
        };
        let old = leads_from(self.from);
        let new = match old.strip_prefix(self.from) {
            Ok(inside) if !old.starts_with(self.to) || self.from.starts_with(self.to) => {
                paths::absolute(inside, self.to)
            }
            _ => old,
        };
        if leads_from(self.to) == new { text } else { new }
    }
}

impl Drop for Copier<'_> {
    fn drop(&mut self) {
        let read_only = |mut permissions: Permissions| {
            permissions.set_readonly(true);
            permissions
        };
        for folder in
            self.to_lock.iter().filter(|folder| has_no_symlink_ancestors(self.to, folder)).map(|new| self.to.join(new))
        {
            let _ = folder.metadata().and_then(|own| fs::set_permissions(&folder, read_only(own.permissions())));
        }
    }
}

/// Whether `folder` and those above it, up to `root`, are real folders as far as they exist: no link and no file.
pub fn has_no_symlink_ancestors(root: &Path, folder: &Path) -> bool {
    let mut steps = folder.ancestors().filter(|step| !step.as_os_str().is_empty());
    steps.all(|step| root.join(step).symlink_metadata().map_or(true, |metadata| metadata.is_dir()))
}

/// Whether two files have the same bytes and can both be run or both not, or two links read the same.
pub fn is_identical(a: &Path, b: &Path) -> bool {
    match (a.symlink_metadata(), b.symlink_metadata()) {
        (Ok(one), Ok(other)) if one.is_file() && other.is_file() => {
            is_executable(&one) == is_executable(&other) && have_same_bytes(a, b)
        }
        _ => a.read_link().is_ok_and(|text| b.read_link().is_ok_and(|other| text == other)),
    }
}

pub fn is_executable(metadata: &Metadata) -> bool {
    readers::mode_of(metadata) & 0o100 != 0
}

/// The time is kept too, because build tools go by it. On Linux, `io::copy` clones blocks where the disk can.
#[cfg(unix)]
fn copy_file(from: &Path, to: &Path, metadata: &Metadata, readers: Readers) -> io::Result<()> {
    /// Esc is noticed between two pieces.
    const PIECE: u64 = 64 << 20;
    let source = File::open(from)?;
    #[cfg(target_os = "macos")]
    if rustix::fs::fclonefileat(&source, rustix::fs::CWD, to, rustix::fs::CloneFlags::NOFOLLOW).is_ok() {
        return File::open(to).map(|new| readers.give_mode(&new, metadata));
    }
    let mut new = File::create_new(to)?;
    while io::copy(&mut io::Read::take(&source, PIECE), &mut new)? == PIECE {
        interrupt::check().map_err(io::Error::other)?;
    }
    readers.give_mode(&new, metadata);
    new.set_modified(metadata.modified()?)
}

/// Windows' own copy keeps the time and the attributes, and clones blocks where the disk can.
#[cfg(not(unix))]
fn copy_file(from: &Path, to: &Path, _: &Metadata, _: Readers) -> io::Result<()> {
    fs::copy(from, to).map(drop)
}

/// Windows has one kind of link for folders and one for files, which `original` tells.
#[cfg_attr(unix, allow(unused_variables))]
fn make_link(text: &Path, original: &Path, new: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(text, new);
    #[cfg(windows)]
    return match original.is_dir() {
        true => std::os::windows::fs::symlink_dir(text, new),
        false => std::os::windows::fs::symlink_file(text, new),
    };
}
