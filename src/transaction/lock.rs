//! The lock that orders the commands which change closed sessions.
//!
//! A pi does not take it to move its own session, and never waits for it: its lease keeps other
//! commands away from that session, and the journal tells it of a command that came first.

use std::fs::TryLockError;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err::{File, OpenOptions};

use super::disk;
use crate::error::Code;
use crate::paths::folder_of;
use crate::session::Store;
use crate::text::show;
use crate::waiting::Wait;
use crate::{owner, process};

/// Proof that no other command is changing closed sessions.
pub struct StoreLock<'a> {
    pub store: &'a Store,
    _file: File,
}

impl<'a> StoreLock<'a> {
    /// Waits for as long as another process has the lock, or until the user interrupts.
    pub fn acquire(store: &'a Store) -> Result<Self> {
        let mut wait = Wait::start();
        loop {
            if let Some(lock) = Self::try_acquire(store)? {
                return Ok(lock);
            }
            wait.pause(|| format!("{}, which is changing the session store", holder(store)))?;
        }
    }

    pub(crate) fn try_acquire(store: &'a Store) -> Result<Option<Self>> {
        disk::create_dirs(&store.state_dir())?;
        let mut file = OpenOptions::new().write(true).create(true).truncate(false).open(lock_path(store))?;
        owner::hand_over(file.path());
        if !try_lock(&file)? {
            return Ok(None);
        }
        // Only a waiting command reads this, to say for whom it waits. The width overwrites any earlier id.
        let _ = file.write_all(format!("{:<10}", std::process::id()).as_bytes());
        Ok(Some(Self { store, _file: file }))
    }
}

fn lock_path(store: &Store) -> PathBuf {
    store.state_dir().join("lock")
}

fn holder(store: &Store) -> String {
    let pid = std::fs::read_to_string(lock_path(store)).ok().and_then(|text| text.trim().parse().ok());
    match pid.filter(|&pid| !process::has_ended(pid) && pid != std::process::id()) {
        Some(pid) => format!("another pi-cwd (process {pid})"),
        None => "another pi-cwd".to_owned(),
    }
}

/// Locks `file` until it is closed, unless another process has it locked.
pub(crate) fn try_lock(file: &File) -> Result<bool> {
    match file.file().try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(no_locks(file.path(), &cause)),
    }
}

/// [`try_lock`], allowing for another process that is only looking whether the file is locked.
pub(crate) fn try_lock_patiently(file: &File) -> Result<bool> {
    for pause in [1, 4, 15, 60] {
        if try_lock(file)? {
            return Ok(true);
        }
        std::thread::sleep(std::time::Duration::from_millis(pause));
    }
    try_lock(file)
}

fn no_locks(path: &Path, cause: &std::io::Error) -> anyhow::Error {
    Code::Io
        .because(format!("cannot lock a file in {}: {cause}", show(folder_of(path))))
        .hint(
            "moving needs file locks; mount that file system with them, or make the folder `pi-cwd` in pi's agent dir \
             a symbolic link to a local disk",
        )
        .into()
}
