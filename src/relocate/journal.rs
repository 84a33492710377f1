//! The record of what a transaction is about to do, and the lock that orders transactions.
//!
//! A record holds intent only and is never updated: how far a move got is read from the files
//! themselves. Its owner keeps it locked, so an unlocked record is one whose owner has died.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail};
use fs_err::{File, OpenOptions};
use serde::{Deserialize, Serialize};

use super::plan::Move;
use super::{disk, erase};
use crate::error::Code;
use crate::paths;
use crate::session::{Store, open};
use crate::text::show;

const VERSION: u32 = 1;

/// Proof that no other process is changing the store.
pub struct StoreLock<'a> {
    pub store: &'a Store,
    _file: File,
}

impl<'a> StoreLock<'a> {
    pub fn acquire(store: &'a Store) -> Result<Self> {
        disk::create_dirs(&journal_dir(store))?;
        let file = OpenOptions::new().write(true).create(true).truncate(false).open(store.state_dir().join("lock"))?;
        file.file().lock().context("cannot lock the session store")?;
        Ok(Self { store, _file: file })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub kind: Kind,
    /// The shell command that this belongs to, which `undo` can take back.
    pub run: Option<Run>,
    /// Directories made for these moves, outermost first.
    pub created: Vec<PathBuf>,
    pub moves: Vec<Move>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Sessions that no pi has open.
    Closed,
    /// A session that the pi which has it open is moving.
    Live,
    /// A duplicate giving way to a file that was there before, which no rollback may remove.
    Merge,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// Sorts by time.
    pub id: String,
    /// OLD and NEW of `mv --from`.
    pub project: Option<(String, PathBuf)>,
}

impl Record {
    pub fn new(kind: Kind, run: Option<Run>, created: Vec<PathBuf>, moves: Vec<Move>) -> Self {
        Self { version: VERSION, kind, run, created, moves }
    }

    /// `None` for a record that was cut short, in which case nothing else had been done yet.
    pub fn parse(bytes: &[u8], path: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Ok(Versioned { version }) = serde_json::from_slice(bytes) else { return Ok(None) };
        if version > VERSION {
            bail!(
                Code::Refused.because(format!("{} was written by a newer pi-cwd", show(path))).hint("upgrade pi-cwd")
            );
        }
        serde_json::from_slice(bytes).with_context(|| format!("cannot read {}", show(path)))
    }
}

/// A record in the journal, of which this process is the owner.
pub struct OwnedRecord {
    pub name: String,
    pub record: Record,
    file: File,
}

impl OwnedRecord {
    pub fn create(lock: &StoreLock, record: Record) -> Result<Self> {
        let (dir, name) = (journal_dir(lock.store), unique_name());
        let bytes = serde_json::to_vec(&record)?;
        let mut file = disk::create_private(&record_path(lock.store, &name))?;
        let written = file.file().lock().and_then(|()| file.write_all(&bytes)).and_then(|()| file.sync_all());
        if let Err(error) = written.and_then(|()| disk::sync_folder(&dir)) {
            erase::scratch(file.path())?;
            return Err(error.into());
        }
        Ok(Self { name, record, file })
    }

    /// Takes over a record whose owner is gone.
    pub fn adopt(lock: &StoreLock, name: &str) -> Result<Option<Self>> {
        let path = record_path(lock.store, name);
        if !path.exists() || open::is_locked(&path) {
            return Ok(None);
        }
        let (mut file, mut bytes) = (File::open(&path)?, Vec::new());
        file.file().lock()?;
        file.read_to_end(&mut bytes)?;
        let Some(record) = Record::parse(&bytes, &path)? else { return Ok(erase::scratch(&path).map(|()| None)?) };
        Ok(Some(Self { name: name.to_owned(), record, file }))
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
    let name_of = |entry: std::fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned());
    let mut names: Vec<_> = paths::entries(&journal_dir(store)).filter_map(name_of).collect();
    names.sort();
    names
}

/// The records that have no living owner.
pub fn abandoned(store: &Store) -> Vec<String> {
    names(store).into_iter().filter(|name| !open::is_locked(&record_path(store, name))).collect()
}

/// A name that no other process makes, and that sorts by time.
pub fn unique_name() -> String {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    format!("{:020}-{}", now.as_nanos(), std::process::id())
}
