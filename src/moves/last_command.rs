//! What the last shell command did, kept for `undo`.
//!
//! A command makes its folder under `undo/` before it changes anything, under a name that sorts after
//! all the others whatever the clock says. So the last folder is the last command, even if that
//! command was killed or is still waiting for a pi. Files that we did not name are passed over.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::session::Store;
use crate::state::{self, record};
use crate::system::error::{Code, Failure};
use crate::system::{busy, owner, paths};
use crate::transaction::erase;
use crate::transaction::journal::{self, Record, RecordKind, Run};
use crate::transaction::plan::Move;

const FINISHED: &str = "finished";
const FORGOTTEN: &str = ".forgotten";
const ASKED: &str = "asked";

/// What a command changed besides session headers.
#[derive(Clone, Copy)]
pub enum NoteKind {
    /// Entries added to pi's `trust.json`.
    Trust,
    /// Backups of copies that gave way to longer ones.
    Copies,
}

impl NoteKind {
    const ALL: [Self; 2] = [Self::Trust, Self::Copies];

    fn extension(self) -> &'static str {
        match self {
            Self::Trust => "trust",
            Self::Copies => "copies",
        }
    }
}

#[derive(Serialize, Deserialize)]
struct UndoNote<T> {
    format: u32,
    run: Run,
    content: T,
}

/// What the last shell command did.
pub struct LastCommand {
    pub run: Run,
    pub moves: Vec<Move>,
    /// Copies that gave way to a file which was there before. These are reversed from their backups.
    pub merges: Vec<Move>,
    pub created: BTreeSet<PathBuf>,
    /// The moves that it asked a running pi for, which may still be queued there.
    pub asked: Vec<QueuedMove>,
}

/// A move that a running pi was asked for, and may not have made yet.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QueuedMove {
    pub format: u32,
    pub run: Run,
    pub id: String,
    pub file: PathBuf,
    pub old_cwd: PathBuf,
}

fn undo_dir(store: &Store) -> PathBuf {
    store.state_dir().join("undo")
}

pub fn folder(store: &Store, run: &Run) -> PathBuf {
    undo_dir(store).join(&run.id)
}

/// The ids of the commands that have a folder, oldest first.
fn ids(store: &Store) -> Vec<String> {
    let folders = paths::entries(&undo_dir(store)).filter(|entry| entry.path().is_dir());
    let names = folders.filter_map(|entry| entry.file_name().into_string().ok());
    let mut ids: Vec<_> = names.filter(|name| journal::parts_of(name).is_some()).collect();
    ids.sort();
    ids
}

/// A command that comes after all earlier ones. `project` is OLD and NEW of `mv --from`.
pub fn new_run(store: &Store, project: Option<(String, PathBuf)>) -> Run {
    Run { id: journal::name_after(ids(store).last().map(String::as_str)), project }
}

pub fn make_folder(store: &Store, run: &Run) -> Result<()> {
    state::folder::create(&store.agent_dir, &folder(store, run))?;
    journal::continue_after(&folder(store, run));
    Ok(())
}

/// Makes `run` the last command while `change` runs, and afterwards unless it changed nothing.
pub fn remember<T>(store: &Store, run: Option<&Run>, change: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some(run) = run else { return change() };
    make_folder(store, run)?;
    let result = change();
    if runs_in_journal(store).all(|other| other.id != run.id) {
        // If this fails, `undo` says that the last command moved nothing.
        let _ = erase::empty_dir(&folder(store, run));
    }
    result
}

/// Returns the note's file, which the caller removes unless the move stays queued.
pub fn record_queued_move(store: &Store, asked: &QueuedMove) -> Result<PathBuf> {
    let file = folder(store, &asked.run).join(journal::unique_name()).with_extension(ASKED);
    record::write(&file, asked)?;
    Ok(file)
}

/// Call this before the change that `content` describes.
pub fn write_note(store: &Store, run: &Run, kind: NoteKind, content: &impl Serialize) -> Result<()> {
    let file = folder(store, run).join(journal::unique_name()).with_extension(kind.extension());
    state::folder::create(&store.agent_dir, &folder(store, run))?;
    record::write_durably(&file, &UndoNote { format: record::VERSION, run: run.clone(), content })
}

/// Each note's file and content, oldest first.
pub fn notes<T: DeserializeOwned>(store: &Store, run: &Run, kind: NoteKind) -> Result<Vec<(PathBuf, T)>> {
    let files = files_in(&folder(store, run))?.into_iter().filter(|file| has_extension(file, kind.extension()));
    files.map(|file| read_note(&file).map(|note: UndoNote<T>| (file, note.content))).collect()
}

fn read_note<T: DeserializeOwned>(file: &Path) -> Result<T> {
    record::parse(&fs_err::read(file)?, file).map_err(|error| match Failure::of(&error) {
        damaged if damaged.code == Code::Io => {
            damaged.hint("to undo all but what that file recorded, remove it and try again").into()
        }
        _ => error,
    })
}

/// A command that has changed nothing else is then no longer the last one.
pub fn remove_note(file: &Path) -> Result<()> {
    erase::scratch(file)?;
    Ok(erase::empty_dir(paths::folder_of(file))?)
}

/// The records and notes in a command's folder, oldest first. An empty file has recorded nothing.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_ours = |file: &Path| file.file_stem().and_then(|name| journal::parts_of(name.to_str()?)).is_some();
    let mut files = paths::try_entries(folder)?;
    files.retain(|file| is_ours(file) && !file.metadata().is_ok_and(|metadata| metadata.len() == 0));
    files.sort();
    Ok(files)
}

fn has_extension(file: &Path, kind: &str) -> bool {
    file.extension().is_some_and(|own| own == kind)
}

/// The mark lists what `failed`, and is empty if nothing did. Without it, the command counts as cut short.
pub fn mark_end(store: &Store, run: &Run, failed: &[&Path]) {
    let mark = folder(store, run).join(FINISHED);
    let list = if failed.is_empty() { Vec::new() } else { serde_json::to_vec(failed).unwrap_or_default() };
    if std::fs::write(&mark, list).is_ok() {
        owner::give_to_store_owner(&mark);
    } else if !failed.is_empty() {
        let _ = erase::scratch(&mark);
    }
}

pub fn unmark_end(store: &Store, run: &Run) -> Result<()> {
    Ok(erase::scratch(&folder(store, run).join(FINISHED))?)
}

/// What failed in the last command. `None` if that did not get to its end.
pub fn failed_in_last(store: &Store) -> Option<Vec<PathBuf>> {
    let list = std::fs::read(undo_dir(store).join(ids(store).pop()?).join(FINISHED)).ok()?;
    Some(serde_json::from_slice(&list).unwrap_or_default())
}

pub fn is_last(store: &Store, run: &Run) -> bool {
    ids(store).last() == Some(&run.id)
}

/// There is one level of undo. An earlier folder that stays is harmless, as long as a later one exists.
pub fn forget_earlier(store: &Store, run: &Run) {
    let _ = erase_earlier(store, run);
}

fn erase_earlier(store: &Store, run: &Run) -> Result<()> {
    let earlier = ids(store).into_iter().filter(|id| *id < run.id).chain([FORGOTTEN.to_owned()]);
    Ok(earlier.map(|name| undo_dir(store).join(name)).try_for_each(|folder| erase::scratch(&folder))?)
}

/// The folder loses its name first, since the next `undo` would act on whatever a kill had left of it.
pub fn forget(store: &Store, run: &Run) -> Result<()> {
    erase_earlier(store, run)?;
    let (folder, forgotten) = (folder(store, run), undo_dir(store).join(FORGOTTEN));
    if folder.exists() {
        busy::retry(|| fs_err::rename(&folder, &forgotten))?;
    }
    Ok(erase::scratch(&forgotten)?)
}

/// Whether the last command, or one after it, still has a record in the journal.
pub fn last_is_unfinished(store: &Store) -> bool {
    let last = ids(store).pop().unwrap_or_default();
    runs_in_journal(store).any(|run| run.id >= last)
}

fn runs_in_journal(store: &Store) -> impl Iterator<Item = Run> {
    journal::records(store).filter_map(|record| record.run)
}

/// `None` if there was no command, or the last one moved nothing.
pub fn last(store: &Store) -> Result<Option<LastCommand>> {
    let Some(id) = ids(store).pop() else { return Ok(None) };
    let (mut run, mut created) = (None, BTreeSet::new());
    let (mut moves, mut merges, mut asked) = (Vec::new(), Vec::new(), Vec::new());
    for file in &files_in(&undo_dir(store).join(id))? {
        if has_extension(file, ASKED) {
            let note: QueuedMove = read_note(file)?;
            run = Some(note.run.clone());
            asked.push(note);
        } else if NoteKind::ALL.iter().any(|kind| has_extension(file, kind.extension())) {
            run = Some(read_note::<UndoNote<IgnoredAny>>(file)?.run);
        } else if has_extension(file, "json")
            && let Some(record) = Record::parse(&fs_err::read(file)?, file)?
        {
            run = record.run;
            if record.kind == RecordKind::Merge { &mut merges } else { &mut moves }.extend(record.moves);
            created.extend(record.created);
        }
    }
    Ok(run.map(|run| LastCommand { run, moves, merges, created, asked }))
}
