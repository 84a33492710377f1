//! Copying, publishing and syncing files.

use std::collections::BTreeSet;
use std::fs::{Metadata, Permissions};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail};
use fs_err::{File, OpenOptions};
use indicatif::ProgressBar;
use tempfile::TempPath;

use crate::system::error::{Code, Failure};
use crate::system::text::show;
use crate::system::unsupported::is_unsupported;
use crate::system::{busy, durable, interrupt, owner, paths};

/// How much is copied between two looks for Ctrl-C.
const CHUNK: u64 = 512 << 10;
/// From this many files on, one sync of the file system is quicker than one for each.
const SHARED_SYNC_FROM: usize = 8;

/// Creates a file that only its owner can read, until [`copy_metadata`] says otherwise.
pub fn create_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create_new(true).open(path)?;
    owner::give_to_store_owner(path);
    Ok(file)
}

/// Gives a copy `permissions`, and the owner and modification time of its original. `pi -c` goes by the time.
pub fn copy_metadata(copy: &File, original: &Metadata, permissions: Permissions) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        // Only root may give a file away; for anyone else the copy is simply theirs.
        let _ = std::os::unix::fs::fchown(copy.file(), Some(original.uid()), Some(original.gid()));
    }
    copy.file().set_modified(original.modified()?)?;
    copy.set_permissions(permissions)
}

/// Appends `range` of `from` to `to`. The kernel does the copying where it can.
pub fn copy(from: &File, range: Range<u64>, to: &File, progress: &ProgressBar) -> Result<()> {
    let failed = || format!("cannot copy {} into {}", show(from.path()), show(paths::folder_of(to.path())));
    if !range.is_empty() {
        from.file().seek(SeekFrom::Start(range.start))?;
    }
    for start in range.clone().step_by(CHUNK as usize) {
        interrupt::check()?;
        let length = CHUNK.min(range.end - start);
        if io::copy(&mut from.file().take(length), &mut to.file()).with_context(failed)? < length {
            bail!(changed_meanwhile(from.path()));
        }
        progress.inc(length);
    }
    Ok(())
}

pub fn changed_meanwhile(path: &Path) -> Failure {
    Code::Conflict.because(format!("{} was changed by another program meanwhile", show(path))).hint("try again")
}

/// Renames `from` to `to`, unless that name is taken.
pub fn publish(from: &Path, to: &Path) -> io::Result<()> {
    let Err(refused) = busy::retry(|| rename_exclusively(from, to)) else { return Ok(()) };
    // Some file systems have neither an exclusive rename nor hard links. The store's lock has to do.
    if (is_unsupported(&refused) || refused.kind() == ErrorKind::PermissionDenied) && !paths::exists_no_follow(to) {
        return fs_err::rename(from, to);
    }
    let refused = if is_unsupported(&refused) { ErrorKind::AlreadyExists.into() } else { refused };
    Err(io::Error::new(refused.kind(), format!("cannot create {}: {refused}", show(to))))
}

fn rename_exclusively(from: &Path, to: &Path) -> io::Result<()> {
    let mut from = TempPath::try_from_path(paths::without_length_limit(from)?)?;
    from.disable_cleanup(true);
    from.persist_noclobber(paths::without_length_limit(to)?).map_err(|refused| refused.error)
}

/// Whether nobody has deleted `file` since it was opened. Windows may list a deleted name until the
/// file is closed, but does not open it.
pub fn is_still_linked(file: &File) -> bool {
    if cfg!(windows) { File::open(file.path()).is_ok() } else { file.path().exists() }
}

pub fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return fs_err::os::unix::fs::symlink(original, link);
    #[cfg(windows)]
    return fs_err::os::windows::fs::symlink_file(original, link);
}

pub fn sync_file(path: &Path) -> io::Result<()> {
    durable::sync(&open_to_sync(path)?)
}

fn open_to_sync(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).write(cfg!(windows)).open(path)
}

/// Makes the names in `folder` durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    sync_folder_by(durable::sync, folder)
}

/// [`sync_folder`] for a step that [`Syncs::folders`] follows on the same drive.
pub fn send_folder_to_drive(folder: &Path) -> io::Result<()> {
    sync_folder_by(durable::send_to_drive, folder)
}

/// Windows, and some network file systems, offer no way to sync a folder.
fn sync_folder_by(sync: fn(&File) -> io::Result<()>, folder: &Path) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    match sync(&File::open(folder)?) {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        result => result,
    }
}

/// Makes copies and their names durable, before the originals go. One that cannot be opened is passed over: Windows
/// syncs only a file that is open for writing, which a read-only one cannot be.
pub fn sync_copies(files: &[impl AsRef<Path>]) -> io::Result<()> {
    let (syncs, files) = (Syncs::for_files(files.len()), files.iter().map(AsRef::as_ref));
    let mut opened = files.clone().filter(|file| !file.is_symlink() && file.is_file()).flat_map(open_to_sync);
    opened.try_for_each(|file| syncs.file(&file))?;
    syncs.folders(&files.map(paths::folder_of).collect())
}

/// Makes `dir` and whatever is missing above it, durably.
pub fn create_dirs(dir: &Path) -> io::Result<()> {
    let missing = paths::missing_ancestors(dir);
    owner::create_dirs(dir)?;
    missing.iter().try_for_each(|made| sync_folder(paths::folder_of(made)))
}

/// How a transaction gets its writes onto the disk.
#[derive(Clone, Copy)]
pub enum Syncs {
    EachFile,
    /// Linux: one `syncfs` for all the files on a drive.
    WholeFileSystem,
    /// macOS: each file is sent to its drive, and then each drive's cache is emptied once.
    EachFileThenDrive,
}

impl Syncs {
    pub fn for_files(count: usize) -> Self {
        match std::env::consts::OS {
            "macos" => Self::EachFileThenDrive,
            "linux" if count >= SHARED_SYNC_FROM => Self::WholeFileSystem,
            _ => Self::EachFile,
        }
    }

    /// Call for each file written, and then [`Self::files_in`] once.
    pub fn file(self, file: &File) -> io::Result<()> {
        match self {
            Self::EachFile => durable::sync(file),
            Self::WholeFileSystem => Ok(()),
            Self::EachFileThenDrive => durable::send_to_drive(file),
        }
    }

    /// [`Self::file`] for a file that is not open.
    pub fn path(self, path: &Path) -> io::Result<()> {
        if matches!(self, Self::WholeFileSystem) { Ok(()) } else { self.file(&open_to_sync(path)?) }
    }

    pub fn files_in(self, folders: &BTreeSet<&Path>) -> io::Result<()> {
        if matches!(self, Self::EachFile) { Ok(()) } else { self.folders(folders) }
    }

    pub fn folders(self, folders: &BTreeSet<&Path>) -> io::Result<()> {
        let existing = || folders.iter().copied().filter(|folder| folder.is_dir());
        match self {
            Self::EachFile => existing().try_for_each(sync_folder),
            Self::WholeFileSystem => one_per_device(existing())?.into_iter().try_for_each(sync_file_system),
            Self::EachFileThenDrive => {
                existing().try_for_each(send_folder_to_drive)?;
                one_per_device(existing())?.into_iter().try_for_each(sync_folder)
            }
        }
    }
}

#[cfg(unix)]
fn one_per_device<'a>(folders: impl Iterator<Item = &'a Path>) -> io::Result<Vec<&'a Path>> {
    let with_drive = |folder| Ok((std::os::unix::fs::MetadataExt::dev(&fs_err::metadata(folder)?), folder));
    Ok(folders.map(with_drive).collect::<io::Result<std::collections::BTreeMap<_, _>>>()?.into_values().collect())
}

#[cfg(not(unix))]
fn one_per_device<'a>(folders: impl Iterator<Item = &'a Path>) -> io::Result<Vec<&'a Path>> {
    Ok(folders.collect())
}

fn sync_file_system(folder: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    return Ok(rustix::fs::syncfs(File::open(folder)?.file())?);
    #[cfg(not(target_os = "linux"))]
    sync_folder(folder)
}
