//! Which changes a checkout has already, and which it can take without losing anything of its own. Changes nothing.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use walkdir::WalkDir;

use super::plan::{ChangePlan, IfBlocked, NewEntry, NewFile, PlannedChange, has_version, refusal};
use super::replace::{self, FileStamp, SeenFile};
use crate::git::checkout::Checkout;
use crate::git::commits;
use crate::git::listing::{FileMode, GitStatus, InIndex, OnDisk, Uncommitted};
use crate::git::nested::{self, WalkEntry};
use crate::system::error::Code;
use crate::system::interrupt;
use crate::system::paths::{self, folder_of};
use crate::system::text::show;
use crate::transaction::disk;
use crate::worktree::draft::is_real_folder;
use crate::worktree::file_names::FileNames;
use crate::worktree::kept::caches::is_link_to_cache;
use crate::worktree::merge::have_same_bytes;
use crate::worktree::{copy, submodules};

/// Whether the checkout that is to get a change has it, on the disk or in the index. They are in order, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeState {
    There,
    /// The checkout has what its commit has.
    Missing,
    /// The checkout has something of its own in that place.
    Blocked,
}

pub struct SurveyedChange<'a> {
    pub path: &'a Path,
    pub change: &'a PlannedChange,
    pub disk: ChangeState,
    pub index: ChangeState,
    /// The file that has to go, if the change is missing.
    pub old: Option<SeenFile>,
}

impl SurveyedChange<'_> {
    pub fn state(&self) -> ChangeState {
        self.disk.max(self.index)
    }
}

/// The files that the changes replace or delete, by what the disk says about them.
type OldNames = HashMap<FileStamp, PathBuf>;

/// Fails unless every change that `source` has now is in `target`. The copies are synced, so the source may go next.
pub fn verify(source: &Checkout, target: &Checkout) -> Result<()> {
    let plan = ChangePlan::onto_head(source, target)?;
    let survey = plan.survey(target)?;
    let missing: FileNames =
        survey.iter().filter(|one| one.state() != ChangeState::There).map(|one| one.path).collect();
    if !missing.is_empty() {
        bail!(Code::Conflict.because(format!("{} does not have your changes to {missing}", show(&target.root))));
    }
    plan.sync(&target.root)
}

impl ChangePlan {
    /// A link to a shared `node_modules` is no work, and a checkout that exists has its own.
    fn onto_head(source: &Checkout, target: &Checkout) -> Result<Self> {
        let head = commits::head(&target.root)?.ok_or_else(|| refusal("that branch has no commit yet"))?;
        let mut plan = Self::new(source, &head)?;
        plan.changes.retain(|path, change| !change.is_untracked() || !is_link_to_cache(&source.root.join(path)));
        Ok(plan)
    }

    /// For a checkout that exists. It has to be clean in the files that the changes touch, or have them already.
    pub fn for_checkout(source: &Checkout, target: &Checkout) -> Result<Self> {
        replace::recover(target)?;
        let plan = Self { if_blocked: IfBlocked::Refuse, ..Self::onto_head(source, target)? };
        let [own_merge, our_merge] = [target, source].map(|checkout| checkout.git_dir().join("MERGE_HEAD"));
        if plan.len() > 0 && own_merge.exists() && !have_same_bytes(&own_merge, &our_merge) {
            bail!(
                refusal(&format!("{} is in the middle of a merge", show(&target.root))).hint("finish that merge first")
            );
        }
        plan.survey_for_copy(target)?;
        Ok(plan)
    }

    pub(super) fn survey_for_copy(&self, target: &Checkout) -> Result<Vec<SurveyedChange<'_>>> {
        let survey = self.survey(target)?;
        let own: FileNames =
            survey.iter().filter(|one| one.state() == ChangeState::Blocked).map(|one| one.path).collect();
        if !own.is_empty() && self.if_blocked == IfBlocked::Refuse {
            let cause = format!("they would replace {own} in {}", show(&target.root));
            bail!(refusal(&cause).hint("commit what is there, or move it aside, and try again"));
        }
        Ok(survey)
    }

    fn survey(&self, target: &Checkout) -> Result<Vec<SurveyedChange<'_>>> {
        let root = &target.root;
        let replaced = self.changes.iter().filter(|(_, change)| change.replaces_file()).map(|(path, _)| path);
        let mut old: HashMap<_, _> = replace::stamp_files(root, replaced).into_iter().collect();
        let old_names: OldNames = old.iter().map(|(path, stamp)| (*stamp, path.clone())).collect();
        let own = if self.len() == 0 { BTreeMap::new() } else { GitStatus::of(root)?.uncommitted };
        let mut on_disk = HashMap::new();
        for (path, change) in &self.changes {
            interrupt::check()?;
            let is_there = self.is_on_disk(root, path, change)?;
            // On a disk that ignores case, `Button.tsx` is still the old `button.tsx`. Only the index tells them apart.
            let is_new = change.before.is_none() && !matches!(change.disk, NewFile::Nothing);
            let old_name = FileStamp::of(root, path).and_then(|stamp| old_names.get(&stamp)).filter(|_| is_new);
            let state = match (&change.disk, old_name.map(|name| own.get(name))) {
                (NewFile::Submodule(plan), _) => self.submodule(root, path, change, plan, &old_names)?,
                (_, Some(Some(old))) if is_there && old.index == InIndex::Removed => ChangeState::There,
                (_, Some(old)) if is_there || old.is_none() => ChangeState::Missing,
                (_, Some(_)) => ChangeState::Blocked,
                _ if is_there => ChangeState::There,
                _ if has_room(root, path, change, own.get(path), &old_names) => ChangeState::Missing,
                _ => ChangeState::Blocked,
            };
            on_disk.entry(path).or_insert(state);
            on_disk.extend(old_name.map(|name| (name, state)));
        }
        let surveyed = self.changes.iter().map(|(path, change)| {
            let (disk, old) = (on_disk[path], old.remove_entry(path));
            SurveyedChange { path, change, disk, index: in_index(change, own.get(path), disk), old }
        });
        Ok(surveyed.collect())
    }

    fn is_on_disk(&self, root: &Path, path: &Path, change: &PlannedChange) -> Result<bool> {
        let (file, is_reached) = (root.join(path), copy::has_no_symlink_ancestors(root, folder_of(path)));
        let is_copied = |path: &Path| copy::is_identical(&self.source.root.join(path), &root.join(path));
        Ok(match &change.disk {
            NewFile::Untouched => true,
            NewFile::Nothing if change.before.is_none() || !is_reached || !paths::exists_no_follow(&file) => true,
            // A folder may have taken its place, but that of a submodule has to go.
            NewFile::Nothing if change.was_submodule() => {
                !is_empty(&file) && !paths::exists_no_follow(&file.join(".git"))
            }
            NewFile::Nothing => is_real_folder(&file),
            _ if !is_reached => false,
            NewFile::Copied => is_copied(path),
            NewFile::CopiedFolder => is_real_folder(&file) && self.files_in(path)?.iter().all(|file| is_copied(file)),
            NewFile::CheckedOut(tracked) => has_version(root, path, tracked)?,
            NewFile::Merged(merged) => has_version(root, path, &merged.tracked)?,
            NewFile::EmptySubmodule | NewFile::Submodule(_) => is_real_folder(&file),
        })
    }

    fn submodule(
        &self,
        root: &Path,
        path: &Path,
        change: &PlannedChange,
        plan: &Self,
        old: &OldNames,
    ) -> Result<ChangeState> {
        let Some(submodule) = submodules::checked_out_at(root, path) else {
            return Ok(if has_room(root, path, change, None, old) {
                ChangeState::Missing
            } else {
                ChangeState::Blocked
            });
        };
        let commit = match commits::head(&submodule.root)? {
            Some(head) if head == plan.commit => ChangeState::There,
            Some(head) if change.before.as_ref().is_some_and(|before| before.object == head) => ChangeState::Missing,
            _ => ChangeState::Blocked,
        };
        Ok(plan.survey(&submodule)?.iter().map(SurveyedChange::state).fold(commit, ChangeState::max))
    }

    fn sync(&self, root: &Path) -> Result<()> {
        let mut files = Vec::new();
        for (path, change) in &self.changes {
            match &change.disk {
                NewFile::Submodule(plan) => plan.sync(&root.join(path))?,
                NewFile::CopiedFolder => files.extend(self.files_in(path)?.iter().map(|file| root.join(file))),
                NewFile::Nothing | NewFile::Untouched | NewFile::EmptySubmodule => {}
                _ => files.push(root.join(path)),
            }
        }
        Ok(disk::sync_copies(&files)?)
    }

    /// All that a repository inside the source holds.
    pub(super) fn files_in(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        nested::walk(&self.source, folder, |inside| {
            if let WalkEntry::File(file) = inside {
                files.push(file);
            }
            Ok(())
        })?;
        Ok(files)
    }
}

/// `own` is what the checkout has changed at `path`.
fn has_room(root: &Path, path: &Path, change: &PlannedChange, own: Option<&Uncommitted>, old: &OldNames) -> bool {
    let goes = |path: &Path| FileStamp::of(root, path).is_none_or(|stamp| old.contains_key(&stamp));
    let is_passable = |folder: &Path| {
        goes(folder)
            || (is_real_folder(&root.join(folder)) && !paths::exists_no_follow(&root.join(folder).join(".git")))
    };
    if !path.ancestors().skip(1).filter(|folder| folder.parent().is_some()).all(is_passable) {
        return false;
    }
    let (file, is_free) = (root.join(path), FileStamp::of(root, path).is_none());
    match &change.before {
        Some(_) if change.was_submodule() => is_free || is_empty(&file),
        // Between the file and the folder that replaces it, there is nothing.
        Some(_) => own.is_none() || (is_free && change.disk.is_folder()),
        None if is_free => true,
        None => WalkDir::new(&file).follow_root_links(false).into_iter().all(|entry| {
            entry.is_ok_and(|entry| entry.file_type().is_dir() || entry.path().strip_prefix(root).is_ok_and(goes))
        }),
    }
}

fn in_index(change: &PlannedChange, own: Option<&Uncommitted>, disk: ChangeState) -> ChangeState {
    let present = match (own.map(|own| &own.index), &change.before) {
        (None | Some(InIndex::Unchanged), Some(before)) => InIndex::Staged(before.clone()),
        // git says that of an intent to add a file that is gone.
        (Some(InIndex::Unchanged), None) => InIndex::IntentToAdd,
        (None, None) => InIndex::Untracked,
        (Some(index), _) => index.clone(),
    };
    let wanted = match &change.index {
        NewEntry::Like(index) => index.clone(),
        NewEntry::Merged(merged) => InIndex::Staged(merged.tracked.clone()),
    };
    let is_clean = own.is_none_or(|own| matches!(own.index, InIndex::Unchanged | InIndex::Untracked));
    // An entry that only repeats the file holds nothing of its own.
    let is_like_file = disk == ChangeState::There
        && own.is_some_and(|own| match own.index {
            InIndex::Staged(_) => matches!(own.disk, OnDisk::AsStaged(_)),
            InIndex::Conflict(_) => false,
            _ => true,
        });
    match wanted {
        _ if wanted == present => ChangeState::There,
        InIndex::Unchanged | InIndex::Untracked if is_clean || is_like_file => ChangeState::There,
        _ if is_clean || is_like_file => ChangeState::Missing,
        _ => ChangeState::Blocked,
    }
}

fn is_empty(folder: &Path) -> bool {
    is_real_folder(folder) && paths::entries(folder).next().is_none()
}

impl PlannedChange {
    fn replaces_file(&self) -> bool {
        match self.disk {
            NewFile::Untouched => false,
            NewFile::EmptySubmodule | NewFile::Submodule(_) if self.was_submodule() => false,
            _ => self.before.is_some(),
        }
    }

    fn was_submodule(&self) -> bool {
        self.before.as_ref().is_some_and(|before| before.mode == FileMode::Submodule)
    }
}

impl NewFile {
    fn is_folder(&self) -> bool {
        matches!(self, Self::CopiedFolder | Self::EmptySubmodule | Self::Submodule(_))
    }
}
