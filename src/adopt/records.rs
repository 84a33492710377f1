//! The record of the directories where pi has run, which proves later what a vanished one has become.
//!
//! Each directory, and each one above it, gets a small file that is named after its path and its content
//! and never changes. So writers need no lock, and a new directory at an old path gets a file of its own.
//! Nothing is synced, because pi is starting, and a record that is lost is written again the next time.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::identity::{self, Identity};
use super::session_log;
use crate::git::checkout::Checkout;
use crate::moves::report::{Report, Status};
use crate::session::Store;
use crate::state;
use crate::state::record::{self, VERSION};
use crate::system::paths;
use crate::system::text::digest;
use crate::transaction::erase;

#[derive(Debug, Serialize, Deserialize)]
pub struct DirectoryRecord {
    version: u32,
    path: String,
    pub identity: Identity,
    /// Only for the top of a checkout.
    pub repository: Option<Repository>,
    /// When the file was written.
    pub seen: Timestamp,
    /// The digest of the facts, with which the file's name ends.
    #[serde(skip)]
    pub key: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Repository {
    /// Of the git folder that all its worktrees share.
    pub identity: Identity,
    pub origin: Option<String>,
    /// The checkout was made by `git worktree add`.
    pub linked: bool,
}

impl Repository {
    pub fn of(checkout: &Checkout) -> Option<Self> {
        let (identity, origin) = (Identity::of(&checkout.common_dir)?, identity::origin(&checkout.common_dir));
        Some(Self { identity, origin, linked: checkout.is_linked })
    }
}

fn folder(store: &Store) -> PathBuf {
    store.state_dir().join("places")
}

/// Notes that the sessions `ids` run in `dir`. It takes no lock, runs no program, and writes only what is not yet known.
pub fn record(store: &Store, dir: &Path, ids: &[&str]) -> Result<()> {
    let dir = paths::as_cwd(dir)?;
    let (checkout, mut keys) = (Checkout::around(&dir), Vec::new());
    for dir in dir.ancestors().filter(|dir| dir.parent().is_some()) {
        let Some(identity) = Identity::of(dir) else { continue };
        let repository = checkout.as_ref().filter(|checkout| checkout.root == dir).and_then(Repository::of);
        let path = dir.to_string_lossy().into_owned();
        let key = digest(serde_json::to_string(&(VERSION, identity, &repository))?);
        let file = folder(store).join(format!("{}-{key}.json", digest(&path)));
        keys.push(key.clone());
        // A power cut can leave an empty file.
        if !file.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            state::folder::create(&store.agent_dir, &folder(store))?;
            record::write(
                &file,
                &DirectoryRecord { version: VERSION, path, identity, repository, seen: Timestamp::now(), key },
            )?;
        }
    }
    session_log::add(store, &dir.to_string_lossy(), ids, &keys)
}

/// Records the sessions that a command has brought to a directory. A move keeps a session's times, which would point to
/// an earlier directory at the new path, if there was one. A failure costs only a proof.
pub fn record_arrivals(store: &Store, report: &Report) {
    let mut by_dir: BTreeMap<&Path, Vec<&str>> = BTreeMap::new();
    for moved in report.sessions.iter().filter(|session| session.status == Status::Moved) {
        if let Some(dir) = &moved.cwd {
            by_dir.entry(dir).or_default().push(&moved.id);
        }
    }
    for (dir, ids) in by_dir {
        let _ = record(store, dir, &ids);
    }
}

/// Removes what is on record of `dir` and the directories below it. `adopt` can then only guess about their sessions.
pub fn forget(store: &Store, dir: &Path) -> Result<()> {
    for file in paths::try_entries(&folder(store))? {
        let Some(DirectoryRecord { path, .. }) = record::find(&file) else { continue };
        if paths::is_within(dir, &path) {
            erase::scratch(&session_log::file(store, &path))?;
            erase::scratch(&file)?;
        }
    }
    Ok(())
}

/// The record's files, by the digest of their path. One is read only when its path is asked for.
pub struct DirectoryRecords(HashMap<String, Vec<PathBuf>>);

impl DirectoryRecords {
    pub fn list(store: &Store) -> Self {
        let mut files: HashMap<_, Vec<_>> = HashMap::new();
        for entry in paths::entries(&folder(store)) {
            if let Some((path_digest, _)) = entry.file_name().to_string_lossy().split_once('-') {
                files.entry(path_digest.to_owned()).or_default().push(entry.path());
            }
        }
        Self(files)
    }

    /// The directories that have had the path `dir`, oldest first. Damaged files and later versions are passed over.
    pub fn at(&self, dir: &str) -> Vec<DirectoryRecord> {
        let read = |file: &PathBuf| {
            let key = file.file_stem()?.to_str()?.split_once('-')?.1.to_owned();
            Some(DirectoryRecord { key, ..record::find(file)? })
        };
        let files = self.0.get(&digest(dir)).into_iter().flatten();
        let mut records: Vec<_> = files.filter_map(read).filter(|record| record.path == dir).collect();
        records.sort_by_key(|record| record.seen);
        records
    }

    /// Whether pi has run in another directory at the path `dir` than the `present` one.
    pub fn had_another(&self, dir: &str, present: Identity) -> bool {
        self.at(dir).iter().any(|record| record.identity != present)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgetting_a_directory_leaves_those_beside_and_above_it() {
        let temp = tempfile::tempdir().unwrap();
        let path = |name: &str| paths::absolute(name, &paths::as_cwd(temp.path()).unwrap());
        let store = Store::locate(Some(&path("agent")), None, path("")).unwrap();
        let dirs = ["code", "code/app", "code/app/web", "code/app2"].map(path);
        dirs.iter().for_each(|dir| std::fs::create_dir(dir).unwrap());
        dirs.iter().for_each(|dir| record(&store, dir, &["s"]).unwrap());
        forget(&store, &path("code/app")).unwrap();
        let (records, dirs) = (DirectoryRecords::list(&store), dirs.map(|dir| dir.to_string_lossy().into_owned()));
        assert_eq!(dirs.each_ref().map(|dir| records.at(dir).len()), [1, 0, 0, 1]);
        assert_eq!(dirs.each_ref().map(|dir| session_log::read(&store, dir).len()), [1, 0, 0, 1]);
    }
}
