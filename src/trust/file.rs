//! Changing pi's `trust.json` the way pi does: under its lock, and in its layout.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::saved::{self, TrustEntries};
use crate::session::Store;
use crate::system::text::show;
use crate::system::waiting::Wait;
use crate::system::{atomic, owner, paths};
use crate::transaction::erase;

/// pi takes a lock that is older than this for one that a dead process left.
const STALE_AFTER: Duration = Duration::from_secs(10);
const TEMP: &str = ".pi-cwd-trust.tmp";

/// Lets `edit` change the decisions, and writes them if it did. pi waits only a moment for the lock, so be quick.
pub fn change(store: &Store, edit: impl FnOnce(&mut TrustEntries)) -> Result<()> {
    let _lock = Lock::acquire(store)?;
    let before = saved::read(store)?;
    let mut after = before.clone();
    edit(&mut after);
    if after == before {
        return Ok(());
    }
    let text = serde_json::to_string_pretty(&after)? + "\n";
    // People link this file into a repository of their settings.
    let file = paths::real(&saved::file(store))?;
    erase::scratch(&file.with_file_name(TEMP))?;
    atomic::write_with_temp_name(TEMP, &file, text.as_bytes(), 0o666)
}

/// pi's lock is a directory, which only one process can create.
struct Lock(PathBuf);

impl Lock {
    fn acquire(store: &Store) -> Result<Self> {
        let (dir, mut wait) = (saved::file(store).with_extension("json.lock"), Wait::start());
        loop {
            match fs_err::create_dir(&dir) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists && wait.elapsed() < 2 * STALE_AFTER => {}
                made => {
                    made?;
                    owner::give_to_store_owner(&dir);
                    return Ok(Self(dir));
                }
            }
            let age = dir.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|at| at.elapsed().ok());
            if age.is_some_and(|age| age > STALE_AFTER) {
                erase::empty_dirs([&dir].into_iter())?;
            }
            wait.pause(|| format!("a pi, which holds {}", show(&dir)))?;
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A lock that stays becomes stale.
        let _ = erase::empty_dirs([&self.0].into_iter());
    }
}
