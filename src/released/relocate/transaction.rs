//! A transaction, and how it ended.

use anyhow::Result;
use indicatif::ProgressBar;

use super::step::Step;
use crate::product::moves::forks::Forks;
use crate::product::moves::runner;
use crate::product::session::open::Held;
use crate::product::system::error::Failure;
use crate::product::transaction as today;
use crate::product::transaction::journal::{OwnedRecord, Run};
use crate::product::transaction::lock::StoreLock;
use crate::product::transaction::plan::{Move, Plan};
pub use crate::product::transaction::{Way, ensure_closed};

#[derive(Debug, Default)]
pub struct Outcome {
    pub moves: Vec<(Move, Result<(), Failure>)>,
    pub repointed: usize,
    pub warnings: Vec<String>,
    pub unfinished: bool,
}

impl Outcome {
    fn add(&mut self, more: today::Outcome) {
        self.moves.extend(more.moves.into_iter().map(|(mv, result)| (mv, result.map_err(|error| Failure::of(&error)))));
        self.repointed += more.repointed;
        self.warnings.extend(super::as_texts(more.warnings));
        self.unfinished |= more.unfinished;
    }
}

#[must_use = "a transaction must be finished or rolled back"]
pub struct Transaction(today::Transaction);

impl Transaction {
    pub fn run(lock: &StoreLock, plans: Vec<Plan>, run: Option<Run>, progress: &ProgressBar) -> Result<Settled> {
        today::Transaction::run(lock, plans, run, progress).map(Settled::of)
    }

    pub fn prepare(
        lock: &StoreLock,
        plans: Vec<Plan>,
        run: Option<Run>,
        mover: Option<&Held>,
        progress: &ProgressBar,
    ) -> Result<Self> {
        today::Transaction::begin(lock.store, plans, run, mover, progress).map(Self)
    }

    pub fn resume(journal: OwnedRecord) -> Result<Self> {
        today::Transaction::resume(journal).map(Self)
    }

    pub fn name(&self) -> &str {
        self.0.name()
    }

    pub fn moves(&self) -> &[Move] {
        self.0.moves()
    }

    pub fn failure(&self) -> Option<Failure> {
        self.0.failure().map(|error| Failure::of(&error))
    }

    pub fn catch_up(&mut self, _: &StoreLock, entries: &[String]) -> Result<()> {
        self.0.copy_new_entries(entries)
    }

    pub fn hand_over(&mut self, _: &StoreLock, entries: &[String]) -> Result<()> {
        self.0.link_old_names(entries)
    }

    pub fn is_undoable(&self) -> bool {
        self.0.command().is_some()
    }

    pub fn settle(self, way: impl Fn(&Step) -> Way) -> Settled {
        Settled::of(self.0.finish_or_roll_back(|step| {
            let failure = step.failure.as_ref().map(|error| Failure::of(error));
            way(&Step { mv: step.mv.clone(), stage: step.stage, failure })
        }))
    }
}

#[must_use = "its record must be closed"]
pub struct Settled {
    today: today::Settled,
    pub outcome: Outcome,
}

impl Settled {
    fn of(mut today: today::Settled) -> Self {
        let mut outcome = Outcome::default();
        outcome.add(std::mem::take(&mut today.outcome));
        Self { today, outcome }
    }

    pub fn moved(&self) -> impl Iterator<Item = &Move> {
        self.today.moved()
    }

    pub fn close(mut self, lock: &StoreLock, forks: &mut Forks) -> Outcome {
        self.today.outcome.unfinished = self.outcome.unfinished;
        self.outcome.add(runner::close(lock, self.today, forks));
        self.outcome
    }
}
