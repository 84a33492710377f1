//! The record of what a transaction is about to do.
//!
//! A record holds intent only and is never updated: how far a move got is read from the files
//! themselves. Its owner keeps it locked, so an unlocked record is one whose owner has died.

use std::collections::HashMap;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;
use fs_err::{File, OpenOptions};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::plan::Move;
use super::{disk, erase, lock};
use crate::session::{Store, open};
use crate::state::{folder, record};
use crate::system::{durable, paths};

/// No name that this process makes from now on has a lower number.
static LATEST: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub kind: RecordKind,
    /// The shell command that this belongs to, which `undo` can reverse.
    pub run: Option<Run>,
    /// Directories made for these moves, outermost first.
    pub created: Vec<PathBuf>,
    pub moves: Vec<Move>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RecordKind {
    /// Sessions that no pi has open.
    Closed,
    /// A session that the pi which has it open is moving.
    Live,
    /// A duplicate is removed in favour of a file that was there before, which no rollback may remove.
    Merge,
}

/// One shell command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Run {
    /// Sorts after the ids of earlier commands.
    pub id: String,
    /// OLD and NEW of `mv --from`.
    pub project: Option<(String, PathBuf)>,
}

impl Record {
    pub fn new(kind: RecordKind, run: Option<Run>, created: Vec<PathBuf>, moves: Vec<Move>) -> Self {
        Self { version: record::VERSION, kind, run, created, moves }
    }

    /// `None` for a record that was cut short, in which case nothing else had been done yet.
    pub fn parse(bytes: &[u8], path: &Path) -> Result<Option<Self>> {
        let is_whole =
            serde_json::from_slice::<HashMap<String, IgnoredAny>>(bytes).is_ok_and(|all| all.contains_key("version"));
        is_whole.then(|| record::parse(bytes, path)).transpose()
    }
}

/// A record in the journal, of which this process is the owner.
pub struct OwnedRecord {
    pub name: String,
    pub record: Record,
    file: File,
    pub store: Store,
}

impl OwnedRecord {
    pub fn write(store: &Store, record: Record) -> Result<Self> {
        let (dir, bytes) = (journal_dir(store), serde_json::to_vec(&record)?);
        disk::create_dirs(&dir)?;
        folder::create(&store.agent_dir, &dir)?;
        loop {
            let name = unique_name();
            let mut file = disk::create_private(&record_path(store, &name))?;
            let mut fill = || -> Result<bool> {
                // Until it is locked, the empty record looks abandoned, and another process may remove it.
                if !lock::try_lock_with_retries(&file)? || !disk::is_still_linked(&file) {
                    return Ok(false);
                }
                file.write_all(&bytes)?;
                durable::sync(&file)?;
                disk::sync_folder(&dir)?;
                Ok(true)
            };
            let filled = fill();
            if matches!(filled, Ok(true)) {
                return Ok(Self { name, record, file, store: store.clone() });
            }
            if filled.is_ok() {
                // On Windows, a record that another process has removed keeps its name until it is closed.
                drop(file);
            }
            erase::scratch(&record_path(store, &name))?;
            filled?;
        }
    }

    /// Takes over a record whose owner is gone.
    pub fn take_over(store: &Store, name: &str) -> Result<Option<Self>> {
        let path = record_path(store, name);
        // Over NFS, only a file that is open for writing can be locked.
        let mut file = match OpenOptions::new().read(true).write(true).open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        if !lock::try_lock_with_retries(&file)? || !disk::is_still_linked(&file) {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let Some(record) = Record::parse(&bytes, &path)? else {
            erase::scratch(&path)?;
            return Ok(None);
        };
        Ok(Some(Self { name: name.to_owned(), record, file, store: store.clone() }))
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }
}

fn journal_dir(store: &Store) -> PathBuf {
    store.state_dir().join("journal")
}

pub fn record_path(store: &Store, name: &str) -> PathBuf {
    journal_dir(store).join(format!("{name}.json"))
}

/// The names of the records in the journal, oldest first.
pub fn names(store: &Store) -> Vec<String> {
    names_in(&journal_dir(store))
}

/// The records that are in the journal now, whoever owns them.
pub fn records(store: &Store) -> impl Iterator<Item = Record> {
    names(store).into_iter().filter_map(|name| peek(store, &name))
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let name_of = |entry: std::fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned());
    let mut names: Vec<_> = paths::entries(folder).filter_map(name_of).collect();
    names.sort();
    names
}

/// The records that have no living owner.
pub fn abandoned(store: &Store) -> Vec<String> {
    names(store).into_iter().filter(|name| !open::is_locked(&record_path(store, name))).collect()
}

/// Reads a record, whoever owns it. `None` if it is gone or cannot be read.
pub fn peek(store: &Store, name: &str) -> Option<Record> {
    let path = record_path(store, name);
    Record::parse(&std::fs::read(&path).ok()?, &path).ok()?
}

/// A name that no other process makes. It sorts after those that this process made before.
pub fn unique_name() -> String {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
    LATEST.fetch_max(now, SeqCst);
    name_with(LATEST.fetch_add(1, SeqCst).into())
}

/// A [`unique_name`] that sorts after `latest`, even if the clock has been set back since that was made.
pub fn name_after(latest: Option<&str>) -> String {
    let name = unique_name();
    match latest.filter(|latest| **latest >= *name).and_then(parts_of) {
        Some((number, _)) => name_with(number + 1),
        None => name,
    }
}

/// Makes all further names sort after those in `folder`, even if the clock has been set back since.
pub fn continue_after(folder: &Path) {
    if let Some((number, _)) = names_in(folder).iter().rev().find_map(|name| parts_of(name)) {
        LATEST.fetch_max(u64::try_from(number + 1).unwrap_or_default(), SeqCst);
    }
}

fn name_with(number: u128) -> String {
    format!("{number:020}-{}", std::process::id())
}

/// The number and the process id in a [`unique_name`]. `None` for any other name.
pub fn parts_of(name: &str) -> Option<(u128, u32)> {
    let (number, pid) = name.split_once('-').filter(|(number, _)| number.len() == 20)?;
    Some((number.parse().ok()?, pid.parse().ok()?))
}
