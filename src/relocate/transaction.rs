//! The order in which a batch of moves reaches the disk:
//!
//! 1. [`Transaction::prepare`]: record the intent, write the copies, sync, publish, sync the folders.
//! 2. [`Transaction::hand_over`], inside pi only: the old name comes to lead to the new file.
//! 3. [`Transaction::settle`]: each move is completed or rolled back.
//! 4. [`Settled::close`]: forks are repointed, and the record goes.
//!
//! A transaction that is dropped on the way is no different from a crash: its record stays, and
//! [`super::recover`] picks it up.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use indicatif::ProgressBar;

use super::disk::Syncs;
use super::forks::Forks;
use super::journal::{Kind, OwnedRecord, Record, Run, StoreLock};
use super::plan::{Move, Plan};
use super::step::{Stage, Step};
use super::{erase, interrupt, undo};
use crate::error::{Code, Failure};
use crate::paths::folder_of;
use crate::session::Store;
use crate::session::open::{Held, OpenSessions};
use crate::text::show;

#[must_use = "a transaction must be settled"]
pub struct Transaction {
    journal: OwnedRecord,
    steps: Vec<Step>,
    syncs: Syncs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Forward,
    Back,
}

impl Transaction {
    /// Moves sessions that no pi has open, from start to end. Each plan succeeds or fails by itself.
    pub fn run(lock: &StoreLock, plans: Vec<Plan>, run: Option<Run>, progress: &ProgressBar) -> Result<Settled> {
        let mut transaction = Self::prepare(lock, plans, run, None, progress)?;
        transaction.refuse_open(lock.store, None);
        transaction.each(Step::retire);
        Ok(transaction.settle(|step| if step.stage == Stage::Moved { Way::Forward } else { Way::Back }))
    }

    /// `mover` is the pi that has the session open and is moving it. See [`Self::failure`].
    pub fn prepare(
        lock: &StoreLock,
        plans: Vec<Plan>,
        run: Option<Run>,
        mover: Option<&Held>,
        progress: &ProgressBar,
    ) -> Result<Self> {
        let created: BTreeSet<_> = plans.iter().flat_map(|plan| &plan.create).cloned().collect();
        let (moves, bodies): (Vec<_>, Vec<_>) = plans.into_iter().map(|plan| (plan.mv, plan.body)).unzip();
        let kind = if mover.is_some() { Kind::Live } else { Kind::Closed };
        let mut this =
            Self::of(OwnedRecord::create(lock, Record::new(kind, run, created.into_iter().collect(), moves))?);
        let syncs = this.syncs;

        this.all(|this| Ok(this.journal.record.created.iter().try_for_each(fs_err::create_dir_all)?));
        for (step, body) in this.steps.iter_mut().zip(&bodies) {
            attempt(step, |step| step.write(body, syncs, progress));
        }
        this.all(|this| Ok(syncs.files_in(&this.new_folders())?));
        this.all(|_| interrupt::check());
        this.refuse_open(lock.store, mover);
        this.each(Step::publish);
        this.all(|this| Ok(syncs.folders(&this.new_folders())?));
        Ok(this)
    }

    /// Carries on from wherever the record's files are.
    pub fn resume(journal: OwnedRecord) -> Result<Self> {
        let mut this = Self::of(journal);
        this.steps.iter_mut().try_for_each(Step::assess)?;
        this.syncs.folders(&this.new_folders())?;
        Ok(this)
    }

    fn of(journal: OwnedRecord) -> Self {
        let live = journal.record.kind == Kind::Live;
        let step = |(index, mv): (usize, &Move)| Step::new(mv.clone(), format!("{}-{index}", journal.name), live);
        let steps: Vec<_> = journal.record.moves.iter().enumerate().map(step).collect();
        Self { syncs: Syncs::for_files(steps.len()), journal, steps }
    }

    pub fn name(&self) -> &str {
        &self.journal.name
    }

    pub fn moves(&self) -> &[Move] {
        &self.journal.record.moves
    }

    pub fn is_undoable(&self) -> bool {
        self.journal.record.run.is_some()
    }

    /// Why a move could not be prepared. The transaction must be settled all the same.
    pub fn failure(&self) -> Option<Failure> {
        self.steps.iter().find_map(|step| step.failure.clone())
    }

    /// `entries` are those of a session that pi has not written.
    pub fn catch_up(&mut self, _: &StoreLock, entries: &[String]) -> Result<()> {
        self.steps.iter_mut().try_for_each(|step| step.catch_up(entries.to_vec()))
    }

    pub fn hand_over(&mut self, lock: &StoreLock, entries: &[String]) -> Result<()> {
        self.catch_up(lock, entries)?;
        self.steps.iter_mut().try_for_each(Step::link)
    }

    pub fn settle(mut self, way: impl Fn(&Step) -> Way) -> Settled {
        let mut outcome = Outcome::default();
        for step in &mut self.steps {
            let settle =
                || if way(step) == Way::Forward { step.complete() } else { step.roll_back().map(|()| Vec::new()) };
            match interrupt::ignored(settle) {
                Ok(stayed) => outcome.warnings.extend(
                    stayed.iter().map(|path| format!("{} stays: its name is taken at the new place", show(path))),
                ),
                Err(error) => outcome.trouble(&error),
            }
        }
        let needed = |dir: &Path| {
            let mut standing =
                self.steps.iter().filter(|step| !matches!(step.stage, Stage::Planned | Stage::Written { .. }));
            standing
                .any(|step| step.mv.dest.starts_with(dir) || step.mv.new_cwd().is_some_and(|cwd| cwd.starts_with(dir)))
        };
        if self.steps.iter().any(|step| step.stage != Stage::Moved)
            && let Err(error) = erase::empty_dirs(self.journal.record.created.iter().filter(|dir| !needed(dir)))
        {
            outcome.trouble(&error.into());
        }
        Settled { transaction: self, outcome }
    }

    /// Stops the move of any session that a pi other than `mover` has opened since it was planned.
    fn refuse_open(&mut self, store: &Store, mover: Option<&Held>) {
        match OpenSessions::read(store) {
            Ok(open) => self
                .each(|step| if step.stage == Stage::Moved { Ok(()) } else { ensure_closed(&open, &step.mv, mover) }),
            Err(error) => self.all(|_| Err(error)),
        }
    }

    fn each(&mut self, act: impl Fn(&mut Step) -> Result<()>) {
        self.steps.iter_mut().for_each(|step| attempt(step, &act));
    }

    /// Does something on which all the moves depend.
    fn all(&mut self, act: impl FnOnce(&Self) -> Result<()>) {
        if let Err(error) = act(self) {
            self.each(|_| Err(Failure::of(&error).into()));
        }
    }

    /// The folders that gain a name.
    fn new_folders(&self) -> BTreeSet<&Path> {
        let names = self.moves().iter().map(|mv| &mv.dest).chain(&self.journal.record.created);
        names.map(|name| folder_of(name)).collect()
    }
}

fn attempt(step: &mut Step, act: impl FnOnce(&mut Step) -> Result<()>) {
    if step.failure.is_none() {
        step.failure = act(step).err().map(|error| Failure::of(&error));
    }
}

/// Fails if a pi other than `mover` has the session open.
pub fn ensure_closed(open: &OpenSessions, mv: &Move, mover: Option<&Held>) -> Result<()> {
    match open.holders(&mv.source, &mv.id).find(|held| !mover.is_some_and(|mover| mover.is_seat(held))) {
        Some(held) => Err(Code::SessionOpen
            .because(format!("the session is {}", held.describe()))
            .hint("quit that pi first")
            .into()),
        None => Ok(()),
    }
}

/// A transaction in which every session has its final place. What remains can take its time.
#[must_use = "a settled transaction must be closed"]
pub struct Settled {
    transaction: Transaction,
    pub outcome: Outcome,
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// Each move, and why it did not happen if it did not.
    pub moves: Vec<(Move, Result<(), Failure>)>,
    pub repointed: usize,
    pub warnings: Vec<String>,
    /// The record is still in the journal, for a later run to settle.
    pub unfinished: bool,
}

impl Outcome {
    /// Trouble from the system may pass, so it is tried again. A conflict is the user's to resolve.
    pub(super) fn trouble(&mut self, error: &anyhow::Error) {
        let failure = Failure::of(error);
        if failure.code == Code::Io {
            self.unfinished = true;
            self.warnings
                .push(format!("a move is not tidied up yet: {failure}\nhint: `pi-cwd doctor --fix` finishes it"));
        } else {
            self.warnings.push(failure.explained());
        }
    }
}

impl Settled {
    pub fn moved(&self) -> impl Iterator<Item = &Move> {
        self.transaction.steps.iter().filter(|step| step.stage == Stage::Moved).map(|step| &step.mv)
    }

    pub fn close(mut self, lock: &StoreLock, forks: &mut Forks) -> Outcome {
        let mut outcome = std::mem::take(&mut self.outcome);
        let Transaction { journal, syncs, .. } = &self.transaction;
        let moved: Vec<_> = self.moved().collect();
        interrupt::ignored(|| forks.repoint(lock, &moved, journal.record.run.as_ref(), &mut outcome));

        let finish = || -> Result<()> {
            syncs.folders(&moved.iter().filter(|mv| !mv.in_place()).map(|mv| folder_of(&mv.source)).collect())?;
            match &journal.record.run {
                Some(run) if !moved.is_empty() => undo::keep(lock, run, journal.path()),
                _ => Ok(erase::scratch(journal.path())?),
            }
        };
        if !outcome.unfinished
            && let Err(error) = finish()
        {
            outcome.trouble(&error);
        }
        for step in self.transaction.steps {
            let rolled_back = || step.failure.unwrap_or_else(|| Code::Interrupted.because("the move was taken back"));
            outcome.moves.push((step.mv, if step.stage == Stage::Moved { Ok(()) } else { Err(rolled_back()) }));
        }
        outcome
    }
}
