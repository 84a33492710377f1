//! Runs plans in batches of bounded size, and does what follows each: forks are repointed, and the
//! record is kept for `undo`.

use std::path::Path;

use anyhow::Result;
use indicatif::ProgressBar;

use super::forks::Forks;
use super::{departures, last_command};
use crate::session::Store;
use crate::system::error::{Code, Failure};
use crate::system::interrupt;
use crate::system::own_command::PI_CWD;
use crate::system::text::show;
use crate::transaction::journal::Run;
use crate::transaction::lock::StoreLock;
use crate::transaction::plan::{Move, Plan};
use crate::transaction::{Outcome, Settled, Transaction};

/// What one batch may hold. All of it is on the disk twice for a moment.
#[derive(Clone, Copy)]
pub struct BatchLimit {
    bytes: u64,
}

impl BatchLimit {
    pub const FILES: usize = 1000;

    pub fn for_total(bytes: u64) -> Self {
        Self { bytes: (bytes / 8).clamp(1 << 20, 256 << 20) }
    }

    pub fn is_reached(self, files: usize, bytes: u64) -> bool {
        files >= Self::FILES || bytes >= self.bytes
    }

    /// Splits `items`, whose sizes `size_of` gives, into batches.
    pub fn split<T>(items: Vec<T>, size_of: impl Fn(&T) -> u64) -> Vec<Vec<T>> {
        let limit = Self::for_total(items.iter().map(&size_of).sum());
        let (mut batches, mut batch, mut bytes) = (Vec::new(), Vec::new(), 0);
        for item in items {
            bytes += size_of(&item);
            batch.push(item);
            if limit.is_reached(batch.len(), bytes) {
                batches.push(std::mem::take(&mut batch));
                bytes = 0;
            }
        }
        batches.extend((!batch.is_empty()).then_some(batch));
        batches
    }
}

/// Moves one batch of closed sessions from start to end. `run` is the shell command that asks for it.
pub fn run_batch(
    lock: &StoreLock,
    plans: Vec<Plan>,
    run: Option<&Run>,
    forks: &mut Forks,
    progress: &ProgressBar,
) -> Result<Outcome> {
    Ok(close(lock, Transaction::run(lock, plans, run.cloned(), progress)?, forks))
}

/// Repoints the forks of the sessions that moved, and closes the record.
pub fn close(lock: &StoreLock, mut settled: Settled, forks: &mut Forks) -> Outcome {
    let mut outcome = std::mem::take(&mut settled.outcome);
    let moved: Vec<_> = settled.moved().collect();
    if let Err(error) = interrupt::ignored(|| repoint(lock, &moved, settled.command(), forks, &mut outcome)) {
        warn_fork_not_repointed(&mut outcome, None, &error);
    }
    settled.outcome = outcome;
    close_without_forks(lock.store, settled)
}

/// [`close`] for moves that have no forks, which needs no lock.
pub fn close_without_forks(store: &Store, settled: Settled) -> Outcome {
    let run = settled.command().cloned();
    let moved: Vec<_> = settled.moved().collect();
    // `undo` and `doctor` only put sessions back, so their moves do not count as departures.
    departures::record(store, &moved, if run.is_some() || settled.is_live() { &moved } else { &[] });
    let outcome = settled.close_record(run.as_ref().map(|run| last_command::folder(store, run)).as_deref());
    if let Some(run) = run.filter(|_| outcome.moves.iter().any(|(_, result)| result.is_ok())) {
        last_command::forget_earlier(store, &run);
    }
    outcome
}

fn repoint(
    lock: &StoreLock,
    moved: &[&Move],
    run: Option<&Run>,
    forks: &mut Forks,
    outcome: &mut Outcome,
) -> Result<()> {
    let mut plans = Vec::new();
    for (fork, plan) in forks.plans(lock.store, moved)? {
        match plan {
            Ok(plan) => plans.push(plan),
            Err(error) => warn_fork_not_repointed(outcome, Some(&fork), &error),
        }
    }
    for batch in BatchLimit::split(plans, |plan| plan.size) {
        // Repointing leaves a fork's file where it is, so its own forks need nothing.
        let done = run_batch(lock, batch, run, &mut Forks::default(), &ProgressBar::hidden())?;
        outcome.warnings.extend(done.warnings);
        for (fork, result) in done.moves {
            match result {
                Ok(()) => outcome.repointed += 1,
                Err(error) => warn_fork_not_repointed(outcome, Some(&fork.source), &error),
            }
        }
    }
    Ok(())
}

fn warn_fork_not_repointed(outcome: &mut Outcome, fork: Option<&Path>, error: &anyhow::Error) {
    let who = fork.map_or("a fork".to_owned(), |fork| format!("the fork {}", show(fork)));
    let when =
        if Failure::of(error).code == Code::SessionOpen { "once it is closed" } else { "once it can be changed" };
    let consequence = format!("{who} still names its parent's old file");
    outcome.record_side_failure(error, &consequence, &format!("{when}, `{PI_CWD} doctor --fix` repoints it"));
}
