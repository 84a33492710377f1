//! Telling other processes which sessions this pi has open. [`crate::session::open`] reads it.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{erase, journal};
use crate::session::Store;
use crate::session::open::{self, Held, LEASE_FILE, LEASE_VERSION, LOCK_FILE, Lease, OpenSession, OpenSessions};

pub struct Holder {
    dir: PathBuf,
    pid: u32,
    _lock: File,
}

impl Holder {
    /// Does not wait for the store's lock: a long move elsewhere must not delay pi's start.
    pub fn take(store: &Store, pid: u32) -> Result<Self> {
        // Until it is locked, the folder looks stale and another process may sweep it away.
        loop {
            let dir = open::leases_dir(store).join(journal::unique_name());
            fs_err::create_dir_all(&dir)?;
            let lock = match fs_err::File::create(dir.join(LOCK_FILE)) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                lock => lock?.into_file(),
            };
            lock.lock()?;
            if dir.join(LOCK_FILE).exists() {
                return Ok(Self { dir, pid, _lock: lock });
            }
        }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn held(&self, session: &OpenSession) -> Held {
        Held { session: session.clone(), pid: self.pid, lease_dir: self.dir.clone() }
    }

    pub fn publish(&self, sessions: Vec<OpenSession>) -> Result<()> {
        post(&self.dir.join(LEASE_FILE), &Lease { version: LEASE_VERSION, pid: self.pid, sessions })
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        let _ = erase::scratch(&self.dir);
    }
}

/// Writes a file for another process, which sees all of it or none. It need not outlast a reboot.
pub(super) fn post(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    let temp = path.with_extension("tmp");
    fs_err::write(&temp, serde_json::to_vec(value)?)?;
    Ok(fs_err::rename(&temp, path)?)
}

/// Removes the file of a session that was moved and then left without a message, unless it is open.
/// Otherwise it would be the newest in its folder, and `pi -c` would pick it.
pub fn discard_draft(store: &Store, session: &OpenSession) -> Result<()> {
    match &session.file {
        Some(file) if session.draft && OpenSessions::read(store)?.holders(file, &session.id).next().is_none() => {
            erase::draft(file)
        }
        _ => Ok(()),
    }
}

/// Clears away the leases of dead helpers. They hold nothing, so failing to is harmless.
pub fn sweep(store: &Store) {
    for dir in open::lease_dirs(store).filter(|dir| !open::is_locked(&dir.join(LOCK_FILE))) {
        let Ok(lock) = File::options().append(true).create(true).open(dir.join(LOCK_FILE)) else { continue };
        if lock.try_lock_shared().is_err() {
            continue;
        }
        if let Ok(Some(lease)) = open::read_lease(&dir)
            && has_ended(lease.pid)
        {
            lease.sessions.iter().for_each(|session| drop(discard_draft(store, session)));
        }
        let _ = erase::scratch(&dir);
    }
}

/// A pi outlives its helper for the moment that it takes to start another.
#[cfg(unix)]
fn has_ended(pid: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    Pid::from_raw(pid as i32).is_some_and(|pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn has_ended(_: u32) -> bool {
    false
}
