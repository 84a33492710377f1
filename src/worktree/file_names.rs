//! Naming some of any number of files.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::system::text::show;

/// Reads as "a, b, c and 7 more".
#[derive(Default)]
pub struct FileNames<const NAMED: usize = 3> {
    first: Vec<String>,
    more: usize,
}

impl<const NAMED: usize> FileNames<NAMED> {
    pub fn add(&mut self, path: &Path) {
        if self.first.len() < NAMED { self.first.push(show(path)) } else { self.more += 1 }
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_empty()
    }

    /// Ignored files, with those first that cannot be built again: `.env`, then what is nearest the top.
    pub fn most_valuable_first(mut ignored: Vec<PathBuf>) -> Self {
        ignored.sort_by_cached_key(|path| {
            let is_env = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".env"));
            (!is_env, path.iter().count(), path.as_os_str().as_encoded_bytes().ends_with(b"/"))
        });
        ignored.iter().collect()
    }
}

impl<P: AsRef<Path>, const NAMED: usize> FromIterator<P> for FileNames<NAMED> {
    fn from_iter<I: IntoIterator<Item = P>>(paths: I) -> Self {
        let mut few = Self::default();
        paths.into_iter().for_each(|path| few.add(path.as_ref()));
        few
    }
}

impl<const NAMED: usize> fmt::Display for FileNames<NAMED> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.first.join(", "))?;
        if self.more > 0 { write!(f, " and {} more", self.more) } else { Ok(()) }
    }
}
