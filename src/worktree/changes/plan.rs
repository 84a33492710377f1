//! What each changed path is to become in a worktree at a given commit. Changes nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::git::checkout::Checkout;
use crate::git::listing::{self, FileMode, GitStatus, InIndex, OnDisk, Tracked, TrackedFiles, Uncommitted};
use crate::git::{nested, plumbing};
use crate::system::error::{Code, Failure};
use crate::system::paths;
use crate::system::text::show;
use crate::worktree::file_names::FileNames;
use crate::worktree::merge::{Merger, Version};
use crate::worktree::{copy, submodules};

/// The uncommitted changes of a checkout, which are known to apply to `commit`.
pub struct ChangePlan {
    pub source: Checkout,
    pub commit: String,
    pub changes: BTreeMap<PathBuf, PlannedChange>,
    /// Holds the merged files.
    _merger: Merger,
}

pub struct PlannedChange {
    /// What the commit has.
    pub before: Option<Tracked>,
    pub index: NewEntry,
    pub disk: NewFile,
}

pub enum NewEntry {
    Like(InIndex),
    Merged(FileMode, PathBuf),
}

pub enum NewFile {
    Nothing,
    /// From the source, byte for byte.
    Copied,
    /// A repository of its own, with all that is in it.
    CopiedFolder,
    CheckedOut(Tracked),
    Merged(FileMode, PathBuf),
    /// The source does not have it checked out either.
    EmptySubmodule,
    Submodule(Box<ChangePlan>),
}

pub fn refusal(cause: &str) -> Failure {
    Code::Conflict.because(format!("your changes cannot be copied: {cause}"))
}

impl ChangePlan {
    /// Fails if the changes do not apply.
    pub fn new(source: &Checkout, commit: &str) -> Result<Self> {
        let (root, head) = (&source.root, plumbing::head(&source.root)?);
        let uncommitted = nested::without_worktrees(source, GitStatus::of(root)?.uncommitted);
        if plumbing::git_dir(source).join("MERGE_HEAD").exists() && head.as_deref() != Some(commit) {
            let cause = "they are part of a merge, and that branch is at another commit";
            bail!(refusal(cause).hint("finish the merge first, or leave out --with-changes"));
        }
        let folders: HashSet<_> = uncommitted.keys().flat_map(|path| path.ancestors()).collect();
        let is_near = |path: &Path| folders.contains(path) || path.ancestors().any(|up| uncommitted.contains_key(up));
        let there = listing::in_commit(root, commit, is_near)?;
        let here = match head {
            Some(head) if head == commit => there.clone(),
            Some(head) => listing::in_commit(root, &head, is_near)?,
            None => TrackedFiles::new(),
        };
        let planner = Planner { source, unwatched: listing::unwatched(root)?, merger: Merger::new(root)? };

        let (mut changes, mut conflicts) = (BTreeMap::new(), <FileNames>::default());
        for (path, change) in &uncommitted {
            let is_wanted = change.disk != OnDisk::Nothing || matches!(change.index, InIndex::Staged(_));
            let is_blocked = is_wanted && above_and_below(&there, path).any(|other| !uncommitted.contains_key(other));
            let planned = match (here.get(path), there.get(path)) {
                _ if is_blocked => None,
                (base, before) if base == before => Some(planner.as_it_is(path, change, before)?),
                (Some(base), Some(before)) => planner.onto(path, change, base, before)?,
                // It is deleted there already.
                (Some(_), None) if !is_wanted && matches!(change.index, InIndex::Unchanged | InIndex::Removed) => {
                    continue;
                }
                _ => None,
            };
            match planned {
                Some(planned) => drop(changes.insert(path.clone(), planned)),
                None => conflicts.add(path),
            }
        }
        if !conflicts.is_empty() {
            let cause = format!("they conflict with what that branch has in {conflicts}");
            bail!(refusal(&cause).hint("commit them and merge, or leave out --with-changes"));
        }
        Ok(Self { source: source.clone(), commit: commit.to_owned(), changes, _merger: planner.merger })
    }

    pub fn len(&self) -> usize {
        self.changes.len()
    }
}

/// The files that `path` would have to be a folder for, and those that would have to be folders for it.
fn above_and_below<'a>(files: &'a TrackedFiles, path: &'a Path) -> impl Iterator<Item = &'a Path> {
    let after = files.range::<Path, _>((Excluded(path), Unbounded)).map(|(file, _)| &**file);
    let above = path.ancestors().skip(1).filter(|folder| files.contains_key(*folder));
    above.chain(after.take_while(move |file| file.starts_with(path)))
}

struct Planner<'a> {
    source: &'a Checkout,
    unwatched: BTreeSet<PathBuf>,
    merger: Merger,
}

impl Planner<'_> {
    /// For a path that both commits have alike, or both lack.
    fn as_it_is(&self, path: &Path, change: &Uncommitted, before: Option<&Tracked>) -> Result<PlannedChange> {
        let index = match &change.index {
            InIndex::Unchanged if before.is_none() => InIndex::IntentToAdd,
            index => index.clone(),
        };
        let is_submodule = match &index {
            InIndex::Unchanged => before.is_some_and(|before| before.mode == FileMode::Submodule),
            InIndex::Staged(staged) => staged.mode == FileMode::Submodule,
            InIndex::Conflict(sides) => sides.iter().flatten().any(|side| side.mode == FileMode::Submodule),
            InIndex::Untracked | InIndex::Removed | InIndex::IntentToAdd => false,
        };
        let is_folder = copy::is_real_folder(&self.source.root.join(path));
        let disk = match (change.disk, &index) {
            (OnDisk::Nothing, _) => NewFile::Nothing,
            (OnDisk::AsStaged(FileMode::Submodule) | OnDisk::Changed(FileMode::Submodule), _) if is_submodule => {
                self.submodule(path, None)?
            }
            (OnDisk::AsStaged(_), InIndex::Staged(staged)) if self.unwatched.contains(path) => {
                NewFile::CheckedOut(staged.clone())
            }
            _ if is_folder => NewFile::CopiedFolder,
            _ => NewFile::Copied,
        };
        Ok(PlannedChange { before: before.cloned(), index: NewEntry::Like(index), disk })
    }

    /// Without `commit`, the submodule goes to the one that it is at in the source.
    fn submodule(&self, path: &Path, commit: Option<&str>) -> Result<NewFile> {
        let Some(original) = submodules::checked_out_at(&self.source.root, path) else {
            return Ok(NewFile::EmptySubmodule);
        };
        let head = plumbing::head(&original.root)?;
        let Some(commit) = commit.or(head.as_deref()) else { return Ok(NewFile::EmptySubmodule) };
        let plan = ChangePlan::new(&original, commit).with_context(|| format!("in the submodule {}", show(path)))?;
        Ok(NewFile::Submodule(Box::new(plan)))
    }

    /// For a path that the source's commit has as `base`, and the other as `before`. `None` if that is a conflict.
    fn onto(
        &self,
        path: &Path,
        change: &Uncommitted,
        base: &Tracked,
        before: &Tracked,
    ) -> Result<Option<PlannedChange>> {
        let planned = |index, disk| Some(PlannedChange { before: Some(before.clone()), index, disk });
        if [base.mode, before.mode] == [FileMode::Submodule; 2] && change.index == InIndex::Unchanged {
            let dir = self.source.root.join(path);
            let applies = paths::is_taken(&dir.join(".git"))
                && plumbing::head(&dir)?.as_ref() == Some(&base.object)
                && plumbing::has_commit(&dir, &before.object)?;
            let disk = applies.then(|| self.submodule(path, Some(&before.object))).transpose()?;
            return Ok(disk.and_then(|disk| planned(NewEntry::Like(InIndex::Unchanged), disk)));
        }
        let merge = |mode: FileMode, edited: Version| -> Result<Option<(FileMode, PathBuf)>> {
            if ![mode, base.mode, before.mode].into_iter().all(FileMode::is_file) {
                return Ok(None);
            }
            let merged =
                self.merger.merge(path, Version::Object(&base.object), edited, Version::Object(&before.object));
            Ok(merged?.map(|file| (if mode == base.mode { before.mode } else { mode }, file)))
        };
        let staged = match &change.index {
            InIndex::Unchanged => None,
            InIndex::Staged(staged) => match merge(staged.mode, Version::Object(&staged.object))? {
                None => return Ok(None),
                merged => merged,
            },
            _ => return Ok(None),
        };
        let on_disk = match change.disk {
            OnDisk::AsStaged(_) => staged.clone(),
            OnDisk::Changed(mode) => merge(mode, Version::InCheckout(&self.source.root))?,
            OnDisk::Nothing | OnDisk::Untracked => None,
        };
        let index = staged.map_or(NewEntry::Like(InIndex::Unchanged), |(mode, file)| NewEntry::Merged(mode, file));
        Ok(on_disk.and_then(|(mode, file)| planned(index, NewFile::Merged(mode, file))))
    }
}
