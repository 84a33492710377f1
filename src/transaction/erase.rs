//! Every deletion, each beside the reason why it loses nothing.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::disk::{self, Syncs};
use super::tail::{self, Tail};
use crate::session::lines::{self, Line, MAX_LINE};
use crate::session::{Session, compare, summary};
use crate::system::busy;
use crate::system::error::{Code, Failure};
use crate::system::own_command::PI_CWD;
use crate::system::paths::{self, folder_of};
use crate::system::text::show;

/// Deletes a temporary file or folder of ours, which never was the only copy of anything.
pub fn scratch(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => busy::retry(|| fs_err::remove_dir_all(path)),
        Ok(_) => unlink(path),
        Err(_) => Ok(()),
    }
}

/// Deletes a message between processes, as its reader or to withdraw it. Returns whether this call deleted it.
#[cfg(not(windows))]
pub fn claimed(path: &Path) -> bool {
    std::fs::remove_file(path).is_ok()
}

/// Windows lets two processes delete or rename a file at once, and tells both that they did.
/// Only one at a time can open it in this way.
#[cfg(windows)]
pub fn claimed(path: &Path) -> bool {
    use std::os::windows::fs::OpenOptionsExt;
    use windows_sys::Win32::Storage::FileSystem::{
        DELETE, FILE_FLAG_DELETE_ON_CLOSE, FILE_SHARE_READ, FILE_SHARE_WRITE,
    };
    let mut options = std::fs::File::options();
    options.access_mode(DELETE).share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    busy::retry(|| options.open(path)).is_ok()
}

/// Deletes a [`scratch`] folder that holds the open file `lock`. On Windows, the file has to be closed first.
pub fn locked_folder(dir: &Path, lock: std::fs::File) -> io::Result<()> {
    if !cfg!(windows) {
        return scratch(dir);
    }
    let removed = paths::try_entries(dir)?.iter().try_for_each(|entry| scratch(entry));
    drop(lock);
    removed.and(empty_dir(dir))
}

/// Deletes the old name of a session whose synced copy we made. `tail` copies over what was appended since.
pub fn carried(name: &Path, tail: &mut Tail, survivor: &Path) -> Result<()> {
    tail.drain_around(survivor, |_| Ok(unlink(name)?), survivor)
}

/// Deletes `name` if it is a link to `survivor`, or a copy that is verified to add nothing to it. Fails otherwise.
pub fn covered(name: &Path, survivor: &Path) -> Result<()> {
    let is_alias = paths::same_file(name, survivor);
    let is_needed = paths::same_name(name, survivor) || (is_alias && survivor.is_symlink());
    if is_needed || !(is_alias || compare::covers(&Session::read(survivor)?, &Session::read(name)?)?) {
        bail!(both_stay(name, survivor));
    }
    make_durable(survivor)?;
    Ok(unlink(name)?)
}

/// Lines of a session that ended up in a file of their own.
pub struct Piece<'a> {
    pub path: &'a Path,
    /// The survivor is known to hold this many bytes of the piece's start.
    pub known: u64,
    pub survivor: &'a Path,
}

/// Appends each piece's lines to its survivor, syncs that, and deletes the piece. Each succeeds or fails by itself.
pub fn rejoined(pieces: &[Piece]) -> Result<Vec<Result<()>>> {
    let syncs = Syncs::for_files(pieces.len());
    let copied: Vec<_> = pieces.iter().map(|piece| copy_lines(piece, syncs)).collect();
    syncs.folders(&pieces.iter().map(|piece| folder_of(piece.survivor)).collect())?;
    let remove = |(piece, length): (&Piece, Result<u64>)| {
        if length? < fs_err::metadata(piece.path)?.len() {
            bail!(disk::changed_meanwhile(piece.path));
        }
        Ok(unlink(piece.path)?)
    };
    Ok(pieces.iter().zip(copied).map(remove).collect())
}

/// [`rejoined`] for one piece.
pub fn rejoined_one(piece: Piece) -> Result<()> {
    rejoined(&[piece])?.into_iter().collect()
}

/// Deletes a session's old file, which has a temporary name, once `survivor` has each of its lines.
pub fn replaced(old: &Session, survivor: &Session) -> Result<()> {
    let known = old.header.end() + compare::shared(old, survivor)?.unwrap_or(0);
    rejoined_one(Piece { path: &old.path, known, survivor: &survivor.path })
}

/// Returns how much of the piece was read. A large piece is copied in parts, to bound the memory.
fn copy_lines(piece: &Piece, syncs: Syncs) -> Result<u64> {
    let (mut part, mut part_start, mut length) = (Vec::new(), 0, 0);
    for line in lines::read(piece.path)? {
        let Line { text, end } = line?;
        length = end;
        if end > piece.known {
            let too_long = || format!("{} has a line of more than {} MiB", show(piece.path), MAX_LINE >> 20);
            part.push(text.ok_or_else(|| Code::InvalidInput.because(too_long()))?);
        }
        if end - part_start > MAX_LINE as u64 {
            tail::append_missing(&std::mem::take(&mut part), piece.survivor)?;
            part_start = end;
        }
    }
    tail::append_missing(&part, piece.survivor)?;
    syncs.path(piece.survivor)?;
    Ok(length)
}

/// Deletes a file that only a move created, if it still has no message: pi would keep none.
pub fn draft(path: &Path) -> Result<()> {
    if path.exists() && !summary::has_conversation(path)? {
        unlink(path)?;
    }
    Ok(())
}

/// Deletes a sidecar's file if `survivor` is verified to hold the same bytes. Returns whether it did.
pub fn identical(name: &Path, survivor: &Path) -> Result<bool> {
    let (ours, theirs) = (fs_err::symlink_metadata(name)?, fs_err::symlink_metadata(survivor)?);
    let same = if paths::same_name(name, survivor) {
        false
    } else if ours.is_file() && theirs.is_file() && ours.len() == theirs.len() {
        make_durable(survivor)?;
        compare::common(compare::from(name, 0)?, compare::from(survivor, 0)?)? == ours.len()
    } else {
        ours.is_symlink() && theirs.is_symlink() && name.read_link()? == survivor.read_link()?
    };
    if same {
        unlink(name)?;
    }
    Ok(same)
}

/// [`empty_dir`] for each of `dirs`, the last one first.
pub fn empty_dirs<'a>(dirs: impl DoubleEndedIterator<Item = &'a PathBuf>) -> io::Result<()> {
    dirs.rev().try_for_each(|dir| empty_dir(dir))
}

/// Deletes a directory if it is empty. The system refuses any other.
pub fn empty_dir(dir: &Path) -> io::Result<()> {
    let is_empty = !dir.is_symlink() && dir.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    if is_empty { busy::retry(|| fs_err::remove_dir(dir)) } else { Ok(()) }
}

pub fn both_stay(a: &Path, b: &Path) -> Failure {
    let cause = format!("{} and {} each hold something that the other lacks, so both stay", show(a), show(b));
    Code::Conflict.because(cause).hint(format!("`{PI_CWD} doctor` says what to do"))
}

fn make_durable(path: &Path) -> io::Result<()> {
    disk::sync_file(path)?;
    disk::sync_folder(folder_of(path))
}

fn unlink(path: &Path) -> io::Result<()> {
    busy::retry(|| fs_err::remove_file(path))
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
