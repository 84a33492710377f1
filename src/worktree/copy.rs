//! Copying files from one checkout to the same paths in another. A copy only ever adds: it replaces nothing, and
//! follows no symbolic link. Nothing is guaranteed against a program that swaps folders for links meanwhile.

use std::collections::HashSet;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;

use super::discard;
use crate::system::paths::folder_of;
use crate::system::waiting::Wait;
use crate::system::{interrupt, parallel};

const MAX_THREADS: usize = 8;

pub struct Copier<'a> {
    from: &'a Path,
    to: &'a Path,
    /// The new folders that are to be read-only, once they are filled.
    to_lock: Vec<(PathBuf, Permissions)>,
    wait: Mutex<Wait>,
    done: AtomicUsize,
}

impl<'a> Copier<'a> {
    pub fn new(from: &'a Path, to: &'a Path) -> Self {
        Self { from, to, to_lock: Vec::new(), wait: Mutex::new(Wait::start()), done: AtomicUsize::new(0) }
    }

    /// Says for each file how it went.
    pub fn copy(&mut self, files: &[PathBuf]) -> Result<Vec<io::Result<()>>> {
        let mut folders = HashSet::new();
        let with_folders: Vec<_> =
            files.iter().map(|file| (file, self.make_folder(folder_of(file), &mut folders))).collect();
        let threads = std::thread::available_parallelism().map_or(1, usize::from).clamp(2, MAX_THREADS);
        let outcomes = parallel::map(&with_folders, threads, &|(file, folder)| {
            let done = self.done.fetch_add(1, Relaxed);
            let how_far = || format!("Copying files ({done} so far)");
            let goes_on = self.wait.lock().is_ok_and(|mut wait| wait.progress(how_far).is_ok());
            if goes_on && folder.is_ok() { add(&self.from.join(file), &self.to.join(file)) } else { Ok(()) }
        });
        interrupt::check()?;
        Ok(with_folders.into_iter().zip(outcomes).map(|((_, folder), file)| folder.and(file)).collect())
    }

    fn make_folder<'f>(&mut self, folder: &'f Path, known: &mut HashSet<&'f Path>) -> io::Result<()> {
        if folder.as_os_str().is_empty() || known.contains(folder) {
            return Ok(());
        }
        self.make_folder(folder_of(folder), known)?;
        let new = self.to.join(folder);
        match fs::create_dir(&new) {
            Ok(()) => self.take_mode(folder, new)?,
            Err(_) if is_real_folder(&new) => {}
            Err(error) => return Err(error),
        }
        known.insert(folder);
        Ok(())
    }

    fn take_mode(&mut self, folder: &Path, new: PathBuf) -> io::Result<()> {
        let permissions = self.from.join(folder).metadata()?.permissions();
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            // A disk without modes refuses this.
            let _ = fs::set_permissions(&new, Permissions::from_mode(permissions.mode() | 0o700));
        }
        if permissions.readonly() {
            self.to_lock.push((new, permissions));
        }
        Ok(())
    }
}

impl Drop for Copier<'_> {
    fn drop(&mut self) {
        for (folder, permissions) in self.to_lock.drain(..) {
            let _ = fs::set_permissions(folder, permissions);
        }
    }
}

pub fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}

/// Whether `folder` below `root` is reached through real folders only, as far as it exists.
pub fn is_plain_way(root: &Path, folder: &Path) -> bool {
    let mut steps = folder.ancestors().filter(|step| !step.as_os_str().is_empty());
    steps.all(|step| root.join(step).symlink_metadata().map_or(true, |metadata| metadata.is_dir()))
}

/// Fails with `AlreadyExists` if the name is taken.
pub fn add(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    if metadata.is_symlink() {
        return add_link(from, to);
    }
    if !metadata.is_file() {
        return Err(io::Error::new(ErrorKind::Unsupported, "it is neither a file nor a symbolic link"));
    }
    #[cfg(target_os = "macos")]
    if rustix::fs::fclonefileat(File::open(from)?, rustix::fs::CWD, to, rustix::fs::CloneFlags::NOFOLLOW).is_ok() {
        return Ok(());
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let new = options.write(true).create_new(true).open(to)?;
    // Half a file would pass for the whole. It is ours: it did not exist a moment ago.
    fill(new, from, to, &metadata).inspect_err(|_| drop(discard::own_file(to)))
}

/// The time is kept too, because build tools go by it. On Linux, `io::copy` clones blocks where the disk can.
#[cfg(unix)]
fn fill(mut new: File, from: &Path, _: &Path, metadata: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    io::copy(&mut File::open(from)?, &mut new)?;
    // A disk without modes refuses this.
    let _ = new.set_permissions(Permissions::from_mode(metadata.permissions().mode() & 0o777));
    new.set_modified(metadata.modified()?)
}

/// Windows' own copy keeps the time and the attributes, and clones blocks where the disk can.
#[cfg(not(unix))]
fn fill(new: File, from: &Path, to: &Path, _: &Metadata) -> io::Result<()> {
    drop(new);
    fs::copy(from, to).map(drop)
}

fn add_link(from: &Path, to: &Path) -> io::Result<()> {
    let original = from.read_link()?;
    #[cfg(unix)]
    return std::os::unix::fs::symlink(original, to);
    #[cfg(windows)]
    return match from.is_dir() {
        true => std::os::windows::fs::symlink_dir(original, to),
        false => std::os::windows::fs::symlink_file(original, to),
    };
}
