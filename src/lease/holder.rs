//! Writes the lease, which tells other processes which sessions this pi has open.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err::{File, OpenOptions};

use crate::session::Store;
use crate::session::open::{self, LEASE_FILE, LOCK_FILE, Lease, LeasedSession, OpenSession};
use crate::state::{folder, record};
use crate::system::{busy, owner, process};
use crate::transaction::{disk, erase, journal, lock};

pub struct Holder {
    dir: PathBuf,
    pid: u32,
    start_mark: Option<String>,
    client: String,
    lock: Option<File>,
}

impl Holder {
    /// Never waits. If an earlier helper of this pi died, its lease is taken over, with the requests in it.
    pub fn take(store: &Store, pid: u32, client: &str) -> Result<Self> {
        let is_ours = |dir: &PathBuf| {
            !open::is_locked(&dir.join(LOCK_FILE))
                && Lease::read(dir).is_some_and(|lease| lease.pid == pid && lease.pi_lives())
        };
        let mut earlier = open::lease_dirs(store).find(is_ours);
        loop {
            let is_new = earlier.is_none();
            let dir = earlier.take().unwrap_or_else(|| open::leases_dir(store).join(journal::unique_name()));
            match lock_folder(store, &dir) {
                Ok(Some(lock)) => {
                    let (start_mark, client) = (process::start_mark(pid), client.to_owned());
                    return Ok(Self { dir, pid, start_mark, client, lock: Some(lock) });
                }
                Ok(None) => {}
                Err(error) => {
                    if is_new {
                        let _ = erase::scratch(&dir);
                    }
                    return Err(error);
                }
            }
        }
    }

    /// A helper that was replaced and is slow to die still has its lock, so [`Self::take`] passed its lease over.
    /// That lease would count for as long as pi lives. Call this once ours lists the sessions.
    pub fn end_earlier_leases(&self, store: &Store) {
        let is_earlier = |lease: Lease| {
            lease.client.as_ref() == Some(&self.client) && lease.pid == self.pid && lease.start_mark == self.start_mark
        };
        for dir in open::lease_dirs(store).filter(|dir| *dir != self.dir && Lease::read(dir).is_some_and(is_earlier)) {
            // Without its list a lease protects nothing, even where the locked folder has to stay.
            let _ = erase::scratch(&dir.join(LEASE_FILE)).and_then(|()| erase::scratch(&dir));
        }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn held(&self, session: &OpenSession) -> LeasedSession {
        LeasedSession { session: session.clone(), pid: self.pid, lease_dir: self.dir.clone() }
    }

    pub fn publish_state(&self, sessions: Vec<OpenSession>, is_asking: bool) -> Result<()> {
        let (pid, start_mark, client) = (self.pid, self.start_mark.clone(), Some(self.client.clone()));
        let lease = Lease { version: record::VERSION, pid, sessions, start_mark, client, is_asking };
        record::write(&self.dir.join(LEASE_FILE), &lease)
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        if let Some(lock) = self.lock.take() {
            let _ = erase::locked_folder(&self.dir, lock.into());
        }
    }
}

/// Until it is locked, the folder looks stale. `None` if another process swept it away in that time.
fn lock_folder(store: &Store, dir: &Path) -> Result<Option<File>> {
    folder::create(&store.agent_dir, dir)?;
    let file =
        match busy::retry(|| OpenOptions::new().write(true).create(true).truncate(false).open(dir.join(LOCK_FILE))) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
    owner::give_to_store_owner(file.path());
    // On a file system without locks, the lease counts for as long as pi lives.
    let is_ours = lock::try_lock_with_retries(&file).unwrap_or(true);
    Ok((is_ours && disk::is_still_linked(&file)).then_some(file))
}
