//! Names that look the same and are not: `é` as one character or two, a no-break space, an invisible mark.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::system::paths;

/// The same text for names that look the same.
pub fn appearance(name: &str) -> String {
    if name.is_ascii() {
        return name.to_owned();
    }
    let is_invisible =
        |c: &char| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe0f}' | '\u{feff}');
    let plain = |c: char| match c {
        '\u{2018}' | '\u{2019}' => '\'',
        '\u{2010}'..='\u{2013}' | '\u{2212}' => '-',
        c if c.is_whitespace() => ' ',
        c => c,
    };
    name.nfc().filter(|c| !is_invisible(c)).map(plain).collect()
}

/// The absolute `path`, with each name that does not exist replaced by the one directory that looks the same.
pub fn resolve_lookalikes(path: &Path) -> PathBuf {
    let Some(existing) = path.ancestors().find(|dir| paths::exists_no_follow(dir)) else { return path.to_owned() };
    let names = path.iter().skip(existing.iter().count());
    names.fold(existing.to_owned(), |parent, name| lookalike_in(&parent, name))
}

fn lookalike_in(parent: &Path, name: &OsStr) -> PathBuf {
    let typed = appearance(&name.to_string_lossy());
    let twins = paths::entries(parent).filter(|entry| appearance(&entry.file_name().to_string_lossy()) == typed);
    let mut twins: Vec<_> = twins.map(|entry| entry.path()).filter(|twin| twin.is_dir()).collect();
    twins.pop().filter(|_| twins.is_empty()).unwrap_or_else(|| parent.join(name))
}
