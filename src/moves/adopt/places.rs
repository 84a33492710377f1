//! The record of the places where pi has run, which proves later what a vanished directory has become.
//!
//! Each directory, and each one above it, gets a small file that is named after its path and its content
//! and never changes. So writers need no lock, and a new directory at an old path gets a file of its own.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::identity::{self, Identity, digest};
use crate::product::git::checkout::Checkout;
use crate::product::session::Store;
use crate::product::system::{owner, paths};

const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PlaceRecord {
    version: u32,
    path: String,
    pub(crate) identity: Identity,
    /// Only for the top of a checkout.
    pub(crate) repository: Option<Repository>,
    /// When the file was written.
    pub(crate) seen: Timestamp,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Repository {
    /// Of the git folder that all its worktrees share.
    pub(crate) identity: Identity,
    pub(crate) origin: Option<String>,
    /// The checkout was made by `git worktree add`.
    pub(crate) linked: bool,
}

impl Repository {
    pub(crate) fn of(checkout: &Checkout) -> Option<Self> {
        let (identity, origin) = (Identity::of(&checkout.common_dir)?, identity::origin(&checkout.common_dir));
        Some(Self { identity, origin, linked: checkout.is_linked })
    }
}

fn folder(store: &Store) -> PathBuf {
    store.state_dir().join("places")
}

/// Notes that pi runs in `dir`. It takes no lock, runs no program, and writes only what is not yet known.
pub(crate) fn record(store: &Store, dir: &Path) -> Result<()> {
    let dir = paths::as_cwd(dir)?;
    let checkout = Checkout::around(&dir);
    for dir in dir.ancestors().filter(|dir| dir.parent().is_some()) {
        let Some(identity) = Identity::of(dir) else { continue };
        let repository = checkout.as_ref().filter(|checkout| checkout.root == dir).and_then(Repository::of);
        let path = dir.to_string_lossy().into_owned();
        let facts = serde_json::to_string(&(VERSION, identity, &repository))?;
        let file = folder(store).join(format!("{}-{}.json", digest(&path), digest(&facts)));
        // A power cut can leave an empty file.
        if !file.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            write(&file, &PlaceRecord { version: VERSION, path, identity, repository, seen: Timestamp::now() })?;
        }
    }
    Ok(())
}

/// Not synced, because pi is starting, and a record that is lost is written again the next time.
fn write(file: &Path, place: &PlaceRecord) -> Result<()> {
    owner::create_dirs(paths::folder_of(file))?;
    let mut temp = tempfile::NamedTempFile::new_in(paths::without_length_limit(paths::folder_of(file))?)?;
    temp.write_all(&serde_json::to_vec(place)?)?;
    owner::give_to_store_owner(temp.path());
    match temp.persist(paths::without_length_limit(file)?) {
        // Another pi has written the same.
        Err(_) if file.exists() => Ok(()),
        result => Ok(result.map(drop)?),
    }
}

/// The record's files, by the digest of their path. One is read only when its path is asked for.
pub(crate) struct Places(HashMap<String, Vec<PathBuf>>);

impl Places {
    pub(crate) fn list(store: &Store) -> Self {
        let mut files: HashMap<_, Vec<_>> = HashMap::new();
        for entry in paths::entries(&folder(store)) {
            if let Some((path_digest, _)) = entry.file_name().to_string_lossy().split_once('-') {
                files.entry(path_digest.to_owned()).or_default().push(entry.path());
            }
        }
        Self(files)
    }

    /// The directories that have had the path `dir`, oldest first. Damaged files and later versions are passed over.
    pub(crate) fn at(&self, dir: &str) -> Vec<PlaceRecord> {
        let files = self.0.get(&digest(dir)).into_iter().flatten();
        let places = files.filter_map(|file| serde_json::from_slice::<PlaceRecord>(&std::fs::read(file).ok()?).ok());
        let mut places: Vec<_> = places.filter(|place| place.version <= VERSION && place.path == dir).collect();
        places.sort_by_key(|place| place.seen);
        places
    }
}
