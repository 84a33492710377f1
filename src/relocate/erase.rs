//! Every deletion, each beside the reason why it loses nothing.

use std::io::{self, BufRead, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::disk;
use super::tail::{self, Tail};
use crate::error::{Code, Failure};
use crate::paths::{self, folder_of};
use crate::session::{Session, compare, summary};
use crate::text::show;

/// Something of our own making that never was the only copy of anything.
pub fn scratch(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs_err::remove_dir_all(path),
        Ok(_) => unlink(path),
        Err(_) => Ok(()),
    }
}

/// The old name of a session whose synced copy we made ourselves: `tail` carries over the rest.
pub(super) fn carried(name: &Path, tail: &mut Tail, survivor: &Path) -> Result<()> {
    tail.displace(survivor, || Ok(unlink(name)?), survivor)
}

/// A name for the same file as `survivor`, or a copy that is verified to add nothing to it.
pub(super) fn covered(name: &Path, survivor: &Path) -> Result<()> {
    let is_alias = paths::same_file(name, survivor);
    let is_needed = paths::same_name(name, survivor) || (is_alias && survivor.is_symlink());
    if is_needed || !(is_alias || compare::covers(&Session::read(survivor)?, &Session::read(name)?)?) {
        bail!(both_stay(name, survivor));
    }
    make_durable(survivor)?;
    Ok(unlink(name)?)
}

/// A piece of a session, once `survivor` has each of its lines that end after the first `known` bytes.
pub(super) fn rejoined(piece: &Path, known: u64, survivor: &Path) -> Result<()> {
    let (mut lines, mut length) = (Vec::new(), 0);
    for line in compare::from(piece, 0)?.split(b'\n') {
        let line = line?;
        if length + line.len() as u64 > known {
            lines.push(line.clone());
        }
        length += line.len() as u64 + 1;
    }
    tail::append_missing(&lines, survivor)?;
    disk::sync_folder(folder_of(survivor))?;
    if fs_err::metadata(piece)?.len() > length {
        bail!(disk::changed_meanwhile(piece));
    }
    Ok(unlink(piece)?)
}

/// A file that only a move brought into being, if still nothing was said in it: pi would keep none.
pub fn draft(path: &Path) -> Result<()> {
    if path.exists() && !summary::has_conversation(path)? {
        unlink(path)?;
    }
    Ok(())
}

/// A file beside a session, if `survivor` is verified to hold the same bytes. Says whether it went.
pub(super) fn identical(name: &Path, survivor: &Path) -> Result<bool> {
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

/// Those of `dirs` that are empty, innermost first. The system refuses the others.
pub fn empty_dirs<'a>(dirs: impl DoubleEndedIterator<Item = &'a PathBuf>) -> io::Result<()> {
    for dir in
        dirs.rev().filter(|dir| !dir.is_symlink() && dir.read_dir().is_ok_and(|mut entries| entries.next().is_none()))
    {
        fs_err::remove_dir(dir)?;
    }
    Ok(())
}

pub(super) fn both_stay(a: &Path, b: &Path) -> Failure {
    let cause = format!("{} and {} each hold something that the other lacks, so both stay", show(a), show(b));
    Code::Conflict.because(cause).hint("`pi-cwd doctor` says what to do")
}

fn make_durable(path: &Path) -> io::Result<()> {
    disk::sync_file(path)?;
    disk::sync_folder(folder_of(path))
}

fn unlink(path: &Path) -> io::Result<()> {
    fs_err::remove_file(path).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
