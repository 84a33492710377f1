//! Which sessions a running pi has open: the reading side of the leases.
//!
//! Each helper keeps a folder under `leases/` and holds an operating-system lock on the file `lock`
//! in it. The lock dies with the process, so a lease without it is stale. The list of sessions is
//! a second file, because Windows lets nobody else read a locked one.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Store;
use super::find::Found;
use crate::paths;
use crate::text::show;

pub const LOCK_FILE: &str = "lock";
pub const LEASE_FILE: &str = "lease.json";
pub const LEASE_VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lease {
    pub version: u32,
    /// pi's process, not the helper's.
    pub pid: u32,
    pub sessions: Vec<OpenSession>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenSession {
    /// Tells apart the sessions of one process.
    pub seat: u32,
    pub id: String,
    /// `None` under `--no-session`.
    pub file: Option<PathBuf>,
    /// Where the session runs, which its header may not say.
    pub cwd: PathBuf,
    /// The file exists only because the session was moved before its first message.
    pub draft: bool,
}

impl OpenSession {
    /// A session is known by its file's name, which no move changes, together with its id.
    pub fn is(&self, file: &Path, id: &str) -> bool {
        self.id == id
            && self.file.as_ref().is_some_and(|own| own.file_name() == file.file_name() || paths::same_file(own, file))
    }

    pub fn found(&self) -> Found {
        Found { id: self.id.clone(), file: self.file.clone(), cwd: Some(self.cwd.clone()) }
    }
}

/// An open session and the pi that has it.
#[derive(Clone, Debug)]
pub struct Held {
    pub session: OpenSession,
    pub pid: u32,
    pub lease_dir: PathBuf,
}

impl Held {
    pub fn describe(&self) -> String {
        format!("open in pi (process {}, in {})", self.pid, show(&self.session.cwd))
    }

    pub fn is_seat(&self, other: &Self) -> bool {
        self.lease_dir == other.lease_dir && self.session.seat == other.session.seat
    }
}

#[derive(Debug, Default)]
pub struct OpenSessions(Vec<Held>);

impl OpenSessions {
    pub fn read(store: &Store) -> Result<Self> {
        let mut all = Vec::new();
        for lease_dir in lease_dirs(store).filter(|dir| is_locked(&dir.join(LOCK_FILE))) {
            if let Some(Lease { pid, sessions, .. }) = read_lease(&lease_dir)? {
                all.extend(sessions.into_iter().map(|session| Held { session, pid, lease_dir: lease_dir.clone() }));
            }
        }
        Ok(Self(all))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Held> {
        self.0.iter()
    }

    pub fn holders(&self, file: &Path, id: &str) -> impl Iterator<Item = &Held> {
        self.iter().filter(move |held| held.session.is(file, id))
    }
}

pub fn leases_dir(store: &Store) -> PathBuf {
    store.state_dir().join("leases")
}

pub fn lease_dirs(store: &Store) -> impl Iterator<Item = PathBuf> + use<> {
    paths::entries(&leases_dir(store)).map(|entry| entry.path())
}

pub fn read_lease(lease_dir: &Path) -> Result<Option<Lease>> {
    let file = lease_dir.join(LEASE_FILE);
    match fs_err::read(&file) {
        Ok(bytes) => serde_json::from_slice(&bytes).with_context(|| format!("cannot read the lease {}", show(&file))),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// Whether a living process holds the lock on `path`.
pub fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
