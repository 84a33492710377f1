//! Which sessions a running pi has open: the reading side of the leases.
//!
//! Each helper keeps a folder under `leases/`, with the list of sessions and a file `lock` that it
//! holds locked. These are two files because the list is replaced whenever it changes. A lease
//! counts while it is locked, and also while its pi lives, whose helper may have been killed.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file::Found;
use super::{Session, Store};
use crate::state::record;
use crate::system::text::show;
use crate::system::{paths, process, whole_file};

pub const LOCK_FILE: &str = "lock";
pub const LEASE_FILE: &str = "lease.json";
const MAX_LEASE_MIB: u64 = 16;
/// In place of a seat, this marks a session that pi is about to open.
pub const OPENING: u32 = 0;

/// The content of `lease.json`. The first release wrote only `version`, `pid` and `sessions`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Lease {
    pub version: u32,
    /// pi's process, not the helper's.
    pub pid: u32,
    pub sessions: Vec<OpenSession>,
    /// Tells pi's process from a later one with the same id.
    pub start_mark: Option<String>,
    /// Tells apart the extensions of one process, should it have several.
    pub client: Option<String>,
    /// pi waits for its user to answer a question.
    #[serde(default)]
    pub is_asking: bool,
}

impl Lease {
    /// `None` if there is none, or it cannot be read.
    pub fn read(lease_dir: &Path) -> Option<Self> {
        record::find(&lease_dir.join(LEASE_FILE))
    }

    pub fn pi_lives(&self) -> bool {
        self.start_mark.is_some() && self.start_mark == process::start_mark(self.pid)
    }
}

/// A lease in use that is damaged, or was written by a newer pi-cwd.
#[derive(Debug)]
struct UnreadableLease {
    dir: PathBuf,
    /// The ids of its sessions, if that much can be made out. Otherwise any session may be one of them.
    ids: Option<Vec<String>>,
}

impl UnreadableLease {
    fn new(dir: PathBuf, bytes: &[u8]) -> Self {
        let lease: Value = serde_json::from_slice(bytes).unwrap_or_default();
        let id_of = |session: &Value| session["id"].as_str().map(str::to_owned);
        Self { dir, ids: lease["sessions"].as_array().and_then(|sessions| sessions.iter().map(id_of).collect()) }
    }

    fn names(&self, id: &str) -> bool {
        self.ids.iter().flatten().any(|own| own == id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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
    /// For a session that an extension runs inside pi's process, beside pi's own.
    pub subagent: Option<Subagent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Subagent {
    Running,
    /// Its session stays open in case it is resumed, but it no longer works in its directory.
    Finished,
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
pub struct LeasedSession {
    pub session: OpenSession,
    pub pid: u32,
    pub lease_dir: PathBuf,
}

impl LeasedSession {
    pub fn pi(&self) -> String {
        let who = if self.session.subagent.is_some() { "a subagent of pi" } else { "pi" };
        format!("{who} (process {}, in {})", self.pid, show(&self.session.cwd))
    }

    pub fn describe(&self) -> String {
        format!("open in {}", self.pi())
    }

    /// Whether this is the session `own`, or one that the same pi is about to open.
    pub fn is_own(&self, own: Option<&Self>) -> bool {
        own.is_some_and(|own| {
            own.lease_dir == self.lease_dir && [own.session.seat, OPENING].contains(&self.session.seat)
        })
    }
}

#[derive(Debug, Default)]
pub struct OpenSessions {
    held: Vec<LeasedSession>,
    unreadable: Vec<UnreadableLease>,
}

impl OpenSessions {
    pub fn read(store: &Store) -> Result<Self> {
        let mut all = Self::default();
        for lease_dir in paths::try_entries(&leases_dir(store))? {
            let Some(bytes) = whole_file::bytes(MAX_LEASE_MIB, &lease_dir.join(LEASE_FILE)).unwrap_or(Some(Vec::new()))
            else {
                continue;
            };
            let has_helper = may_be_locked(&lease_dir.join(LOCK_FILE));
            match record::parse::<Lease>(&bytes, &lease_dir).ok() {
                Some(lease) if has_helper || lease.pi_lives() => {
                    let held = |session| LeasedSession { session, pid: lease.pid, lease_dir: lease_dir.clone() };
                    all.held.extend(lease.sessions.into_iter().map(held));
                }
                None if has_helper => all.unreadable.push(UnreadableLease::new(lease_dir, &bytes)),
                _ => {}
            }
        }
        Ok(all)
    }

    pub fn iter(&self) -> impl Iterator<Item = &LeasedSession> {
        self.held.iter()
    }

    pub fn unreadable_leases(&self) -> impl Iterator<Item = &Path> {
        self.unreadable.iter().map(|lease| &*lease.dir)
    }

    /// Whether the session is known to be open.
    pub fn has(&self, file: &Path, id: &str) -> bool {
        self.holders(file, id).next().is_some() || self.unreadable.iter().any(|lease| lease.names(id))
    }

    /// Why the session cannot be changed, as in "open in pi (process 12, in /app)". The pi that has `own` does not
    /// count.
    pub fn obstacle(&self, file: &Path, id: &str, own: Option<&LeasedSession>) -> Option<String> {
        if let Some(held) = self.holders(file, id).find(|held| !held.is_own(own)) {
            return Some(held.describe());
        }
        let lease = self.unreadable.iter().find(|lease| lease.ids.is_none() || lease.names(id))?;
        let perhaps = if lease.ids.is_none() { "perhaps " } else { "" };
        Some(format!("{perhaps}open in a pi whose lease, {}, is damaged or from a newer pi-cwd", show(&lease.dir)))
    }

    /// Whether `session` is the second path that an open session has while its pi moves it.
    pub fn is_temporary_alias(&self, session: &Session) -> bool {
        let mut files = self.holders(&session.path, &session.header.id).filter_map(|held| held.session.file.as_ref());
        files.next().is_some_and(|own| own.exists() && !paths::same_name(own, &session.path))
    }

    pub fn holders(&self, file: &Path, id: &str) -> impl Iterator<Item = &LeasedSession> {
        self.iter().filter(move |held| held.session.is(file, id))
    }
}

pub fn leases_dir(store: &Store) -> PathBuf {
    store.state_dir().join("leases")
}

pub fn lease_dirs(store: &Store) -> impl Iterator<Item = PathBuf> + use<> {
    paths::entries(&leases_dir(store)).map(|entry| entry.path())
}

/// Whether a living process holds the lock on `path`.
pub fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// [`is_locked`], or the file cannot be opened to find out.
pub fn may_be_locked(path: &Path) -> bool {
    match File::open(path) {
        Ok(file) => matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)),
        Err(error) => error.kind() != ErrorKind::NotFound,
    }
}
