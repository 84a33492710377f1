//! Removes the leases and the empty session files of pis that have exited.

use std::fs::File;

use anyhow::Result;

use crate::session::Store;
use crate::session::open::{self, LOCK_FILE, Lease, OpenSession, OpenSessions};
use crate::system::process;
use crate::transaction::erase;

/// Removes the file of a session that was moved and then left without a message, unless it is open.
/// Otherwise it would be the newest in its folder, and `pi -c` would pick it.
pub fn discard_draft(store: &Store, session: &OpenSession) -> Result<()> {
    match &session.file {
        Some(file) if session.draft && OpenSessions::read(store)?.obstacle(file, &session.id, None).is_none() => {
            erase::draft(file)
        }
        _ => Ok(()),
    }
}

/// Clears away the leases that no longer count. They protect nothing, so failing to is harmless.
pub fn sweep(store: &Store) {
    for dir in open::lease_dirs(store).filter(|dir| !open::may_be_locked(&dir.join(LOCK_FILE))) {
        if Lease::read(&dir).is_some_and(|lease| lease.pi_lives()) {
            continue;
        }
        let options = File::options().read(true).write(true).create(true).truncate(false).clone();
        let Ok(lock) = options.open(dir.join(LOCK_FILE)) else { continue };
        if lock.try_lock_shared().is_err() {
            continue;
        }
        // Where the system gives no start mark, that pi may be alive, and about to start another helper.
        if let Some(lease) =
            Lease::read(&dir).filter(|lease| lease.start_mark.is_some() || process::has_ended(lease.pid))
        {
            lease.sessions.iter().for_each(|session| drop(discard_draft(store, session)));
        }
        let _ = erase::locked_folder(&dir, lock);
    }
}
