//! `.worktreeinclude`, and the files that it names.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;
use walkdir::WalkDir;

use super::tally::Omission;
use crate::git::checkout::Checkout;
use crate::git::command::{GitCommand, RunsGit, WorkTree, path_of};
use crate::git::nested::{self, WalkEntry};
use crate::git::scratch;
use crate::system::{interrupt, whole_file};

pub const LIST: &str = ".worktreeinclude";
pub const MAX_LIST_MIB: u64 = 16;

pub struct IncludeList<'a> {
    pub source: &'a Checkout,
    /// The list in a form that git can read.
    patterns: NamedTempFile,
}

impl<'a> IncludeList<'a> {
    pub fn first_of(sources: &'a [Checkout]) -> Result<Option<Self>> {
        for source in sources {
            let Some(list) = whole_file::bytes(MAX_LIST_MIB, &source.root.join(LIST))? else { continue };
            // git cannot read the UTF-16 that Windows PowerShell writes. Other bytes may be the names of files.
            let is_utf16 = list.starts_with(b"\xff\xfe") || list.starts_with(b"\xfe\xff");
            let mut patterns = NamedTempFile::new().context("cannot make a temporary file")?;
            patterns.write_all(&if is_utf16 { whole_file::decode(&list).into_owned().into_bytes() } else { list })?;
            return Ok(Some(Self { source, patterns }));
        }
        Ok(None)
    }

    /// Hands on what matches, and is not tracked.
    pub fn each_match(&self, take: &mut dyn FnMut(WalkEntry) -> Result<()>) -> Result<()> {
        self.matches_in(&self.source.root).each(|name| match name.strip_suffix(b"/") {
            None => take(WalkEntry::File(path_of(name))),
            Some(repository) => nested::walk(self.source, &path_of(repository), &mut *take),
        })
    }

    fn matches_in(&self, place: impl RunsGit) -> GitCommand {
        place.git(&["ls-files", "-z", "--others", "--ignored", "--exclude-from"]).arg(self.patterns.path())
    }

    /// What matches and git passes over: pipes, sockets, and folders that cannot be read. To have git say whether they
    /// match, it is shown a folder with plain files in their places.
    pub fn uncopyable(&self) -> Result<Vec<(PathBuf, Omission)>> {
        let root = &self.source.root;
        let mut stand_ins = BTreeMap::new();
        for entry in WalkDir::new(root).into_iter().filter_entry(|entry| entry.file_name() != ".git") {
            interrupt::check()?;
            let (path, inside, omission) = match &entry {
                Ok(entry) if entry.file_type().is_file() || entry.file_type().is_dir() || entry.path_is_symlink() => {
                    continue;
                }
                Ok(entry) => (Some(entry.path()), None, Omission::NotAFile),
                Err(error) => (error.path().filter(|path| path.is_dir()), Some("-"), Omission::Unreadable),
            };
            let Some(path) = path.and_then(|path| path.strip_prefix(root).ok()) else { continue };
            stand_ins.insert(inside.map_or(path.to_owned(), |name| path.join(name)), (path.to_owned(), omission));
        }
        let mut matches = Vec::new();
        if stand_ins.is_empty() {
            return Ok(matches);
        }
        let scratch = scratch::folder()?;
        stand_ins.keys().try_for_each(|path| scratch::create_file(&scratch, path).map(drop))?;
        self.matches_in(WorkTree { git_dir: &self.source.git_dir(), dir: scratch.path() }).each(|name| {
            matches.extend(stand_ins.remove(&path_of(name)));
            Ok(())
        })?;
        Ok(matches)
    }
}
