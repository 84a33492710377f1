//! Carrying an edit over to another version of its file, in a temporary folder. The repository is only read.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use crate::git::command::git;
use crate::git::scratch;
use crate::session::compare;

/// A version of a file. Each is merged in the form that git would store, whatever its line endings and filters.
#[derive(Clone, Copy)]
pub enum Version<'a> {
    Object(&'a str),
    /// The file as it is in the checkout with this top.
    InCheckout(&'a Path),
}

pub struct Merger {
    root: PathBuf,
    scratch: TempDir,
}

impl Merger {
    /// `root` is any checkout of the repository.
    pub fn new(root: &Path) -> Result<Self> {
        Ok(Self { root: root.to_owned(), scratch: scratch::folder()? })
    }

    /// A file with `onto` and the edits that lead from `base` to `edited`, for as long as the merger lives. `None` if
    /// they conflict.
    pub fn merge(&self, path: &Path, base: Version, edited: Version, onto: Version) -> Result<Option<PathBuf>> {
        let (base, edited, onto) = (self.write(path, base)?, self.write(path, edited)?, self.write(path, onto)?);
        // git merges no binary files, not even where only one side has changed.
        if have_same_bytes(&base, &onto) || have_same_bytes(&edited, &onto) {
            return Ok(Some(edited));
        }
        let is_merged = have_same_bytes(&base, &edited)
            || git(&self.root, &["merge-file", "--quiet"]).arg(&onto).arg(base).arg(edited).succeeds()?;
        Ok(is_merged.then_some(onto))
    }

    pub fn write(&self, path: &Path, version: Version) -> Result<PathBuf> {
        let (mut file, name) = tempfile::NamedTempFile::new_in(&self.scratch)?.keep()?;
        match version {
            // A partial clone has to fetch it.
            Version::Object(object) => git(&self.root, &["cat-file", "blob", object]).online().write_to(&mut file)?,
            Version::InCheckout(root) => {
                let aside = |args: &[&str]| git(root, args).env("GIT_OBJECT_DIRECTORY", self.scratch.path());
                let object = aside(&["hash-object", "-w", "--"]).arg(path).text()?;
                aside(&["cat-file", "blob", object.trim_end()]).write_to(&mut file)?;
            }
        }
        Ok(name)
    }
}

pub fn have_same_bytes(a: &Path, b: &Path) -> bool {
    let are_same = || -> std::io::Result<bool> {
        let length = a.metadata()?.len();
        Ok(length == b.metadata()?.len() && compare::common(compare::from(a, 0)?, compare::from(b, 0)?)? == length)
    };
    are_same().unwrap_or(false)
}
