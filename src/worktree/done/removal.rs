//! Removing a worktree, so that a kill at any point loses nothing and a later run finishes.
//!
//! 1. A note in the repository's git folder says what is to go. Abandoned commits and staged changes get refs.
//! 2. The worktree is renamed to a hidden name beside it. On Windows this fails, whole, while a program is in it.
//! 3. git's record of it is renamed too. Until now the removal is taken back after a kill, and from now on finished.
//! 4. `kept` takes over the two renamed folders, to sort them later. The branch and the note are deleted.
//!
//! So nobody ever finds half a worktree, whose missing files would look like changes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::branch::TaskBranch;
use crate::git::checkout::Checkout;
use crate::git::default_branch::KnownBranches;
use crate::git::folder::GitFolder;
use crate::git::worktrees::ListedWorktree;
use crate::state::record;
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::system::{busy, interrupt, paths};
use crate::worktree::discard;
use crate::worktree::kept::commits;
use crate::worktree::kept::folder::KeptFolder;
use crate::worktree::kept::sorting::{self, SortingNote};
use crate::worktree::lock::WorktreeLock;
use crate::{git, pull_request};

const NOTE_PREFIX: &str = "pi-cwd-ending-";
/// The notes of 0.4 have the same format. It would finish ours by deleting everything, so they have another name.
const OLD_NOTE_PREFIX: &str = "pi-cwd-removal-";
/// A file in a worktree's record, with the id of the session that has asked to end it.
const ASKED_BY: &str = "pi-cwd-ending";

/// Drops what we have stored elsewhere about a worktree that is gone, given its path and whether it held a pull request.
pub type Forget<'a> = &'a dyn Fn(&Path, bool) -> Result<()>;

/// Records which session has asked to end the task. It leaves before the removal, so if that is cut short, only this
/// tells which worktree its next `/cwd --done` means.
pub fn record_requester(tree: &ListedWorktree, session: &str) -> Result<()> {
    Ok(fs_err::write(tree.record.join(ASKED_BY), session)?)
}

pub fn was_requested_by(tree: &ListedWorktree, session: &str) -> bool {
    std::fs::read_to_string(tree.record.join(ASKED_BY)).is_ok_and(|id| id == session)
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RemovalNote {
    version: u32,
    dir: PathBuf,
    record: PathBuf,
    is_pull_request: bool,
    branch_to_delete: Option<TaskBranch>,
    /// The branch goes although it is not merged.
    #[serde(default)]
    is_abandoned: bool,
    main_checkout: Option<PathBuf>,
}

struct Removal {
    note: RemovalNote,
    file: PathBuf,
}

/// The caller has checked that `branch` may go, while it held the lock. `kept::sorting::finish_all` does the rest.
pub fn remove(
    repository: &Checkout,
    tree: &ListedWorktree,
    branch_to_delete: Option<TaskBranch>,
    is_abandoned: bool,
    forget: Forget,
    _: &WorktreeLock,
) -> Result<Vec<Notice>> {
    let (dir, record) = (tree.dir.clone(), tree.record.clone());
    let is_pull_request = pull_request::checkout::of(tree)?.is_some();
    let name = format!("{NOTE_PREFIX}{}-{}.json", std::process::id(), jiff::Timestamp::now().as_microsecond());
    let (version, main_checkout) = (record::VERSION, Some(repository.root.clone()));
    let note = RemovalNote { version, dir, record, is_pull_request, branch_to_delete, is_abandoned, main_checkout };
    let removal = Removal { note, file: tree.common_dir.join(name) };
    interrupt::check()?;
    if let Err(error) = removal.set_aside(repository) {
        removal.roll_back()?;
        return Err(error.context("nothing was removed"));
    }
    removal.finish(repository, forget)
}

/// Finishes or takes back the removals that were cut short in this repository. Returns what to tell the user.
pub fn recover_interrupted(repository: &Checkout, forget: Forget) -> Vec<Notice> {
    let is_note = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        [NOTE_PREFIX, OLD_NOTE_PREFIX].iter().any(|prefix| name.starts_with(prefix)) && name.ends_with(".json")
    };
    let settle = |file: PathBuf| -> Result<Vec<Notice>> {
        let Some(note) = record::read::<RemovalNote>(&file)? else { return Ok(Vec::new()) };
        let _lock = WorktreeLock::take(&repository.common_dir, &note.dir)?;
        let mut removal = Removal { note, file };
        // Another pi was still at it.
        if !removal.file.exists() {
            return Ok(Vec::new());
        }
        if !removal.hidden_record().exists() && removal.note.record.exists() && removal.roll_back()? {
            return Ok(Vec::new());
        }
        if let Some(branch) = removal.note.branch_to_delete.as_ref().filter(|_| !removal.note.is_abandoned) {
            let branches = KnownBranches::read(repository)?;
            if branches.tip(&branch.name).is_some() && !branch.judge(repository, &branches)?.may_go() {
                removal.note.branch_to_delete = None;
            }
        }
        removal.finish(repository, forget)
    };
    let files: Vec<_> = paths::entries(&repository.common_dir).map(|entry| entry.path()).filter(is_note).collect();
    files.into_iter().flat_map(|file| settle(file).unwrap_or_else(|error| vec![Notice::of_error(&error)])).collect()
}

impl Removal {
    fn hidden_record(&self) -> PathBuf {
        self.file.with_extension("")
    }

    fn hidden_dir(&self) -> PathBuf {
        self.note.dir.with_file_name(format!(".{}", self.file.file_stem().unwrap_or_default().to_string_lossy()))
    }

    fn kept_folder(&self) -> KeptFolder {
        KeptFolder::new(paths::folder_of(&self.file), &self.note.dir, self.file.file_name().unwrap_or_default())
    }

    fn set_aside(&self, main_checkout: &Checkout) -> Result<()> {
        let RemovalNote { dir, record, .. } = &self.note;
        record::write_durably(&self.file, &self.note)?;
        // Once the record is hidden, `git gc` no longer sees what it holds.
        let (kept, own) = (self.kept_folder(), GitFolder(record));
        if self.note.is_abandoned {
            commits::save_unshared(&kept, own, self.note.branch_to_delete.as_ref().map(|branch| &*branch.name))?;
        }
        if own.has_staged_changes()? {
            commits::save_staged(&kept, own, git::commits::head(own)?.as_deref(), Some(&main_checkout.git_dir()))?;
        }
        if paths::exists_no_follow(dir) {
            let in_use = if cfg!(windows) { ", which another program may be using" } else { "" };
            busy::retry(|| std::fs::rename(dir, self.hidden_dir()))
                .with_context(|| format!("cannot remove {}{in_use}", show(dir)))?;
        }
        Ok(busy::retry(|| fs_err::rename(record, self.hidden_record()))?)
    }

    /// Puts the worktree back. `false` if that is too late, because something else has taken the worktree's place.
    fn roll_back(&self) -> Result<bool> {
        if self.hidden_dir().exists() {
            if paths::exists_no_follow(&self.note.dir) {
                return Ok(false);
            }
            busy::retry(|| fs_err::rename(self.hidden_dir(), &self.note.dir))?;
        }
        if !self.kept_folder().path().exists() {
            self.kept_folder().delete_refs()?;
        }
        if self.file.exists() {
            discard::own_file(&self.file)?;
        }
        Ok(true)
    }

    fn start_sorting(&self, repository: &Checkout) -> Result<()> {
        let note = SortingNote {
            version: record::VERSION,
            from: self.note.dir.clone(),
            aside: self.hidden_dir(),
            record: Some(self.hidden_record()),
            commit: self.note.branch_to_delete.as_ref().map(|branch| branch.tip.clone()),
            other: self.note.main_checkout.clone().or_else(|| repository.main_root()),
            is_pull_request: self.note.is_pull_request,
            is_sorted: false,
        };
        let is_left = self.hidden_dir().exists() || self.hidden_record().exists();
        if is_left { sorting::start(self.kept_folder(), note) } else { Ok(()) }
    }

    fn finish(&self, repository: &Checkout, forget: Forget) -> Result<Vec<Notice>> {
        let RemovalNote { dir, branch_to_delete, .. } = &self.note;
        let mut notices = Vec::new();
        let mut delete = || -> Result<()> {
            // Otherwise a new worktree has been made there since. A program may also have made the folder again.
            if !paths::exists_no_follow(&dir.join(".git")) {
                notices.push(Notice::info(format!("Removed the worktree {}.", show(dir))));
            }
            if !paths::exists_no_follow(dir) {
                forget(dir, self.note.is_pull_request)?;
            }
            self.start_sorting(repository)?;
            notices.extend(branch_to_delete.as_ref().map(|branch| branch.delete(repository)).transpose()?);
            Ok(discard::own_file(&self.file)?)
        };
        if let Err(error) = interrupt::ignored(&mut delete) {
            let warning = Notice::of_error(&error).prefixed("The removal is not finished");
            notices.push(warning.hint("to finish it, run the same command again"));
        }
        Ok(notices)
    }
}
