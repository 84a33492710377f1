//! What a commit, an index and a working tree hold, in the forms that no setting of the user's changes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::command::{self, GitCommand, RunsGit, fields, git};
use super::{checkout, scratch};
use crate::system::{parallel, paths};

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

    /// A record for [`SET_ENTRIES`]. `stage` is 0, or the side of a conflict.
    pub fn entry<'a>(&self, stage: u8, path: &'a Path) -> (String, &'a Path) {
        (format!("{} {} {stage}\t", self.mode.octal(), self.object), path)
    }
}

/// The command that writes entries to an index. It clears their flags, so git looks at those files afresh.
pub const SET_ENTRIES: [&str; 3] = ["update-index", "-z", "--index-info"];

pub type TrackedFiles = BTreeMap<PathBuf, Tracked>;

pub fn in_commit(place: impl RunsGit, commit: &str, is_wanted: impl Fn(&Path) -> bool) -> Result<TrackedFiles> {
    let mut files = TrackedFiles::new();
    place.git(&["ls-tree", "-r", "-z", "--full-tree", commit]).each(|record| {
        let ([mode, _, object], path) = fields(record)?;
        files.extend(Tracked::parse(mode, object).filter(|_| is_wanted(&path)).map(|tracked| (path, tracked)));
        Ok(())
    })?;
    Ok(files)
}

/// All the files of `commit`. A branch that has no commit yet has none.
pub fn all_in(place: impl RunsGit, commit: Option<&str>) -> Result<TrackedFiles> {
    commit.map_or(Ok(TrackedFiles::new()), |commit| in_commit(place, commit, |_| true))
}

/// Of a conflict, it has one side.
pub fn in_index(root: &Path) -> Result<TrackedFiles> {
    Ok(index_entries(root)?.into_iter().map(|entry| (entry.path, entry.tracked)).collect())
}

/// The copy keeps the index's time, by which git knows which files may have changed in the second in which it was written.
pub fn copy_index(git_dir: &Path, copy: &Path) -> Result<()> {
    let modified = fs_err::metadata(git_dir.join("index"))?.modified()?;
    fs_err::copy(git_dir.join("index"), copy)?;
    Ok(std::fs::File::options().write(true).open(copy)?.set_modified(modified)?)
}

/// What tells git not to look at a tracked file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexFlag {
    AssumeUnchanged,
    /// Set by hand, or by a sparse checkout.
    SkipWorktree,
}

pub struct IndexEntry {
    pub path: PathBuf,
    pub tracked: Tracked,
    /// A file with a flag may have changed without git's noticing.
    pub flag: Option<IndexFlag>,
    /// It is our side of a conflict, or in none.
    pub is_ours: bool,
}

pub fn index_entries(place: impl RunsGit) -> Result<Vec<IndexEntry>> {
    let mut entries = Vec::new();
    place.git(&["ls-files", "-z", "-v", "--stage"]).each(|record| {
        let ([tag, mode, object, stage], path) = fields(record)?;
        let flag = match tag {
            "S" | "s" => Some(IndexFlag::SkipWorktree),
            "h" => Some(IndexFlag::AssumeUnchanged),
            _ => None,
        };
        let is_ours = matches!(stage, "0" | "2");
        entries.extend(Tracked::parse(mode, object).map(|tracked| IndexEntry { path, tracked, flag, is_ours }));
        Ok(())
    })?;
    Ok(entries)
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
    /// What keeps `git status` and `git stash` from seeing the change on the disk.
    pub hidden_by: Option<IndexFlag>,
}

impl Uncommitted {
    fn new(index: InIndex, disk: OnDisk) -> Self {
        Self { index, disk, hidden_by: None }
    }
}

const STATUS: [&str; 7] = [
    "status",
    "--porcelain=v2",
    "-z",
    "--no-renames",
    "--untracked-files=all",
    "--ignored=matching",
    "--ignore-submodules=none",
];

#[derive(Default)]
pub struct GitStatus {
    pub uncommitted: BTreeMap<PathBuf, Uncommitted>,
    /// A folder that is ignored as a whole stands for all that is in it.
    pub ignored: Vec<PathBuf>,
    /// The files of the index, without submodules. Only [`Self::of`] lists them.
    pub tracked: Vec<PathBuf>,
}

impl GitStatus {
    /// Every change, also those that a setting or a flag hides from `git status`. A submodule stands for the changes
    /// in it. The index file is left as it is.
    pub fn of(root: &Path) -> Result<Self> {
        let (usual, index) = parallel::join(|| Self::read(Self::thorough(root)), || index_entries(root));
        // Only this thread knows whether Esc is to be ignored.
        let index = index.or_else(|_| index_entries(root))?;
        // A file that a sparse checkout leaves out has not been deleted.
        let may_hide_change = |entry: &&IndexEntry| {
            entry.flag.is_some_and(|flag| {
                flag == IndexFlag::AssumeUnchanged || paths::exists_no_follow(&root.join(&entry.path))
            })
        };
        let flagged = Vec::from_iter(index.iter().filter(may_hide_change));
        let mut status = if flagged.is_empty() { usual? } else { Self::without_flags(root, &flagged)? };
        for IndexEntry { path, tracked, .. } in index {
            if tracked.mode != FileMode::Submodule {
                status.tracked.push(path);
                continue;
            }
            let dir = root.join(&path);
            let is_listed = status.uncommitted.contains_key(&path);
            if !is_listed && dir.join(".git").exists() && !Self::of(&dir)?.uncommitted.is_empty() {
                status
                    .uncommitted
                    .insert(path, Uncommitted::new(InIndex::Unchanged, OnDisk::Changed(FileMode::Submodule)));
            }
        }
        Ok(status)
    }

    /// What `git status` shows, for a notice that must not take long.
    pub fn with_timeout(root: &Path, deadline: Duration) -> Result<Self> {
        Self::read(git(root, &STATUS).timeout(deadline))
    }

    fn thorough(root: &Path) -> GitCommand {
        let settings =
            ["-c", "core.trustctime=true", "-c", "core.checkStat=default", "-c", "core.untrackedCache=false"];
        git(root, &[&settings[..], &STATUS].concat())
    }

    /// Asks with a copy of the index in which `flagged` have no flags.
    fn without_flags(root: &Path, flagged: &[&IndexEntry]) -> Result<Self> {
        let scratch = scratch::folder()?;
        let copy = scratch.path().join("index");
        copy_index(&checkout::git_dir_of(root).context("git's folder is gone")?, &copy)?;
        let entries = flagged.iter().map(|entry| entry.tracked.entry(0, &entry.path));
        git(root, &SET_ENTRIES).setting("core.splitIndex=false").env("GIT_INDEX_FILE", &copy).reading(entries).run()?;
        let mut status = Self::read(Self::thorough(root).env("GIT_INDEX_FILE", &copy))?;
        for IndexEntry { path, flag, .. } in flagged {
            let change = status.uncommitted.get_mut(path);
            if let Some(change) = change.filter(|change| !matches!(change.disk, OnDisk::AsStaged(_))) {
                change.hidden_by = *flag;
            }
        }
        Ok(status)
    }

    fn read(command: GitCommand) -> Result<Self> {
        let mut status = Self::default();
        command.each(|record| status.take(record))?;
        Ok(status)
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
                self.uncommitted.insert(path, Uncommitted::new(index, disk));
            }
            Some(b'u') => {
                let ([_, _, _, m1, m2, m3, disk_mode, o1, o2, o3], path) = fields(record)?;
                let sides = [(m1, o1), (m2, o2), (m3, o3)].map(|(mode, object)| Tracked::parse(mode, object));
                self.uncommitted.insert(path, Uncommitted::new(InIndex::Conflict(sides), changed(disk_mode)));
            }
            Some(b'?') => {
                let untracked = Uncommitted::new(InIndex::Untracked, OnDisk::Untracked);
                self.uncommitted.entry(fields::<1>(record)?.1).or_insert(untracked).disk = OnDisk::Untracked;
            }
            Some(b'!') => self.ignored.push(fields::<1>(record)?.1),
            _ => {}
        }
        Ok(())
    }
}

/// For each path, whether the rules of the working tree ignore it. It need not exist there, but must not lie
/// beyond a symbolic link.
pub fn are_ignored(place: impl RunsGit, paths: &[impl AsRef<Path>]) -> Result<Vec<bool>> {
    const FIELDS: usize = 4;
    const PATTERN: usize = 2;
    let (mut answers, mut seen) = (Vec::with_capacity(paths.len()), 0);
    let command = place.git(&["check-ignore", "--no-index", "--verbose", "--non-matching", "-z", "--stdin"]);
    // Without the `./`, a name that starts with a colon would be an instruction.
    let finished = command.reading(paths.iter().map(|path| ("./", path.as_ref()))).each_ignoring_status(|field| {
        if seen % FIELDS == PATTERN {
            answers.push(field.first().is_some_and(|&first| first != b'!'));
        }
        seen += 1;
        Ok(())
    })?;
    // git also fails if it has answered, and nothing is ignored.
    if answers.len() < paths.len() {
        command::ensure_success(&finished)?;
    }
    Ok(answers)
}
