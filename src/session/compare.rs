//! Whether one copy of a session holds all that another does. Only the bytes can tell: pi changes
//! a file's size and time just by opening it.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use anyhow::Result;

use super::Session;

/// How many bytes the two bodies start with in common. `None` if they are different sessions.
pub fn shared(a: &Session, b: &Session) -> Result<Option<u64>> {
    let (before_a, before_b) = (a.header.preamble(), b.header.preamble());
    let longer = (before_a.end - before_a.start).max(before_b.end - before_b.start);
    if !a.header.is_same_session(&b.header) || common(part(&a.path, before_a)?, part(&b.path, before_b)?)? < longer {
        return Ok(None);
    }
    Ok(Some(common(from(&a.path, a.header.end())?, from(&b.path, b.header.end())?)?))
}

/// Whether `other` adds nothing to `survivor` but, at most, a last line break.
pub fn covers(survivor: &Session, other: &Session) -> Result<bool> {
    let Some(shared) = shared(survivor, other)? else { return Ok(false) };
    let mut rest = Vec::new();
    from(&other.path, other.header.end() + shared)?.take(2).read_to_end(&mut rest)?;
    Ok(matches!(rest[..], [] | [b'\n']))
}

/// A reader of `path` from `offset` to its end.
pub fn from(path: &Path, offset: u64) -> io::Result<impl BufRead + use<>> {
    part(path, offset..u64::MAX)
}

fn part(path: &Path, range: Range<u64>) -> io::Result<impl BufRead + use<>> {
    let mut file = fs_err::File::open(path)?;
    file.seek(SeekFrom::Start(range.start))?;
    Ok(BufReader::with_capacity(1 << 16, file.take(range.end - range.start)))
}

/// The length of the prefix that two streams have in common.
pub fn common(mut a: impl BufRead, mut b: impl BufRead) -> io::Result<u64> {
    let mut total = 0;
    loop {
        let (left, right) = (a.fill_buf()?, b.fill_buf()?);
        let length = left.len().min(right.len());
        if length == 0 || left[..length] != right[..length] {
            return Ok(total + left.iter().zip(right).take_while(|(l, r)| l == r).count() as u64);
        }
        total += length as u64;
        a.consume(length);
        b.consume(length);
    }
}
