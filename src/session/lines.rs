//! Reading a file line by line in bounded memory, however long a line is.

use std::io::{self, BufRead, Read};
use std::path::Path;

use super::compare;

/// The longest line that is read whole. The largest entries that users have reported are a third of this.
pub const MAX_LINE: usize = 32 << 20;

pub struct Line {
    /// Without the line break. `None` for a line longer than [`MAX_LINE`].
    pub text: Option<Vec<u8>>,
    /// The offset just after the line and its line break.
    pub end: u64,
}

pub fn read(path: &Path) -> io::Result<impl Iterator<Item = io::Result<Line>> + use<>> {
    let mut reader = compare::from(path, 0)?;
    let mut end = 0;
    let mut next = move || -> io::Result<Option<Line>> {
        let mut text = Vec::new();
        let length = reader.by_ref().take(MAX_LINE as u64).read_until(b'\n', &mut text)?;
        end += length as u64;
        if length == 0 {
            return Ok(None);
        }
        if text.pop_if(|last| *last == b'\n').is_none() && length == MAX_LINE {
            end += reader.skip_until(b'\n')? as u64;
            return Ok(Some(Line { text: None, end }));
        }
        Ok(Some(Line { text: Some(text), end }))
    };
    Ok(std::iter::from_fn(move || next().transpose()))
}
