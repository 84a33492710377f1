//! Copying what pi appends to a file while it is being moved.
//!
//! pi appends by path and takes no lock, so the old file can grow until the instant that its name
//! is taken away. One lost entry is not a small loss: pi follows parent ids back from the last
//! entry, and stops at the gap.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fs_err::{File, OpenOptions};

use super::deferred_close::DeferredClose;
use super::disk;
use crate::session::{Header, compare, lines};
use crate::system::durable;

/// The old file, held open so that it can still be read when it has no name.
pub struct Tail {
    old: Option<DeferredClose>,
    /// Where the old file is opened again after [`Self::close`].
    name: PathBuf,
    /// The copy has everything before this offset.
    pub carried: u64,
    /// A pi is running: an unfinished line is a write in progress, and waits for the next drain.
    pub live: bool,
    unsynced: bool,
}

impl Tail {
    /// Fails if the file has done anything but grow since it had `header`: pi rewrites old versions.
    pub fn open(path: &Path, header: &str, carried: u64, live: bool) -> Result<Self> {
        let old = File::open(path)?;
        if Header::read(&old)?.line != header || old.metadata()?.len() < carried {
            bail!(disk::changed_meanwhile(path));
        }
        Ok(Self { old: Some(DeferredClose::new(old)), name: path.to_owned(), carried, live, unsynced: false })
    }

    /// Closes the old file until the next drain, which finds it at `name`.
    pub fn close(&mut self, name: &Path) {
        (self.old, self.name) = (None, name.to_owned());
    }

    /// Takes the old name away by `act`, with nothing lost on either side of that instant.
    /// The copy is at `before` until then and at `after` from then on.
    pub fn drain_around(
        &mut self,
        before: &Path,
        act: impl FnOnce(&mut Self) -> Result<()>,
        after: &Path,
    ) -> Result<()> {
        self.drain(before)?;
        act(self)?;
        self.drain(after)
    }

    /// Appends to `copy` what it lacks, and syncs it.
    pub fn drain(&mut self, copy: &Path) -> Result<()> {
        let mut old: &File = match &mut self.old {
            Some(old) => old,
            closed => closed.insert(DeferredClose::new(File::open(&self.name)?)),
        };
        let length = old.metadata()?.len();
        if length <= self.carried && !self.unsynced {
            return Ok(());
        }
        self.unsynced = true;
        let mut copy = OpenOptions::new().append(true).open(copy)?;
        old.seek(SeekFrom::Start(self.carried))?;
        let mut rest = BufReader::new(old.take(length.saturating_sub(self.carried)));
        let mut line = Vec::new();
        while rest.read_until(b'\n', &mut line)? > 0 && (line.ends_with(b"\n") || !self.live) {
            append_whole(&mut copy, &line)?;
            self.carried += line.len() as u64;
            line.clear();
        }
        durable::sync(&copy)?;
        self.unsynced = false;
        Ok(())
    }
}

/// One write for one line, so that it cannot mix with pi's. On a full disk, no half is left.
fn append_whole(file: &mut File, line: &[u8]) -> Result<()> {
    let before = file.metadata()?.len();
    let result = file.write_all(line);
    if result.is_err() && (before + 1..before + line.len() as u64).contains(&file.metadata()?.len()) {
        cut_back(file, before)?;
    }
    Ok(result?)
}

/// Windows does not shorten a file through a handle that is open for appending.
fn cut_back(file: &File, length: u64) -> std::io::Result<()> {
    if cfg!(windows) { OpenOptions::new().write(true).open(file.path())?.set_len(length) } else { file.set_len(length) }
}

/// Ends an unterminated last line, which would swallow the next entry, and returns a length at
/// which a line ends. If pi was just then writing that line, this adds a harmless blank one.
pub fn end_last_line(path: &Path) -> Result<u64> {
    loop {
        let length = fs_err::metadata(path)?.len();
        if compare::from(path, length.saturating_sub(1))?.fill_buf()?.first().is_none_or(|&last| last == b'\n') {
            return Ok(length);
        }
        OpenOptions::new().append(true).open(path)?.write_all(b"\n")?;
    }
}

/// Appends those of `lines` that `session` does not have yet. Safe to repeat. The caller syncs it.
pub fn append_missing(lines: &[Vec<u8>], session: &Path) -> Result<()> {
    let mut missing: HashSet<&[u8]> =
        lines.iter().map(Vec::as_slice).filter(|line| !line.trim_ascii().is_empty()).collect();
    for line in lines::read(session)? {
        missing.remove(&line?.text.unwrap_or_default()[..]);
    }
    if !missing.is_empty() {
        end_last_line(session)?;
        let mut file = OpenOptions::new().append(true).open(session)?;
        for line in lines.iter().filter(|line| missing.contains(&line[..])) {
            append_whole(&mut file, &[line, &b"\n"[..]].concat())?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_line_is_cut_off_a_file_that_is_open_for_appending() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("session");
        std::fs::write(&path, "whole\nha").unwrap();
        let mut file = OpenOptions::new().append(true).open(&path).unwrap();
        cut_back(&file, 6).unwrap();
        append_whole(&mut file, b"next\n").unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "whole\nnext\n");
    }
}
