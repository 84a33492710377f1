//! Joining two sidecars of one session, and bringing along those that a move had to leave behind.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use super::backups::Shorter;
use super::renames;
use crate::moves::forks::Forks;
use crate::moves::{last_command, runner};
use crate::session::nested::Nested;
use crate::session::open::OpenSessions;
use crate::session::{Session, Store};
use crate::system::error::{Code, Failure};
use crate::system::paths;
use crate::system::text::show;
use crate::transaction::lock::StoreLock;
use crate::transaction::plan::{Move, Plan};
use crate::transaction::waiting_sidecars::WaitingSidecars;
use crate::transaction::{Outcome, Transaction, erase, journal, sidecars};

/// The subagents' sessions beside `owner`, apart from those in a sidecar that a pi is using.
fn unused(store: &Store, owner: &Path, id: &str) -> Result<Vec<Nested>> {
    let mut sessions = Nested::of(owner, id);
    for sidecar in sidecars::beside(owner, id) {
        if sidecars::obstacle(&OpenSessions::read(store)?, &sidecar, owner, id).is_some() {
            sessions.retain(|nested| !nested.session.path.starts_with(&sidecar));
        }
    }
    Ok(sessions)
}

/// Where a subagent's session is beside both `source` and `dest`, deletes the copy that the other holds all of.
pub fn drop_shorter_copies(store: &Store, source: &Path, dest: &Path, id: &str) -> Result<()> {
    for nested in unused(store, source, id)? {
        let (ours, Some(theirs)) = (&nested.session, Session::read_if_any(&nested.path_beside(dest))?) else {
            continue;
        };
        match Shorter::of(ours, &theirs)? {
            Some(Shorter::Source) => erase::covered(&ours.path, &theirs.path)?,
            Some(Shorter::Dest) => erase::covered(&theirs.path, &ours.path)?,
            None => {}
        }
    }
    Ok(())
}

/// Does the part of a move that had to wait. The note stays until the last step, so this can be repeated.
pub fn bring_along(lock: &StoreLock, waiting: &WaitingSidecars, forks: &mut Forks) -> Result<Outcome> {
    let (store, WaitingSidecars { id, from, to, .. }) = (lock.store, waiting);
    let session = Session::read(to)?;
    let mv = Move { source: from.clone(), ..Plan::rewrite(&session, to.clone(), session.header.line.clone())?.mv };
    if journal::records(store).flat_map(|record| record.moves).any(|other| other.is_same_session(&mv)) {
        bail!(Code::Conflict.because(format!("session {} is being moved", show(id))).hint("try again"));
    }
    drop_shorter_copies(store, from, to, id)?;

    let mut plans = Vec::new();
    for Nested { session, .. } in unused(store, from, id)? {
        if let Some(dir) = new_directory(store, waiting, &session) {
            plans.push(Plan::with_cwd(&session, session.path.clone(), &dir)?);
        }
    }
    if !plans.is_empty() {
        // This is the rest of that command, so its `undo` reverses this too.
        let run = waiting.run.as_ref().filter(|run| last_command::is_last(store, run));
        let rewrite = || runner::run_batch(lock, plans, run, &mut Forks::default(), &ProgressBar::hidden());
        let outcome = last_command::remember(store, run, rewrite)?;
        if let Some(error) = outcome.moves.into_iter().find_map(|(_, result)| result.err()) {
            bail!(Failure::of(&error));
        }
    }
    // The session's old file is gone, so all that remains of this merge is the sidecars and the repointing.
    Ok(runner::close(lock, Transaction::merge(lock, vec![mv], None)?, forks))
}

/// The directory that a subagent's session would have been given, had it moved with its project.
fn new_directory(store: &Store, waiting: &WaitingSidecars, subagent: &Session) -> Option<PathBuf> {
    let (cwd, (old, new)) = (subagent.cwd()?, waiting.renamed.as_ref()?);
    let dir = if paths::same_dir(cwd, old) { new } else { cwd };
    Some(renames::renamed_to(store, dir).unwrap_or_else(|| dir.to_owned())).filter(|dir| dir != cwd)
}
