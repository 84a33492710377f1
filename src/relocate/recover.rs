//! Settling what a dead process left in the journal. Recovery can itself be interrupted.

use anyhow::{Result, bail};

use super::forks::Forks;
use super::journal::{self, Kind, OwnedRecord, StoreLock};
use super::lease;
use super::plan::Move;
use super::step::{Stage, Step};
use super::transaction::{Outcome, Transaction, Way};
use crate::error::{Code, Failure};
use crate::paths;
use crate::session::open::{Held, OpenSessions};
use crate::session::{Store, summary};

#[derive(Debug, Default)]
pub struct Recovery {
    pub settled: usize,
    pub warnings: Vec<String>,
    /// The moves of records that had to stay.
    unsettled: Vec<Move>,
}

impl Recovery {
    /// A second move on top of an unsettled one could strand the first one's files.
    pub fn ensure_settled(&self, mv: &Move) -> Result<()> {
        if self.unsettled.iter().any(|earlier| earlier.id == mv.id && earlier.dest.file_name() == mv.dest.file_name()) {
            bail!(
                Code::Conflict
                    .because("an earlier move of this session is unfinished")
                    .hint("`pi-cwd doctor --fix` says why")
            );
        }
        Ok(())
    }
}

/// Recovers, after waiting for any change in progress. Touches nothing if the journal is empty.
pub fn if_needed(store: &Store, own: Option<&Held>) -> Result<Recovery> {
    lease::sweep(store);
    if journal::names(store).is_empty() { Ok(Recovery::default()) } else { all(&StoreLock::acquire(store)?, own) }
}

/// Settles each abandoned record, unless a pi has one of its sessions open. The exception is `own`,
/// the session of the pi that is asking: there, the file that this pi has open wins.
pub fn all(lock: &StoreLock, own: Option<&Held>) -> Result<Recovery> {
    let mut recovery = Recovery::default();
    for name in journal::abandoned(lock.store) {
        let journal = match OwnedRecord::adopt(lock, &name) {
            Ok(Some(journal)) => journal,
            Ok(None) => continue,
            Err(error) => {
                recovery.warnings.push(Failure::of(&error).explained());
                continue;
            }
        };
        let moves = journal.record.moves.clone();
        let open = OpenSessions::read(lock.store)?;
        let is_other = |held: &Held| !own.is_some_and(|own| own.is_seat(held));
        let busy = moves.iter().any(|mv| open.holders(&mv.source, &mv.id).any(is_other));
        let outcome =
            if busy { Outcome { unfinished: true, ..Outcome::default() } } else { settle(lock, journal, own) };
        recovery.warnings.extend(outcome.warnings);
        if outcome.unfinished { recovery.unsettled.extend(moves) } else { recovery.settled += 1 }
    }
    Ok(recovery)
}

pub(super) fn settle(lock: &StoreLock, journal: OwnedRecord, own: Option<&Held>) -> Outcome {
    let kind = journal.record.kind;
    match Transaction::resume(journal) {
        Ok(transaction) => {
            let settled = transaction.settle(|step| way(step, kind, own));
            let mut forks = if settled.moved().next().is_some() {
                Forks::scan(lock.store, settled.moved())
            } else {
                Forks::default()
            };
            settled.close(lock, &mut forks)
        }
        Err(error) => {
            let mut outcome = Outcome::default();
            outcome.trouble(&error);
            Outcome { unfinished: true, ..outcome }
        }
    }
}

/// A move that had not taken effect is taken back; one that had is finished.
fn way(step: &Step, kind: Kind, own: Option<&Held>) -> Way {
    let Step { mv, stage, .. } = step;
    let own = own.map(|held| &held.session).filter(|session| session.is(&mv.source, &mv.id));
    let forward = match (stage, own) {
        (Stage::Planned, _) => false,
        (_, Some(session)) if mv.in_place() => kind != Kind::Live || mv.new_cwd().as_ref() == Some(&session.cwd),
        // A file that is gone cannot be the one that pi goes on with, unless pi never wrote it.
        (_, Some(session)) if mv.unwritten || paths::is_taken(&mv.source) => {
            session.file.as_ref().is_some_and(|file| paths::same_name(file, &mv.dest))
        }
        (Stage::Copied { .. }, None) => kind == Kind::Merge,
        (Stage::Moved, None) if mv.unwritten => summary::has_conversation(&mv.dest).unwrap_or(true),
        _ => true,
    };
    if forward { Way::Forward } else { Way::Back }
}
