//! What each changed path is to become in a worktree at a given commit. Changes nothing.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::replace::{self, FileStamp};
use crate::git::checkout::Checkout;
use crate::git::command::{QUICK, git};
use crate::git::listing::{self, FileMode, GitStatus, InIndex, IndexFlag, OnDisk, Tracked, TrackedFiles, Uncommitted};
use crate::git::{commits, nested};
use crate::system::error::{Code, Failure};
use crate::system::paths;
use crate::system::text::show;
use crate::worktree::file_names::FileNames;
use crate::worktree::kept::caches::is_link_to_cache;
use crate::worktree::merge::{Merger, Version};
use crate::worktree::{copy, draft, submodules};

/// The uncommitted changes of a checkout, which are known to apply to `commit`.
pub struct ChangePlan {
    pub source: Checkout,
    pub commit: String,
    pub changes: BTreeMap<PathBuf, PlannedChange>,
    pub if_blocked: IfBlocked,
    /// Holds the merged files.
    pub(super) _merger: Merger,
}

/// What to do if the other checkout has something of its own in the place of a change.
#[derive(PartialEq)]
pub enum IfBlocked {
    CopyTheRest,
    Refuse,
}

pub struct PlannedChange {
    /// What the commit has.
    pub before: Option<Tracked>,
    pub index: NewEntry,
    pub disk: NewFile,
    /// An edit that the user hides from git is hidden in the copy too.
    pub hidden_by: Option<IndexFlag>,
}

impl PlannedChange {
    pub fn is_untracked(&self) -> bool {
        matches!(self.index, NewEntry::Like(InIndex::Untracked))
    }
}

/// A version that no repository has yet.
#[derive(Clone)]
pub struct MergedFile {
    pub tracked: Tracked,
    pub content: PathBuf,
}

pub enum NewEntry {
    Like(InIndex),
    Merged(MergedFile),
}

pub enum NewFile {
    Nothing,
    /// git no longer tracks the file, and ignores it. Each checkout keeps the one that it has.
    Untouched,
    /// From the source, byte for byte.
    Copied,
    /// A repository of its own, with all that is in it.
    CopiedFolder,
    CheckedOut(Tracked),
    Merged(MergedFile),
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
        let (root, head) = (&source.root, commits::head(&source.root)?);
        replace::recover(source)?;
        let GitStatus { uncommitted, ignored, .. } = GitStatus::of(root)?;
        let uncommitted = nested::without_worktrees(source, uncommitted);
        if source.git_dir().join("MERGE_HEAD").exists() && head.as_deref() != Some(commit) {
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
        let planner = Planner { source, ignored: ignored.into_iter().collect(), merger: Merger::new(root)? };

        let (mut changes, mut conflicts) = (BTreeMap::new(), <FileNames>::default());
        for (path, change) in &uncommitted {
            let is_wanted = change.disk != OnDisk::Nothing || matches!(change.index, InIndex::Staged(_));
            let is_blocked = is_wanted && above_and_below(&there, path).any(|other| !uncommitted.contains_key(other));
            let planned = match (here.get(path), there.get(path)) {
                _ if is_blocked => None,
                (base, before) if base == before => Some(planner.without_merge(path, change, before)?),
                (_, Some(before)) if is_unchanged_from(root, path, change, before)? => continue,
                (Some(base), Some(before)) => planner.onto(path, change, base, before)?,
                // It is deleted there already.
                (Some(_), None) if !is_wanted && matches!(change.index, InIndex::Unchanged | InIndex::Removed) => {
                    continue;
                }
                (Some(_), None) if change.index == InIndex::Removed => Some(planner.without_merge(
                    path,
                    &Uncommitted { index: InIndex::Untracked, ..change.clone() },
                    None,
                )?),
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
        Ok(Self {
            source: source.clone(),
            commit: commit.to_owned(),
            changes,
            if_blocked: IfBlocked::CopyTheRest,
            _merger: planner.merger,
        })
    }

    pub fn len(&self) -> usize {
        self.changes.len()
    }

    /// Drops the virtualenvs that git does not ignore, and returns their folders.
    pub fn leave_out_virtualenvs(&mut self) -> Vec<PathBuf> {
        let untracked = self.changes.iter().filter(|(_, change)| change.is_untracked());
        let marks = untracked.filter(|(path, _)| path.ends_with(copy::VIRTUALENV_MARK) && path.iter().count() > 1);
        let folders: Vec<_> = marks.map(|(path, _)| paths::folder_of(path).to_owned()).collect();
        self.changes.retain(|path, change| !change.is_untracked() || !folders.iter().any(|up| path.starts_with(up)));
        folders
    }
}

/// Whether the file at `path` of the checkout is `version`, once git has converted its line endings.
pub fn has_version(root: &Path, path: &Path, version: &Tracked) -> Result<bool> {
    let Ok(metadata) = root.join(path).symlink_metadata() else { return Ok(false) };
    if let (Ok(text), FileMode::Link) = (root.join(path).read_link(), version.mode) {
        return Ok(text == Path::new(&git(root, &["cat-file", "blob", &version.object]).online().text()?));
    }
    let is_same_mode = cfg!(not(unix)) || copy::is_executable(&metadata) == (version.mode == FileMode::Executable);
    Ok(metadata.is_file()
        && version.mode.is_file()
        && is_same_mode
        && git(root, &["hash-object", "--"]).arg(path).text()?.trim_end() == version.object)
}

/// Whether a changed file is `version`, on the disk and, if it is staged, in the index too.
fn is_unchanged_from(root: &Path, path: &Path, change: &Uncommitted, version: &Tracked) -> Result<bool> {
    let is_staged_alike = match &change.index {
        InIndex::Untracked | InIndex::IntentToAdd | InIndex::Unchanged => true,
        index => *index == InIndex::Staged(version.clone()),
    };
    Ok(is_staged_alike && has_version(root, path, version)?)
}

/// The files that `path` would have to be a folder for, and those that would have to be folders for it.
fn above_and_below<'a>(files: &'a TrackedFiles, path: &'a Path) -> impl Iterator<Item = &'a Path> {
    let after = files.range::<Path, _>((Excluded(path), Unbounded)).map(|(file, _)| &**file);
    let above = path.ancestors().skip(1).filter(|folder| files.contains_key(*folder));
    above.chain(after.take_while(move |file| file.starts_with(path)))
}

struct Planner<'a> {
    source: &'a Checkout,
    ignored: HashSet<PathBuf>,
    merger: Merger,
}

impl Planner<'_> {
    /// For a path that both commits have alike, or both lack.
    fn without_merge(&self, path: &Path, change: &Uncommitted, before: Option<&Tracked>) -> Result<PlannedChange> {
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
        let is_folder = draft::is_real_folder(&self.source.root.join(path));
        let disk = match (change.disk, &index) {
            (OnDisk::Nothing, InIndex::Removed) if self.is_ignored_file(path) => match before {
                Some(before) if has_version(&self.source.root, path, before)? => NewFile::Untouched,
                _ => NewFile::Copied,
            },
            (OnDisk::Nothing, _) => NewFile::Nothing,
            (OnDisk::AsStaged(FileMode::Submodule) | OnDisk::Changed(FileMode::Submodule), _) if is_submodule => {
                self.submodule(path, None)?
            }
            // A sparse checkout leaves it out.
            (OnDisk::AsStaged(_), InIndex::Staged(staged))
                if !paths::exists_no_follow(&self.source.root.join(path)) =>
            {
                NewFile::CheckedOut(staged.clone())
            }
            _ if is_folder => NewFile::CopiedFolder,
            _ => NewFile::Copied,
        };
        Ok(PlannedChange { before: before.cloned(), index: NewEntry::Like(index), disk, hidden_by: change.hidden_by })
    }

    /// After `git rm --cached`, git reports such a file as deleted.
    fn is_ignored_file(&self, path: &Path) -> bool {
        let root = &self.source.root;
        path.ancestors().any(|path| self.ignored.contains(path))
            && FileStamp::of(root, path).is_some()
            && !draft::is_real_folder(&root.join(path))
    }

    /// Without `commit`, the submodule goes to the one that it is at in the source.
    fn submodule(&self, path: &Path, commit: Option<&str>) -> Result<NewFile> {
        let Some(original) = submodules::checked_out_at(&self.source.root, path) else {
            return Ok(NewFile::EmptySubmodule);
        };
        let head = commits::head(&original.root)?;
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
        let planned = |index, disk| {
            Some(PlannedChange { before: Some(before.clone()), index, disk, hidden_by: change.hidden_by })
        };
        let is_unstaged = [InIndex::Unchanged, InIndex::Staged(before.clone())].contains(&change.index);
        if [base.mode, before.mode] == [FileMode::Submodule; 2] && is_unstaged {
            let dir = self.source.root.join(path);
            let applies = paths::exists_no_follow(&dir.join(".git"))
                && commits::head(&dir)?.is_some_and(|head| head == base.object || head == before.object)
                && commits::exists(&dir, &before.object)?;
            let disk = applies.then(|| self.submodule(path, Some(&before.object))).transpose()?;
            return Ok(disk.and_then(|disk| planned(NewEntry::Like(InIndex::Unchanged), disk)));
        }
        let merge = |mode: FileMode, edited: Version| -> Result<Option<MergedFile>> {
            if ![mode, base.mode, before.mode].into_iter().all(FileMode::is_file) {
                return Ok(None);
            }
            let merged =
                self.merger.merge(path, Version::Object(&base.object), edited, Version::Object(&before.object));
            let Some(content) = merged? else { return Ok(None) };
            let object = git(&self.source.root, &["hash-object", "--no-filters", "--"]).arg(&content).text()?;
            let mode = if mode == base.mode { before.mode } else { mode };
            Ok(Some(MergedFile { tracked: Tracked { mode, object: object.trim_end().to_owned() }, content }))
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
        let index = staged.map_or(NewEntry::Like(InIndex::Unchanged), NewEntry::Merged);
        Ok(on_disk.and_then(|merged| planned(index, NewFile::Merged(merged))))
    }
}

/// A bare repository has none, and neither has a worktree that was deleted.
pub fn has_files(checkout: &Checkout) -> bool {
    checkout.root.join(".git").exists() && (checkout.is_linked || checkout.main_root().is_some())
}

/// Whether there are changes that are not committed. `false` if git cannot say so quickly.
pub fn has_changes(checkout: &Checkout) -> bool {
    let status = has_files(checkout).then(|| GitStatus::with_timeout(&checkout.root, QUICK).ok()).flatten();
    status.is_some_and(|status| !uncommitted_work(checkout, status).is_empty())
}

/// What the user would call changes. A worktree inside the checkout is none.
pub fn uncommitted_work(checkout: &Checkout, status: GitStatus) -> BTreeMap<PathBuf, Uncommitted> {
    let mut work = nested::without_worktrees(checkout, status.uncommitted);
    work.retain(|path, change| is_work(&checkout.root.join(path), change));
    work
}

/// An untracked link to a shared `node_modules` is no work.
pub fn is_work(file: &Path, change: &Uncommitted) -> bool {
    change.index != InIndex::Untracked || !is_link_to_cache(file)
}
