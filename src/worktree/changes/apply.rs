//! Making the planned changes in a checkout. The source is only read.
//!
//! Each file ends up either as it was or as it is meant to be. So after a crash, the same plan does the rest.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::plan::{ChangePlan, NewEntry, NewFile, refusal};
use super::replace::LockedCheckout;
use super::survey::{ChangeState, SurveyedChange};
use super::switch;
use crate::git::checkout::Checkout;
use crate::git::command::{RunsGit, WorkTree, git};
use crate::git::commits;
use crate::git::listing::{self, FileMode, InIndex, IndexFlag, SET_ENTRIES, Tracked};
use crate::git::scratch::{self, ScratchIndex};
use crate::system::atomic;
use crate::system::notice::Notice;
use crate::system::paths::folder_of;
use crate::system::text::show;
use crate::worktree::copy::{self, Copier, Links};
use crate::worktree::submodules;

/// What makes the next commit a merge. The one that says so comes last.
const MERGE_FILES: [&str; 3] = ["MERGE_MODE", "MERGE_MSG", "MERGE_HEAD"];

#[derive(Default)]
pub struct Applied {
    /// The paths that are left as they are, because the checkout has something of its own there.
    pub left: Vec<PathBuf>,
    /// They say where replaced files were kept.
    pub notices: Vec<Notice>,
}

impl ChangePlan {
    pub fn apply(&self, target: &Checkout) -> Result<Applied> {
        let mut locked = LockedCheckout::lock(target)?;
        let root = &target.root;
        if commits::head(root)?.as_ref() != Some(&self.commit) {
            bail!(refusal(&format!("{} has moved to another commit meanwhile", show(root))));
        }
        let (blocked, mut open): (Vec<_>, Vec<_>) =
            self.survey_for_copy(target)?.into_iter().partition(|one| one.state() == ChangeState::Blocked);
        let mut left = self.write_files(&mut locked, &open)?;
        open.retain(|one| !left.iter().any(|taken| one.path.starts_with(taken)));
        left.extend(blocked.iter().map(|one| one.path.to_owned()));
        set_index(root, &open)?;
        add_intents(target, &open)?;
        restore_index_flags(root, &open)?;
        let in_submodules = self.change_submodules(target, &open)?;
        let (from, to) = (self.source.git_dir(), target.git_dir());
        if from.join("MERGE_HEAD").exists() && !to.join("MERGE_HEAD").exists() {
            for name in MERGE_FILES.iter().filter(|name| from.join(name).exists()) {
                atomic::write(&to.join(name), fs_err::File::open(from.join(name))?, 0o666)?;
            }
        }
        // This fails where files differ from the index, as they are meant to.
        git(root, &["update-index", "-q", "--unmerged", "--refresh"]).succeeds()?;
        Ok(Applied {
            left: [left, in_submodules.left].concat(),
            notices: [locked.unlock(), in_submodules.notices].concat(),
        })
    }

    /// Returns the paths whose names turned out to be taken.
    fn write_files(&self, locked: &mut LockedCheckout, changes: &[SurveyedChange]) -> Result<Vec<PathBuf>> {
        let root = &locked.checkout.root.clone();
        let missing: Vec<_> = changes.iter().filter(|one| one.disk == ChangeState::Missing).collect();
        let mut copier = Copier::new(&self.source.root, root, Links::AsWritten)?;
        let mut files = Vec::new();
        for one in &missing {
            match one.change.disk {
                NewFile::Copied => files.push(one.path.to_owned()),
                NewFile::CopiedFolder => files.extend(self.files_in(one.path)?),
                _ => {}
            }
        }
        let outcomes = copier.copy(&files)?;
        files.iter().zip(outcomes).try_for_each(|(file, outcome)| outcome.with_context(|| show(file)))?;
        self.check_out_files(root, &missing, &mut copier)?;
        let old: Vec<_> = missing.iter().filter_map(|one| one.old.clone()).collect();
        locked.set_aside(&old, &copier.draft, &self.commit, Some(&self.source.root))?;
        locked.put_in_place(&old, &copier.draft)
    }

    /// git writes these to the draft, with their line endings and filters, from an index that has nothing else.
    fn check_out_files(&self, root: &Path, changes: &[&SurveyedChange], copier: &mut Copier) -> Result<()> {
        let mut entries = Vec::new();
        for SurveyedChange { path, change, .. } in changes {
            match &change.disk {
                NewFile::CheckedOut(tracked) => entries.push(tracked.entry(0, path)),
                NewFile::Merged(merged) => {
                    write_object(root, &merged.content)?;
                    entries.push(merged.tracked.entry(0, path));
                }
                _ => {}
            }
        }
        if entries.is_empty() {
            return Ok(());
        }
        let index = ScratchIndex::new()?;
        index.use_for(git(root, &SET_ENTRIES)).reading(entries.clone()).run()?;
        let check_out = git(root, &["checkout-index", "--all", "--prefix"]).arg(copier.draft.top.join(""));
        index.use_for(check_out).online().run()?;
        for (_, path) in entries {
            copier.make_folder(folder_of(path))?.restrict(&copier.draft.top.join(path), &self.source.root.join(path));
        }
        Ok(())
    }

    fn change_submodules(&self, target: &Checkout, changes: &[SurveyedChange]) -> Result<Applied> {
        let Applied { mut left, mut notices } = Applied::default();
        for SurveyedChange { path, change, .. } in changes {
            match &change.disk {
                NewFile::EmptySubmodule if copy::has_no_symlink_ancestors(&target.root, path) => {
                    fs_err::create_dir_all(target.root.join(path))?;
                }
                NewFile::Submodule(plan) => {
                    let submodule = submodules::check_out(&self.source, target, path, &plan.commit)?;
                    if commits::head(&submodule.root)?.as_ref() != Some(&plan.commit) {
                        submodules::fetch_if_missing(&plan.source, &plan.commit, &submodule.root)?;
                        notices.extend(switch::detach_at(&submodule, &plan.commit)?);
                    }
                    plan.share_staged_objects(&submodule)?;
                    let inside = plan.apply(&submodule)?;
                    left.extend(inside.left.into_iter().map(|inner| path.join(inner)));
                    notices.extend(inside.notices);
                }
                _ => {}
            }
        }
        Ok(Applied { left, notices })
    }

    /// Each worktree has its own copy of a submodule's repository, which may lack what is staged in another.
    fn share_staged_objects(&self, submodule: &Checkout) -> Result<()> {
        let staged = self.changes.values().flat_map(|change| match &change.index {
            NewEntry::Like(InIndex::Staged(staged)) => vec![staged],
            NewEntry::Like(InIndex::Conflict(sides)) => sides.iter().flatten().collect(),
            _ => Vec::new(),
        });
        for Tracked { object, .. } in staged.filter(|staged| staged.mode != FileMode::Submodule) {
            if !git(&submodule.root, &["cat-file", "-e", object]).succeeds()? {
                let mut file = tempfile::NamedTempFile::new()?;
                git(&self.source.root, &["cat-file", "blob", object]).online().write_to(&mut file)?;
                write_object(&submodule.root, file.path())?;
            }
        }
        Ok(())
    }
}

fn set_index(root: &Path, changes: &[SurveyedChange]) -> Result<()> {
    let flagged = listing::index_entries(root)?.into_iter().filter(|entry| entry.flag.is_some());
    let flagged: HashSet<_> = flagged.map(|entry| entry.path).collect();
    let (mut removals, mut entries) = (Vec::new(), Vec::new());
    for &SurveyedChange { path, change, index, .. } in changes {
        match &change.index {
            // Setting the entry again makes git look at the file.
            NewEntry::Like(InIndex::Unchanged) if flagged.contains(path) => {
                entries.extend(change.before.iter().map(|before| before.entry(0, path)));
            }
            _ if index == ChangeState::There => continue,
            NewEntry::Like(InIndex::Staged(staged)) => entries.push(staged.entry(0, path)),
            NewEntry::Like(InIndex::Conflict(sides)) => {
                entries.extend((1..).zip(sides).filter_map(|(stage, side)| Some(side.as_ref()?.entry(stage, path))));
            }
            NewEntry::Like(_) => {}
            NewEntry::Merged(merged) => {
                write_object(root, &merged.content)?;
                entries.push(merged.tracked.entry(0, path));
            }
        }
        removals.extend(change.before.iter().map(|before| (format!("0 {}\t", before.object), path)));
    }
    git(root, &SET_ENTRIES).reading(removals.into_iter().chain(entries)).run()
}

/// git records an intent to add only for a file that exists, so it is shown a folder with empty ones.
fn add_intents(target: &Checkout, changes: &[SurveyedChange]) -> Result<()> {
    let is_intent = |one: &&SurveyedChange| matches!(one.change.index, NewEntry::Like(InIndex::IntentToAdd));
    let paths: Vec<_> = changes.iter().filter(|one| one.index == ChangeState::Missing).filter(is_intent).collect();
    if paths.is_empty() {
        return Ok(());
    }
    let scratch = scratch::folder()?;
    paths.iter().try_for_each(|one| scratch::create_file(&scratch, one.path).map(drop))?;
    let add = ["add", "--intent-to-add", "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"];
    let add = WorkTree { git_dir: &target.git_dir(), dir: scratch.path() }.git(&add);
    add.reading(paths.iter().map(|one| (":(literal)", one.path))).run()
}

fn restore_index_flags(root: &Path, changes: &[SurveyedChange]) -> Result<()> {
    for (flag, option) in
        [(IndexFlag::AssumeUnchanged, "--assume-unchanged"), (IndexFlag::SkipWorktree, "--skip-worktree")]
    {
        let mut hidden = changes.iter().filter(|one| one.change.hidden_by == Some(flag)).peekable();
        if hidden.peek().is_some() {
            git(root, &["update-index", option, "-z", "--stdin"]).reading(hidden.map(|one| ("", one.path))).run()?;
        }
    }
    Ok(())
}

/// Adds the bytes of `file` to the repository's objects.
fn write_object(root: &Path, file: &Path) -> Result<()> {
    git(root, &["hash-object", "-w", "--no-filters", "--"]).arg(file).run()
}
