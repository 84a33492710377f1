//! Finishing or rolling back what a dead process left in the journal. Recovery can itself be interrupted.

use std::path::Path;

use anyhow::{Result, bail};

use super::forks::Forks;
use super::runner;
use crate::lease::stale;
use crate::session::open::{self, LeasedSession, OpenSessions};
use crate::session::{Store, summary};
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::paths;
use crate::transaction::journal::{self, OwnedRecord, Record, RecordKind};
use crate::transaction::lock::StoreLock;
use crate::transaction::plan::Move;
use crate::transaction::step::{Stage, Step};
use crate::transaction::{Action, Settled, Transaction, sidecars};

#[derive(Debug, Default)]
pub struct Recovery {
    pub warnings: Vec<Notice>,
    /// The moves of the records that are still in the journal.
    unfinished: Vec<Move>,
}

impl Recovery {
    /// A second move on top of an unfinished one could strand the first one's files.
    pub fn ensure_settled(&self, mv: &Move) -> Result<()> {
        if self.unfinished.iter().any(|earlier| earlier.is_same_session(mv)) {
            bail!(earlier_move_is_unfinished());
        }
        Ok(())
    }
}

fn earlier_move_is_unfinished() -> Failure {
    Code::Conflict
        .because("an earlier move of this session is unfinished")
        .hint(format!("`{PI_CWD} doctor --fix` says why"))
}

/// Recovers, after waiting for any change in progress. Touches nothing if the journal is empty.
pub fn if_needed(store: &Store) -> Result<Recovery> {
    stale::sweep(store);
    if journal::names(store).is_empty() { Ok(Recovery::default()) } else { all(&StoreLock::acquire(store)?) }
}

/// Recovers each abandoned record, unless a pi has one of its sessions open.
pub fn all(lock: &StoreLock) -> Result<Recovery> {
    let (store, mut recovery) = (lock.store, Recovery::default());
    for name in journal::abandoned(store) {
        match recover_record(store, &name, None) {
            Ok(None) => {}
            Ok(Some(settled)) => {
                let mut forks = Forks::scan_if_moved(store, &settled);
                recovery.warnings.extend(runner::close(lock, settled, &mut forks).warnings);
            }
            Err(error) => recovery.warnings.push(cannot_recover(&error)),
        }
    }
    recovery.unfinished = blocking_records(store).flat_map(|record| record.moves).collect();
    Ok(recovery)
}

/// Recovers the records of the session that the asking pi has open, which needs no lock. The file that this pi
/// has open wins. Returns the transactions, whose records the caller closes, and warnings.
pub fn own_session(store: &Store, own: &LeasedSession) -> (Vec<Settled>, Vec<Notice>) {
    let is_own = |name: &String| {
        journal::peek(store, name)
            .is_some_and(|record| record.moves.iter().any(|mv| own.session.is(&mv.source, &mv.id)))
    };
    let (mut recovered, mut warnings) = (Vec::new(), Vec::new());
    for name in journal::abandoned(store).into_iter().filter(is_own) {
        match recover_record(store, &name, Some(own)) {
            Ok(settled) => recovered.extend(settled),
            Err(error) => warnings.push(cannot_recover(&error)),
        }
    }
    (recovered, warnings)
}

/// For a pi, which moves its session without the lock: fails if the journal has another move of that session.
pub fn ensure_no_other_move(store: &Store, file: &Path, id: &str) -> Result<()> {
    if let Some(pid) = moving_process(store, file, id) {
        let cause = format!("another pi-cwd (process {pid}) began to move this session before pi opened it");
        bail!(Code::Conflict.because(cause).hint("let that command end, and try again"));
    }
    let mut abandoned = journal::abandoned(store).into_iter().filter_map(|name| journal::peek(store, &name));
    if abandoned.any(|record| moves_session(&record, file, id)) {
        bail!(earlier_move_is_unfinished());
    }
    Ok(())
}

/// The process that is moving the session just now: a shell command, or any that moves the sidecar which holds it.
pub fn moving_process(store: &Store, file: &Path, id: &str) -> Option<u32> {
    let is_moving = |name: &String| {
        journal::peek(store, name).is_some_and(|record| {
            (record.kind != RecordKind::Live && moves_session(&record, file, id)) || moves_sidecar_with(&record, file)
        })
    };
    let mut owned = journal::names(store)
        .into_iter()
        .filter(is_moving)
        .filter(|name| open::is_locked(&journal::record_path(store, name)));
    owned.find_map(|name| journal::parts_of(&name).map(|(_, pid)| pid).filter(|&pid| pid != std::process::id()))
}

fn moves_sidecar_with(record: &Record, file: &Path) -> bool {
    let leaving = record.moves.iter().filter(|mv| !mv.in_place());
    leaving.flat_map(|mv| sidecars::beside(&mv.source, &mv.id)).any(|sidecar| sidecars::holds(&sidecar, file))
}

fn moves_session(record: &Record, file: &Path, id: &str) -> bool {
    record.moves.iter().any(|mv| mv.id == id && mv.source.file_name() == file.file_name())
}

/// The records that stand in the way of another move. One that a living pi owns does not: while it
/// can still change files, that pi's lease covers them.
fn blocking_records(store: &Store) -> impl Iterator<Item = Record> {
    let abandoned = journal::abandoned(store);
    journal::names(store).into_iter().filter_map(move |name| {
        journal::peek(store, &name).filter(|record| record.kind != RecordKind::Live || abandoned.contains(&name))
    })
}

/// `None` if another pi has one of the record's sessions open, or another process took the record.
fn recover_record(store: &Store, name: &str, own: Option<&LeasedSession>) -> Result<Option<Settled>> {
    let is_in_use = |record: &Record| -> Result<bool> {
        let open = OpenSessions::read(store)?;
        Ok(record.moves.iter().any(|mv| open.obstacle(&mv.source, &mv.id, own).is_some()))
    };
    // Looking first leaves the record free for the helper of that pi.
    if let Some(record) = journal::peek(store, name)
        && is_in_use(&record)?
    {
        return Ok(None);
    }
    let Some(journal) = OwnedRecord::take_over(store, name)? else { return Ok(None) };
    if is_in_use(&journal.record)? {
        return Ok(None);
    }
    let kind = journal.record.kind;
    Ok(Some(Transaction::resume(journal)?.finish_or_roll_back(|step| recovery_action(step, kind, own))))
}

fn cannot_recover(error: &anyhow::Error) -> Notice {
    Notice::of_error(error).prefixed("an interrupted move cannot be finished yet")
}

/// A move that had not taken effect is rolled back; one that had is finished.
fn recovery_action(step: &Step, kind: RecordKind, own: Option<&LeasedSession>) -> Action {
    let Step { mv, stage, .. } = step;
    let own = own.map(|held| &held.session).filter(|session| session.is(&mv.source, &mv.id));
    let finishes = match (stage, own) {
        (Stage::Planned, _) => false,
        (_, Some(session)) if mv.in_place() => {
            kind != RecordKind::Live || mv.new_cwd().is_some_and(|cwd| paths::same_dir(&cwd, &session.cwd))
        }
        // A file that is gone cannot be the one that pi goes on with, unless pi never wrote it.
        (_, Some(session)) if mv.unwritten || paths::exists_no_follow(&mv.source) => {
            session.file.as_ref().is_some_and(|file| paths::same_name(file, &mv.dest))
        }
        (Stage::Copied { .. }, None) => kind == RecordKind::Merge,
        (Stage::Moved, None) if mv.unwritten => summary::has_conversation(&mv.dest).unwrap_or(true),
        _ => true,
    };
    if finishes { Action::Finish } else { Action::RollBack }
}
