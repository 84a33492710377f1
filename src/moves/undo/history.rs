//! What the last shell command did, kept for `undo`.
//!
//! A command makes its folder under `undo/` before it changes anything, under a name that sorts after
//! all the others whatever the clock says. So the last folder is the last command, even if that
//! command was killed or is still waiting for a pi. Files that we did not name are passed over.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::product::lease::request::post;
use crate::product::session::Store;
use crate::product::system::error::Code;
use crate::product::system::text::show;
use crate::product::system::{atomic, owner, paths};
use crate::product::transaction::erase;
use crate::product::transaction::journal::{self, Record, RecordKind, Run};
use crate::product::transaction::plan::Move;

const FINISHED: &str = "finished";
const ASKED: &str = "asked";
const NOTE_FORMAT: u32 = 1;

/// What a command changed besides session headers. The first release passes these files over.
#[derive(Clone, Copy)]
pub(crate) enum NoteKind {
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
pub struct Last {
    pub run: Run,
    pub moves: Vec<Move>,
    pub(crate) created: BTreeSet<PathBuf>,
    /// The moves that it asked a running pi for, which may still be queued there.
    pub(crate) asked: Vec<Asked>,
    /// `mv --from` got to its end, and nothing failed.
    pub finished: bool,
}

/// A request to a running pi.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Asked {
    /// Not `version`, by which the first release would take this file for a record.
    pub(crate) format: u32,
    pub(crate) run: Run,
    pub(crate) id: String,
    pub(crate) file: PathBuf,
    pub(crate) old_cwd: PathBuf,
}

fn undo_dir(store: &Store) -> PathBuf {
    store.state_dir().join("undo")
}

pub(crate) fn folder(store: &Store, run: &Run) -> PathBuf {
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
pub(crate) fn new_run(store: &Store, project: Option<(String, PathBuf)>) -> Run {
    Run { id: journal::name_after(ids(store).last().map(String::as_str)), project }
}

/// Makes `run` the last command while `change` runs, and afterwards unless it changed nothing.
pub(crate) fn remember<T>(store: &Store, run: Option<&Run>, change: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some(run) = run else { return change() };
    owner::create_dirs(&folder(store, run))?;
    journal::continue_after(&folder(store, run));
    let result = change();
    if !is_in_journal(store, &run.id) {
        // If this fails, `undo` says that the last command moved nothing.
        let _ = erase::empty_dirs([folder(store, run)].iter());
    }
    result
}

/// Returns the note's file, which the caller removes unless the move stays queued.
pub(crate) fn note_asked(store: &Store, asked: &Asked) -> Result<PathBuf> {
    let file = folder(store, &asked.run).join(journal::unique_name()).with_extension(ASKED);
    post(&file, asked)?;
    Ok(file)
}

/// Call this before the change that `content` describes.
pub(crate) fn write_note(store: &Store, run: &Run, kind: NoteKind, content: &impl Serialize) -> Result<()> {
    let file = folder(store, run).join(journal::unique_name()).with_extension(kind.extension());
    let bytes = serde_json::to_vec(&UndoNote { format: NOTE_FORMAT, run: run.clone(), content })?;
    owner::create_dirs(&folder(store, run))?;
    atomic::write(&file, &bytes[..], 0o600)
}

/// Each note's file and content, oldest first.
pub(crate) fn notes<T: DeserializeOwned>(store: &Store, run: &Run, kind: NoteKind) -> Result<Vec<(PathBuf, T)>> {
    let mut files = paths::try_entries(&folder(store, run))?;
    files.retain(|file| is_ours(file) && is(file, kind.extension()));
    files.sort();
    files.into_iter().map(|file| read_note(&file).map(|note| (file, note.content))).collect()
}

fn read_note<T: DeserializeOwned>(file: &Path) -> Result<UndoNote<T>> {
    let bytes = fs_err::read(file)?;
    let unreadable = || format!("cannot read {}", show(file));
    if serde_json::from_slice::<UndoNote<IgnoredAny>>(&bytes).with_context(unreadable)?.format > NOTE_FORMAT {
        bail!(Code::Refused.because(format!("{} was written by a newer pi-cwd", show(file))).hint("upgrade pi-cwd"));
    }
    serde_json::from_slice(&bytes).with_context(unreadable)
}

/// A command that has changed nothing else is then no longer the last one.
pub(crate) fn remove_note(file: &Path) -> Result<()> {
    erase::scratch(file)?;
    Ok(erase::empty_dirs([paths::folder_of(file).to_owned()].iter())?)
}

fn is_ours(file: &Path) -> bool {
    file.file_stem().and_then(|name| journal::parts_of(name.to_str()?)).is_some()
}

fn is(file: &Path, kind: &str) -> bool {
    file.extension().is_some_and(|own| own == kind)
}

/// Without the mark, repeating the command merely finds nothing left to do.
pub(crate) fn mark_finished(store: &Store, run: &Run) {
    let mark = folder(store, run).join(FINISHED);
    if std::fs::write(&mark, "").is_ok() {
        owner::give_to_store_owner(&mark);
    }
}

/// There is one level of undo. An earlier folder that stays is harmless, as long as a later one exists.
pub(crate) fn forget_earlier(store: &Store, run: &Run) {
    let _ = forget_where(store, |id| id < run.id.as_str());
}

pub(crate) fn forget(store: &Store, run: &Run) -> Result<()> {
    forget_where(store, |id| id <= run.id.as_str())
}

fn forget_where(store: &Store, is_over: impl Fn(&str) -> bool) -> Result<()> {
    Ok(ids(store).iter().filter(|id| is_over(id)).try_for_each(|id| erase::scratch(&undo_dir(store).join(id)))?)
}

/// Whether the last command, or one after it, still has a record in the journal.
pub(crate) fn last_is_unfinished(store: &Store) -> bool {
    let last = ids(store).pop().unwrap_or_default();
    runs_in_journal(store).any(|run| run.id >= last)
}

fn is_in_journal(store: &Store, id: &str) -> bool {
    runs_in_journal(store).any(|run| run.id == id)
}

fn runs_in_journal(store: &Store) -> impl Iterator<Item = Run> {
    journal::names(store).into_iter().filter_map(|name| journal::peek(store, &name)?.run)
}

/// The last command, unless it got to its end. The records of one that did are not read, since they can be large.
pub(crate) fn last_if_cut_short(store: &Store) -> Result<Option<Last>> {
    let is_finished = ids(store).pop().is_some_and(|id| undo_dir(store).join(id).join(FINISHED).exists());
    if is_finished { Ok(None) } else { last(store) }
}

/// `None` if there was no command, or the last one moved nothing.
pub(crate) fn last(store: &Store) -> Result<Option<Last>> {
    let Some(id) = ids(store).pop() else { return Ok(None) };
    let dir = undo_dir(store).join(id);
    let mut files = paths::try_entries(&dir)?;
    files.retain(|file| is_ours(file));
    files.sort();

    let (mut run, mut moves, mut created, mut asked) = (None, Vec::new(), BTreeSet::new(), Vec::new());
    for file in &files {
        if is(file, ASKED) {
            let note: Asked = serde_json::from_slice(&fs_err::read(file)?)?;
            run = Some(note.run.clone());
            asked.push(note);
        } else if NoteKind::ALL.iter().any(|kind| is(file, kind.extension())) {
            run = Some(read_note::<IgnoredAny>(file)?.run);
        } else if is(file, "json")
            && let Some(record) = Record::parse(&fs_err::read(file)?, file)?
        {
            run = record.run;
            // A merge is reversed from its backup.
            moves.extend(record.moves.into_iter().filter(|_| record.kind != RecordKind::Merge));
            created.extend(record.created);
        }
    }
    Ok(run.map(|run| Last { run, moves, created, asked, finished: dir.join(FINISHED).exists() }))
}
