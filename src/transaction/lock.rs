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
use crate::session::Store;
use crate::state::folder;
use crate::system::error::Code;
use crate::system::paths::folder_of;
use crate::system::text::show;
use crate::system::waiting::Wait;
use crate::system::{owner, process};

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

    pub fn try_acquire(store: &'a Store) -> Result<Option<Self>> {
        disk::create_dirs(&store.state_dir())?;
        folder::create(&store.agent_dir, &store.state_dir())?;
        let mut file = OpenOptions::new().write(true).create(true).truncate(false).open(lock_path(store))?;
        owner::give_to_store_owner(file.path());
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
pub fn try_lock(file: &File) -> Result<bool> {
    match lock_exclusively(file.file()) {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(no_locks(file.path(), &cause)),
    }
}

#[cfg(not(windows))]
fn lock_exclusively(file: &std::fs::File) -> Result<(), TryLockError> {
    file.try_lock()
}

/// Windows lets nobody else read what is locked, so this locks one byte far beyond the content.
/// Whoever tries to lock the whole file still finds it taken.
#[cfg(windows)]
fn lock_exclusively(file: &std::fs::File) -> Result<(), TryLockError> {
    lock_byte(file, 1 << 62)
}

#[cfg(windows)]
fn lock_byte(file: &std::fs::File, offset: u64) -> Result<(), TryLockError> {
    use std::os::windows::io::AsRawHandle;
    use windows_sys::Win32::Foundation::ERROR_LOCK_VIOLATION;
    use windows_sys::Win32::Storage::FileSystem::{LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx};
    use windows_sys::Win32::System::IO::{OVERLAPPED, OVERLAPPED_0_0};
    let mut place = OVERLAPPED::default();
    place.Anonymous.Anonymous = OVERLAPPED_0_0 { Offset: offset as u32, OffsetHigh: (offset >> 32) as u32 };
    let flags = LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY;
    // SAFETY: the handle is open and synchronous, so the call is done with `place` when it returns.
    if unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut place) } != 0 {
        return Ok(());
    }
    let error = std::io::Error::last_os_error();
    let is_taken = error.raw_os_error() == Some(ERROR_LOCK_VIOLATION as i32);
    Err(if is_taken { TryLockError::WouldBlock } else { TryLockError::Error(error) })
}

/// [`try_lock`], allowing for another process that is only looking whether the file is locked.
pub fn try_lock_with_retries(file: &File) -> Result<bool> {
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

#[cfg(all(test, windows))]
mod tests {
    use super::*;
    use crate::session::open::is_locked;

    #[test]
    fn a_lock_is_seen_by_others_and_leaves_the_content_free() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("record");
        std::fs::write(&path, "content").unwrap();
        let (owner, other) = (File::open(&path).unwrap(), File::open(&path).unwrap());
        assert!(try_lock(&owner).unwrap());
        assert!(is_locked(&path) && !try_lock(&other).unwrap());
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "content");
        // Wine lets anyone read a locked byte, but it does refuse to lock one twice.
        assert!(lock_byte(other.file(), 0).is_ok());
        drop((owner, other));
        assert!(!is_locked(&path));
    }
}
