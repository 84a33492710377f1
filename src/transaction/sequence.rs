//! The order in which a batch of moves reaches the disk:
//!
//! 1. [`Transaction::begin`]: record the intent, write the copies, sync, publish, sync the folders.
//! 2. [`Transaction::link_old_names`], inside pi only: the old name comes to lead to the new file.
//! 3. [`Transaction::finish_or_roll_back`]: each session gets its final place.
//! 4. [`Settled::close_record`]: the record leaves the journal.
//!
//! A transaction that is dropped on the way is no different from a crash: its record stays, and
//! recovery picks it up.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::ProgressBar;

use super::disk::Syncs;
use super::journal::{OwnedRecord, Record, RecordKind, Run};
use super::lock::StoreLock;
use super::outcome::Outcome;
use super::plan::{Move, Plan};
use super::step::{Stage, Step};
use super::{erase, waiting_sidecars};
use crate::session::Store;
use crate::session::open::{LeasedSession, OpenSessions};
use crate::system::error::{Code, Failure, SharedError};
use crate::system::own_command::PI_CWD;
use crate::system::paths::{self, folder_of};
use crate::system::{busy, interrupt, owner, readers};

#[must_use = "a transaction must be finished or rolled back"]
pub struct Transaction {
    journal: OwnedRecord,
    steps: Vec<Step>,
    syncs: Syncs,
}

/// How a step of a transaction is settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Finish,
    RollBack,
}

impl Transaction {
    /// Moves sessions that no pi has open, from start to end. Each plan succeeds or fails by itself.
    pub fn run(lock: &StoreLock, plans: Vec<Plan>, run: Option<Run>, progress: &ProgressBar) -> Result<Settled> {
        let mut transaction = Self::begin(lock.store, plans, run, None, progress)?;
        transaction.refuse_open(lock.store, None);
        transaction.each(Step::remove_old_name);
        let opened_late = transaction.restore_opened_late(lock.store);
        Ok(transaction.finish_or_roll_back(|step| {
            if step.stage == Stage::Moved && !opened_late.contains(&step.mv.source) {
                Action::Finish
            } else {
                Action::RollBack
            }
        }))
    }

    /// Removes duplicates: each move's `source` is deleted, since its `dest` was there before and holds all of it.
    pub fn merge(lock: &StoreLock, moves: Vec<Move>, run: Option<Run>) -> Result<Settled> {
        let mut transaction =
            Self::resume(OwnedRecord::write(lock.store, Record::new(RecordKind::Merge, run, Vec::new(), moves))?)?;
        transaction.refuse_open(lock.store, None);
        for step in transaction.steps.iter_mut().filter(|step| step.failure.is_some()) {
            // No rollback may remove a file that was there before.
            step.stage = Stage::Planned;
        }
        Ok(transaction
            .finish_or_roll_back(|step| if step.stage == Stage::Planned { Action::RollBack } else { Action::Finish }))
    }

    /// Records the plans, and writes and publishes their copies. `own` is the open session, if its own pi is moving it;
    /// otherwise the caller holds the store's lock. A plan that fails shows in [`Self::failure`].
    pub fn begin(
        store: &Store,
        plans: Vec<Plan>,
        run: Option<Run>,
        own: Option<&LeasedSession>,
        progress: &ProgressBar,
    ) -> Result<Self> {
        let created: BTreeSet<_> = plans.iter().flat_map(|plan| &plan.create).cloned().collect();
        let (moves, bodies): (Vec<_>, Vec<_>) = plans.into_iter().map(|plan| (plan.mv, plan.body)).unzip();
        let kind = if own.is_some() { RecordKind::Live } else { RecordKind::Closed };
        let record = Record::new(kind, run, created.into_iter().collect(), moves);
        let mut this = Self::of(OwnedRecord::write(store, record)?);
        let syncs = this.syncs;

        this.all(|this| Ok(this.journal.record.created.iter().try_for_each(|dir| owner::create_dirs(dir))?));
        this.mark_private_steps();
        for (step, body) in this.steps.iter_mut().zip(&bodies) {
            attempt(step, |step| step.write(body, syncs, progress));
        }
        this.all(|this| Ok(syncs.files_in(&this.new_folders())?));
        this.all(|_| interrupt::check());
        this.refuse_open(store, own);
        this.each(Step::publish);
        this.all(|this| Ok(syncs.folders(&this.new_folders())?));
        Ok(this)
    }

    /// Carries on from wherever the record's files are.
    pub fn resume(journal: OwnedRecord) -> Result<Self> {
        let mut this = Self::of(journal);
        let syncs = this.syncs;
        this.steps.iter_mut().try_for_each(|step| step.assess(syncs))?;
        this.syncs.folders(&this.new_folders())?;
        Ok(this)
    }

    fn of(journal: OwnedRecord) -> Self {
        let live = journal.record.kind == RecordKind::Live;
        let step = |(index, mv): (usize, &Move)| Step::new(mv.clone(), format!("{}-{index}", journal.name), live);
        let steps: Vec<_> = journal.record.moves.iter().enumerate().map(step).collect();
        Self { syncs: Syncs::for_files(steps.len()), journal, steps }
    }

    fn mark_private_steps(&mut self) {
        let mut known = HashMap::new();
        for (step, mv) in self.steps.iter_mut().zip(&self.journal.record.moves) {
            let (from, to) = (folder_of(&mv.source), folder_of(&mv.dest));
            step.must_be_private = *known.entry((from, to)).or_insert_with(|| readers::is_more_private(from, to));
        }
    }

    pub fn name(&self) -> &str {
        &self.journal.name
    }

    pub fn moves(&self) -> &[Move] {
        &self.journal.record.moves
    }

    /// The shell command that this belongs to.
    pub fn command(&self) -> Option<&Run> {
        self.journal.record.run.as_ref()
    }

    /// Why a move could not be prepared. The transaction must be rolled back all the same.
    pub fn failure(&self) -> Option<SharedError> {
        self.steps.iter().find_map(|step| step.failure.clone())
    }

    /// `entries` are those of a session that pi has not written.
    pub fn copy_new_entries(&mut self, entries: &[String]) -> Result<()> {
        self.steps.iter_mut().try_for_each(|step| step.catch_up(entries.to_vec()))
    }

    pub fn link_old_names(&mut self, entries: &[String]) -> Result<()> {
        self.copy_new_entries(entries)?;
        self.steps.iter_mut().try_for_each(|step| step.link(&self.journal.store))
    }

    pub fn finish_or_roll_back(mut self, action: impl Fn(&Step) -> Action) -> Settled {
        let mut outcome = Outcome::default();
        for step in &mut self.steps {
            let result = interrupt::ignored(|| match action(step) {
                Action::Finish => step.finish(&self.journal.store, &mut outcome),
                Action::RollBack => step.roll_back(&self.journal.store, &mut outcome),
            });
            if let Err(error) = result {
                outcome.record_failure(&error);
            }
        }
        let (moved, waiting): (Vec<_>, _) = (self.moved().collect(), std::mem::take(&mut outcome.waiting_sidecars));
        if let Err(error) = waiting_sidecars::update(&self.journal.store, self.command(), &moved, waiting) {
            let consequence = &format!("`{PI_CWD} doctor` will not know of the folders that stay");
            outcome.record_side_failure(&error, consequence, "move them beside their sessions yourself");
        }
        if let Err(error) = self.remove_unused_dirs() {
            outcome.record_failure(&error);
        }
        Settled { transaction: self, outcome }
    }

    fn moved(&self) -> impl Iterator<Item = &Move> {
        self.steps.iter().filter(|step| step.stage == Stage::Moved).map(|step| &step.mv)
    }

    /// Removes the directories that were made for moves which did not happen.
    fn remove_unused_dirs(&self) -> Result<()> {
        if self.steps.iter().all(|step| step.stage == Stage::Moved) {
            return Ok(());
        }
        let mut used = Vec::new();
        for step in self.steps.iter().filter(|step| !matches!(step.stage, Stage::Planned | Stage::Written { .. })) {
            used.push(step.mv.dest.clone());
            used.extend(step.mv.new_cwd());
        }
        let unused = self.journal.record.created.iter().filter(|dir| !used.iter().any(|path| path.starts_with(dir)));
        Ok(erase::empty_dirs(unused)?)
    }

    /// This process may have been stopped between its last look at the leases and deleting an old name.
    /// Returns the old names that a pi opened in that time, which exist again.
    fn restore_opened_late(&mut self, store: &Store) -> Vec<PathBuf> {
        let open = OpenSessions::read(store).unwrap_or_default();
        let mut restored = Vec::new();
        for step in self.steps.iter_mut().filter(|step| step.stage == Stage::Moved && !step.mv.in_place()) {
            let has_old_name = |held: &&LeasedSession| {
                held.session.file.as_ref().is_some_and(|file| paths::same_name(file, &step.mv.source))
            };
            let Some(held) = open.holders(&step.mv.source, &step.mv.id).find(has_old_name).cloned() else { continue };
            if step.restore_old_name().is_ok() {
                step.failure = Some(SharedError::new(is_open(&held.describe()).into()));
                restored.push(step.mv.source.clone());
            }
        }
        restored
    }

    /// Stops the move of any session that another pi than that of `own` has opened since it was planned.
    fn refuse_open(&mut self, store: &Store, own: Option<&LeasedSession>) {
        match OpenSessions::read(store) {
            Ok(open) => {
                self.each(|step| if step.stage == Stage::Moved { Ok(()) } else { ensure_closed(&open, &step.mv, own) })
            }
            Err(error) => self.all(|_| Err(error)),
        }
    }

    fn each(&mut self, act: impl Fn(&mut Step) -> Result<()>) {
        self.steps.iter_mut().for_each(|step| attempt(step, &act));
    }

    /// Does something on which all the moves depend.
    fn all(&mut self, act: impl FnOnce(&Self) -> Result<()>) {
        if let Err(error) = act(self) {
            let error = SharedError::new(error);
            for step in &mut self.steps {
                step.failure.get_or_insert_with(|| error.clone());
            }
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
        step.failure = act(step).err().map(SharedError::new);
    }
}

/// Fails if another pi than that of `own` has the session open.
pub fn ensure_closed(open: &OpenSessions, mv: &Move, own: Option<&LeasedSession>) -> Result<()> {
    match open.obstacle(&mv.source, &mv.id, own) {
        Some(obstacle) => Err(is_open(&obstacle).into()),
        None => Ok(()),
    }
}

fn is_open(obstacle: &str) -> Failure {
    Code::SessionOpen.because(format!("the session is {obstacle}")).hint("quit that pi first")
}

/// A transaction in which every session has its final place. What remains can take its time.
#[must_use = "its record must be closed"]
pub struct Settled {
    transaction: Transaction,
    pub outcome: Outcome,
}

impl Settled {
    pub fn moved(&self) -> impl Iterator<Item = &Move> {
        self.transaction.moved()
    }

    /// The shell command that this belongs to.
    pub fn command(&self) -> Option<&Run> {
        self.transaction.command()
    }

    /// Whether the pi that has the session open made the move.
    pub fn is_live(&self) -> bool {
        self.transaction.journal.record.kind == RecordKind::Live
    }

    /// Takes the record out of the journal, unless work is left. If anything moved and there is a
    /// folder to `keep_in`, the record goes there.
    pub fn close_record(mut self, keep_in: Option<&Path>) -> Outcome {
        let mut outcome = std::mem::take(&mut self.outcome);
        if !outcome.unfinished
            && let Err(error) = self.remove_record(keep_in)
        {
            outcome.record_failure(&error);
        }
        let rolled_back = || SharedError::new(Code::Interrupted.because("the move was rolled back").into());
        for step in self.transaction.steps {
            let result =
                if step.stage == Stage::Moved { Ok(()) } else { Err(step.failure.unwrap_or_else(rolled_back)) };
            outcome.moves.push((step.mv, result));
        }
        outcome
    }

    fn remove_record(&self, keep_in: Option<&Path>) -> Result<()> {
        let Transaction { journal, syncs, .. } = &self.transaction;
        syncs.folders(&self.moved().filter(|mv| !mv.in_place()).map(|mv| folder_of(&mv.source)).collect())?;
        match keep_in.filter(|_| self.moved().next().is_some()) {
            Some(folder) => {
                owner::create_dirs(folder)?;
                // It keeps its name, since `undo` needs the order of beginning: forks' records close first.
                Ok(busy::retry(|| fs_err::rename(journal.path(), folder.join(format!("{}.json", journal.name))))?)
            }
            None => Ok(erase::scratch(journal.path())?),
        }
    }
}
