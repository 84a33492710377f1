//! What a commit, an index and a working tree hold, in the forms that no setting of the user's changes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::plumbing::{Plumbing, fields, git};
use super::run;

/// What git records about a path beside its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileMode {
    Plain,
    Executable,
    Link,
    Submodule,
}

impl FileMode {
    fn parse(octal: &str) -> Option<Self> {
        [Self::Plain, Self::Executable, Self::Link, Self::Submodule].into_iter().find(|mode| mode.octal() == octal)
    }

    pub fn octal(self) -> &'static str {
        match self {
            Self::Plain => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::Submodule => "160000",
        }
    }

    pub fn is_file(self) -> bool {
        matches!(self, Self::Plain | Self::Executable)
    }
}

/// One version of a path, in a commit or an index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tracked {
    pub mode: FileMode,
    pub object: String,
}

impl Tracked {
    fn parse(mode: &str, object: &str) -> Option<Self> {
        Some(Self { mode: FileMode::parse(mode)?, object: object.to_owned() })
    }
}

pub type TrackedFiles = BTreeMap<PathBuf, Tracked>;

pub fn in_commit(root: &Path, commit: &str, is_wanted: impl Fn(&Path) -> bool) -> Result<TrackedFiles> {
    let mut files = TrackedFiles::new();
    git(root, &["ls-tree", "-r", "-z", "--full-tree", commit]).each(|record| {
        let ([mode, _, object], path) = fields(record)?;
        files.extend(Tracked::parse(mode, object).filter(|_| is_wanted(&path)).map(|tracked| (path, tracked)));
        Ok(())
    })?;
    Ok(files)
}

pub fn in_index(root: &Path) -> Result<TrackedFiles> {
    let mut files = TrackedFiles::new();
    git(root, &["ls-files", "-z", "--stage"]).each(|record| {
        let ([mode, object, _], path) = fields(record)?;
        files.extend(Tracked::parse(mode, object).map(|tracked| (path, tracked)));
        Ok(())
    })?;
    Ok(files)
}

/// The tracked files that git was told not to look at, by a sparse checkout or by hand. Any of them may have changed.
pub fn unwatched(root: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    git(root, &["ls-files", "-z", "-v"]).each(|record| {
        let ([tag], path) = fields(record)?;
        files.extend(matches!(tag, "S" | "s" | "h").then_some(path));
        Ok(())
    })?;
    Ok(files)
}

/// What the index has for a path that `git status` lists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InIndex {
    /// What `HEAD` has. git says the same of an intent to add a file that has since been deleted.
    Unchanged,
    /// Nothing, and neither has `HEAD`.
    Untracked,
    Removed,
    Staged(Tracked),
    IntentToAdd,
    /// The common ancestor, our side and theirs.
    Conflict([Option<Tracked>; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnDisk {
    Nothing,
    /// The same as the index has, for all that git knows.
    AsStaged(FileMode),
    Changed(FileMode),
    /// A file or a link, or a folder that is a repository of its own.
    Untracked,
}

#[derive(Clone, Debug)]
pub struct Uncommitted {
    pub index: InIndex,
    pub disk: OnDisk,
}

#[derive(Default)]
pub struct GitStatus {
    pub uncommitted: BTreeMap<PathBuf, Uncommitted>,
    /// A folder that is ignored as a whole stands for all that is in it.
    pub ignored: Vec<PathBuf>,
}

impl GitStatus {
    /// Leaves the index file as it is, however stale.
    pub fn of(root: &Path) -> Result<Self> {
        Self::within(root, run::SLOW)
    }

    pub fn within(root: &Path, deadline: Duration) -> Result<Self> {
        let mut status = Self::default();
        Self::command(root).within(deadline).each(|record| status.take(record))?;
        Ok(status)
    }

    fn command(root: &Path) -> Plumbing {
        let everything = ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=none"];
        git(root, &[&["status", "--porcelain=v2", "-z", "--no-renames"], &everything[..]].concat())
    }

    fn take(&mut self, record: &[u8]) -> Result<()> {
        let changed = |mode| FileMode::parse(mode).map_or(OnDisk::Nothing, OnDisk::Changed);
        match record.first() {
            Some(b'1') => {
                let ([_, letters, _, _, mode, disk_mode, _, object], path) = fields(record)?;
                let index = match (letters.as_bytes(), Tracked::parse(mode, object)) {
                    ([_, b'A'] | [b'D', b'D'], _) => InIndex::IntentToAdd,
                    ([b'.', _], _) => InIndex::Unchanged,
                    (_, staged) => staged.map_or(InIndex::Removed, InIndex::Staged),
                };
                let disk = match changed(disk_mode) {
                    OnDisk::Changed(mode) if letters.ends_with('.') => OnDisk::AsStaged(mode),
                    disk => disk,
                };
                self.uncommitted.insert(path, Uncommitted { index, disk });
            }
            Some(b'u') => {
                let ([_, _, _, m1, m2, m3, disk_mode, o1, o2, o3], path) = fields(record)?;
                let sides = [(m1, o1), (m2, o2), (m3, o3)].map(|(mode, object)| Tracked::parse(mode, object));
                self.uncommitted
                    .insert(path, Uncommitted { index: InIndex::Conflict(sides), disk: changed(disk_mode) });
            }
            Some(b'?') => {
                let untracked = Uncommitted { index: InIndex::Untracked, disk: OnDisk::Untracked };
                self.uncommitted.entry(fields::<1>(record)?.1).or_insert(untracked).disk = OnDisk::Untracked;
            }
            Some(b'!') => self.ignored.push(fields::<1>(record)?.1),
            _ => {}
        }
        Ok(())
    }
}

/// For each path, whether the rules of the checkout at `root` ignore it. It need not exist there, but must not lie
/// beyond a symbolic link.
pub fn are_ignored(root: &Path, paths: &[PathBuf]) -> Result<Vec<bool>> {
    const FIELDS: usize = 4;
    const PATTERN: usize = 2;
    let (mut answers, mut seen) = (Vec::with_capacity(paths.len()), 0);
    let command = git(root, &["check-ignore", "--no-index", "--verbose", "--non-matching", "-z", "--stdin"]);
    // Without the `./`, a name that starts with a colon would be an instruction.
    let finished = command.reading(paths.iter().map(|path| ("./", &**path))).each_whatever_the_status(|field| {
        if seen % FIELDS == PATTERN {
            answers.push(field.first().is_some_and(|&first| first != b'!'));
        }
        seen += 1;
        Ok(())
    })?;
    // git also fails if it has answered, and nothing is ignored.
    if answers.len() < paths.len() {
        run::ensure_success(&finished)?;
    }
    Ok(answers)
}
