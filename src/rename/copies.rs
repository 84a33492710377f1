//! A session that arrives where an earlier copy of it already is, as when another machine's sessions are
//! copied over a second time. If one holds all of the other, the longer is kept, under the new header.
//!
//! The shorter one is deleted only while the longer is on the disk, and `undo` has a backup of it.

use std::collections::HashSet;

use anyhow::Result;
use indicatif::ProgressBar;

use super::backups::{Backup, Shorter};
use super::sidecars;
use crate::destination::Target;
use crate::moves::last_command::{self, NoteKind};
use crate::moves::mover::Mover;
use crate::moves::recover;
use crate::moves::report::Status;
use crate::moves::runner::{self, BatchLimit};
use crate::session::open::OpenSessions;
use crate::session::{Session, Store};
use crate::system::error::{Failure, SharedError};
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::{interrupt, paths};
use crate::transaction::journal::{self, Run};
use crate::transaction::lock::StoreLock;
use crate::transaction::plan::{Move, Plan};
use crate::transaction::{Outcome, Transaction, ensure_closed, erase};

/// Two files of one session, of which one is verified to hold all of the other.
pub struct Copies {
    mv: Move,
    size: u64,
    target: Target,
    shorter: Shorter,
}

impl Copies {
    pub fn find(store: &Store, session: &Session, target: &Target) -> Option<Self> {
        let dest = store.place_for(&session.path, &target.dir, session.cwd());
        if dest.is_symlink() || session.path.is_symlink() || paths::same_file(&dest, &session.path) {
            return None;
        }
        let there = Session::read(&dest).ok()?;
        there.cwd().filter(|cwd| paths::same_dir(cwd, &target.dir))?;
        let shorter = Shorter::of(session, &there).ok()??;
        let mv = Move { dest, ..Plan::with_cwd(session, session.path.clone(), &target.dir).ok()?.mv };
        Some(Self { mv, size: session.size, target: target.clone(), shorter })
    }

    /// Deletes the shorter files that are in the way. Returns the move that remains, unless it is a merge.
    fn remove_shorter(&self, store: &Store) -> Result<Option<Plan>> {
        let Move { source, dest, id, .. } = &self.mv;
        sidecars::drop_shorter_copies(store, source, dest, id)?;
        if self.shorter == Shorter::Source {
            return Ok(None);
        }
        erase::covered(dest, source)?;
        Plan::to_target(store, &Session::read(source)?, &self.target, &[]).map(Some)
    }
}

/// Fails only when interrupted. Anything else is one session's failure, and goes into the report.
pub fn keep_longer(mover: &mut Mover, all: &[Copies]) -> Result<()> {
    let Some(run) = mover.run.clone().filter(|_| !mover.dry_run) else {
        all.iter().for_each(|copies| mover.report_move(copies.mv.clone(), Status::Planned));
        return Ok(());
    };
    for batch in BatchLimit::split(all.iter().collect(), |copies| copies.size) {
        interrupt::check()?;
        let lock = StoreLock::acquire(mover.store);
        match lock.and_then(|lock| interrupt::ignored(|| run_batch(mover, &lock, &run, &batch))) {
            Ok(outcome) => mover.absorb(outcome),
            Err(error) => {
                interrupt::check()?;
                batch.iter().for_each(|copies| mover.fail(&copies.mv.source, Failure::of(&error)));
            }
        }
    }
    Ok(())
}

fn run_batch(mover: &mut Mover, lock: &StoreLock, run: &Run, batch: &[&Copies]) -> Result<Outcome> {
    let (store, mut outcome) = (mover.store, Outcome::default());
    let (recovery, open) = (recover::all(lock)?, OpenSessions::read(store)?);
    let folder = last_command::folder(store, run);
    last_command::make_folder(store, run)?;
    let (mut ready, mut backups) = (Vec::new(), Vec::new());
    for copies in batch {
        let checked = recovery.ensure_settled(&copies.mv).and_then(|()| ensure_closed(&open, &copies.mv, None));
        match checked.and_then(|()| Backup::make(&copies.mv, copies.shorter, &folder)) {
            Ok(backup) => {
                ready.push(copies);
                backups.push(backup);
            }
            Err(error) => outcome.moves.push((copies.mv.clone(), Err(error.into()))),
        }
    }
    if ready.is_empty() {
        erase::empty_dir(&folder)?;
        return Ok(outcome);
    }
    last_command::write_note(store, run, NoteKind::Copies, &backups)?;

    let (mut merges, mut plans) = (Vec::new(), Vec::new());
    for copies in &ready {
        match copies.remove_shorter(store) {
            Ok(Some(plan)) => plans.push(plan),
            Ok(None) => merges.push(copies.mv.clone()),
            Err(error) => outcome.moves.push((copies.mv.clone(), Err(error.into()))),
        }
    }
    let forks = mover.forks.get_or_insert_default();
    // The moves go first: repointing a fork would change a header that one of these plans has read.
    if !plans.is_empty() {
        let moves: Vec<_> = plans.iter().map(|plan| plan.mv.clone()).collect();
        absorb(&mut outcome, moves, runner::run_batch(lock, plans, Some(run), forks, &ProgressBar::hidden()));
    }
    if !merges.is_empty() {
        let settled = Transaction::merge(lock, merges.clone(), Some(run.clone()));
        absorb(&mut outcome, merges, settled.map(|settled| runner::close(lock, settled, forks)));
    }

    // A move that did not happen leaves both copies. One that is still in the journal is going to happen.
    let unfinished: HashSet<_> = journal::records(store).flat_map(|record| record.moves).map(|mv| mv.source).collect();
    for (copies, backup) in ready.iter().zip(&backups) {
        let has_failed = outcome.moves.iter().any(|(mv, result)| mv.source == copies.mv.source && result.is_err());
        if has_failed
            && !unfinished.contains(&copies.mv.source)
            && let Err(error) = backup.restore(store, &folder)
        {
            let warning = Notice::warning(format!("the shorter copy is missing until `{PI_CWD} undo`: {error:#}"));
            outcome.warnings.push(warning);
        }
    }
    Ok(outcome)
}

/// Adds the outcome of `moves`, which all failed if their transaction could not begin.
fn absorb(outcome: &mut Outcome, moves: Vec<Move>, result: Result<Outcome>) {
    match result {
        Ok(done) => outcome.absorb(done),
        Err(error) => {
            let error = SharedError::new(error);
            outcome.moves.extend(moves.into_iter().map(|mv| (mv, Err(error.clone()))))
        }
    }
}
