//! Sorting what was set aside, so that a kill or a full disk at any point loses nothing and a later run finishes.
//!
//! 1. A note in the kept folder says what was set aside, and where.
//! 2. That is renamed into the kept folder. On another disk it is sorted where it is.
//! 3. The commits and staged changes that only it holds get refs.
//! 4. What the rules let go is deleted file by file, so one that is written meanwhile stays. The note then says so.
//! 5. The rest is copied from the other disk, the user is told, and the note is deleted.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::disposable::Disposable;
use super::folder::KeptFolder;
use super::rules::RenamedFolders;
use super::tracked::SourceCommit;
use super::{commits, other_disk, report, submodules};
use crate::git::checkout::{self, Checkout};
use crate::git::folder::GitFolder;
use crate::state::record;
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::system::{atomic, busy, interrupt, paths, waiting};
use crate::worktree::discard;
use crate::worktree::lock::WorktreeLock;
use crate::{git, pull_request};

/// What stays of git's record of a worktree: its submodules' repositories, and the plans of unfinished commands.
const WORK_IN_RECORD: [&str; 5] = ["modules", "rebase-merge", "rebase-apply", "sequencer", "BISECT_LOG"];

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SortingNote {
    pub version: u32,
    /// The top of the checkout that the files come from.
    pub from: PathBuf,
    /// The folder on the same disk that they were renamed to.
    pub aside: PathBuf,
    /// For a whole worktree: what git's record of it was renamed to.
    pub record: Option<PathBuf>,
    /// What they were checked out from, if the record cannot tell.
    pub commit: Option<String>,
    /// A checkout that stays, whose copies count.
    pub other: Option<PathBuf>,
    pub is_pull_request: bool,
    pub is_sorted: bool,
}

/// While it lives, no other run touches its folder.
struct Sorting {
    kept: KeptFolder,
    note: SortingNote,
    _lock: WorktreeLock,
}

/// Moves what was set aside into `kept`, where [`finish_all`] finds it. It is quick, and can be repeated.
pub fn start(kept: KeptFolder, note: SortingNote) -> Result<()> {
    Sorting::begin(kept, note)?.move_into_kept_folder()
}

/// Sorts `files`, a folder that stands for the top of `checkout`, and holds what was replaced or deleted there. They
/// were checked out from `commit`. What is kept goes to `common_dir`, which for a submodule is that of the repository
/// around it. It can be repeated.
pub fn sort_replaced(
    common_dir: &Path,
    checkout: &Checkout,
    files: &Path,
    commit: &str,
    other: Option<&Path>,
) -> Result<Vec<Notice>> {
    let kept = KeptFolder::new(common_dir, &checkout.root, files);
    if paths::try_entries(files)?.is_empty() && !kept.note().exists() {
        return Ok(Vec::new());
    }
    let note = SortingNote {
        version: record::VERSION,
        from: checkout.root.clone(),
        aside: files.to_owned(),
        record: None,
        commit: Some(commit.to_owned()),
        other: other.map(Path::to_owned),
        is_pull_request: pull_request::checkout::around(&checkout.root)?.is_some(),
        is_sorted: false,
    };
    let mut sorting = Sorting::begin(kept, note)?;
    let notices = interrupt::ignored(|| sorting.sort())?;
    sorting.end();
    Ok(notices)
}

pub fn unfinished(common_dir: &Path) -> Vec<KeptFolder> {
    let is_unfinished = |kept: &KeptFolder| kept.note().exists() || paths::entries(&kept.path()).next().is_none();
    KeptFolder::all(common_dir).into_iter().filter(is_unfinished).collect()
}

/// Finishes each sorting in the repository. `tell` says whether the user got the notices. If not, a later run gives them.
pub fn finish_all(common_dir: &Path, mut tell: impl FnMut(Vec<Notice>) -> bool) {
    for kept in unfinished(common_dir) {
        let place = kept.path();
        let finish = || -> Result<()> {
            let lock = WorktreeLock::take(common_dir, &place)?;
            let Some(note) = record::read(&kept.note())? else {
                let _ = discard::empty_folder(&place);
                return Ok(());
            };
            let mut sorting = Sorting { kept, note, _lock: lock };
            let notices = sorting.sort()?;
            if notices.is_empty() || tell(notices) {
                sorting.end();
            }
            Ok(())
        };
        if let Err(error) = interrupt::ignored(finish) {
            let meaning = format!("What was set aside for {} is safe, but not yet sorted", show(&place));
            tell(vec![Notice::of_error(&error).prefixed(&meaning).hint("`/cwd -w` tries again")]);
        }
    }
}

/// [`finish_all`] for a caller that waits for the notices.
pub fn finish_all_now(common_dir: &Path) -> Vec<Notice> {
    let mut all = Vec::new();
    let collect = |notices| {
        all.extend(notices);
        true
    };
    waiting::doing("Sorting the worktree's files", || finish_all(common_dir, collect));
    all
}

impl Sorting {
    fn begin(kept: KeptFolder, note: SortingNote) -> Result<Self> {
        let lock = WorktreeLock::take(&kept.common_dir, &kept.path())?;
        kept.create()?;
        let note = match record::read(&kept.note())? {
            Some(earlier) => earlier,
            None => record::write(&kept.note(), &note).map(|()| note)?,
        };
        Ok(Self { kept, note, _lock: lock })
    }

    /// Renames what was set aside into the kept folder, as far as that is on the same disk.
    fn move_into_kept_folder(&self) -> Result<()> {
        let (aside, files) = (&self.note.aside, self.kept.files());
        if aside.exists() && !files.exists() {
            match busy::retry(|| fs_err::rename(aside, &files)) {
                Err(error) if error.kind() == std::io::ErrorKind::CrossesDevices => {}
                renamed => renamed?,
            }
        }
        let record = self.note.record.as_ref().filter(|record| record.exists());
        Ok(record.map_or(Ok(()), |record| busy::retry(|| fs_err::rename(record, self.kept.record())))?)
    }

    /// The folder goes too, if nothing was kept. After a failure here, the user is only told twice.
    fn end(self) {
        // A kill leaves the temporary file of the note that was being written.
        let is_temporary = |entry: &DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".tmp");
        paths::entries(&self.kept.path()).filter(is_temporary).for_each(|entry| drop(discard::own_file(&entry.path())));
        let _ = discard::own_file(&self.kept.note()).and_then(|()| discard::empty_folder(&self.kept.path()));
    }

    fn sort(&mut self) -> Result<Vec<Notice>> {
        let mut undeletable = Vec::new();
        if !self.note.is_sorted {
            self.move_into_kept_folder()?;
            undeletable = self.delete_what_may_go()?;
            self.note.is_sorted = true;
            record::write(&self.kept.note(), &self.note)?;
        }
        for entry in paths::entries(&self.kept.record()).map(|entry| entry.path()) {
            if !WORK_IN_RECORD.iter().any(|name| entry.ends_with(name)) {
                discard::part_of_record(&entry)?;
            }
        }
        let SortingNote { from, aside, .. } = &self.note;
        if aside.exists() {
            other_disk::move_files(aside, &self.kept.files(), &undeletable)?;
        }
        for folder in [self.kept.files(), self.kept.record()] {
            let _ = discard::empty_folder(&folder);
        }
        report::notices(&self.kept, from, aside, &undeletable)
    }

    /// Returns what could not be deleted.
    fn delete_what_may_go(&self) -> Result<Vec<PathBuf>> {
        let (note, common_dir, record) = (&self.note, &self.kept.common_dir, self.kept.record());
        let top = paths::real(&if note.aside.exists() { note.aside.clone() } else { self.kept.files() })?;
        let other = note.other.as_deref().filter(|other| other.exists());
        let mut commit = note.commit.clone();
        if record.join("HEAD").exists() {
            atomic::write(&record.join("commondir"), &b"../../..\n"[..], 0o666)?;
            commit = git::commits::head(GitFolder(&record))?.or(commit);
            commits::save_unshared(&self.kept, GitFolder(&record), None)?;
            let other = other.and_then(checkout::git_dir_of);
            commits::save_staged(&self.kept, GitFolder(&record), commit.as_deref(), other.as_deref())?;
        }
        let mut disposable = Disposable::default();
        if top.exists() {
            let checkout = if note.record.is_some() { other } else { Some(&*note.from) };
            let git_dir = checkout.and_then(checkout::git_dir_of).unwrap_or_else(|| common_dir.clone());
            let (repository, checkout) = (GitFolder(&git_dir), checkout.filter(|dir| dir.exists()).unwrap_or(&top));
            let commit = commit.map(|commit| git::commits::of_ref(repository, &commit)).transpose()?.flatten();
            let source =
                SourceCommit { repository, commit: commit.as_deref(), checkout, is_pull_request: note.is_pull_request };
            disposable =
                RenamedFolders { files: &top, record: &paths::real(&record)? }.disposable(&top, &source, other)?;
        }
        let mut undeletable = disposable.delete();
        if note.record.is_some() && top.join(".git").is_file() {
            discard::own_file(&top.join(".git"))?;
        }
        undeletable.extend(submodules::sort(&self.kept, &top, &disposable.checkouts)?);
        Ok(undeletable)
    }
}
