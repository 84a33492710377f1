//! A transaction that a pi makes for its own session, with one type for each side of the hand-over.
//!
//! Only a [`Prepared`] move can be refused, and only one that was [`HandedOver`] can be finished.

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use super::journal::{OwnedRecord, Run};
use super::plan::{Move, Plan};
use super::sequence::{Action, Settled, Transaction, ensure_closed};
use crate::session::Store;
use crate::session::open::{LeasedSession, OpenSessions};
use crate::system::error::Failure;
use crate::system::notice::Notice;

/// The new file is on the disk, and pi still writes to the old one.
pub struct Prepared(Transaction);

/// pi has left the old file for the new one.
pub struct HandedOver(Transaction);

impl Prepared {
    /// If this fails, nothing is left.
    pub fn new(store: &Store, plan: Plan, run: Option<Run>, own: &LeasedSession) -> Result<Self> {
        let prepared = Self(Transaction::begin(store, vec![plan], run, Some(own), &ProgressBar::hidden())?);
        if let Some(failure) = prepared.0.failure() {
            prepared.roll_back();
            bail!(Failure::of(&failure));
        }
        Ok(prepared)
    }

    /// Takes up the move that an earlier helper of this pi began. `None` if its record is gone.
    pub fn resume(store: &Store, name: &str) -> Result<Option<Self>> {
        OwnedRecord::take_over(store, name)?.map(|record| Transaction::resume(record).map(Self)).transpose()
    }

    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// Copies what was appended meanwhile. This is also the last moment at which the move can be refused.
    pub fn catch_up(&mut self, store: &Store, own: &LeasedSession, entries: &[String]) -> Result<()> {
        self.0.copy_new_entries(entries)?;
        ensure_closed(&OpenSessions::read(store)?, &self.0.moves()[0], Some(own))
    }

    /// pi goes on with the new file even if this had trouble, which finishing the move then makes up for.
    pub fn hand_over(mut self, entries: &[String]) -> (HandedOver, Option<Notice>) {
        let trouble = self.0.link_old_names(entries).err().map(|error| Notice::of_error(&error));
        (HandedOver(self.0), trouble)
    }

    /// Returns warnings.
    pub fn roll_back(self) -> Vec<Notice> {
        self.0.finish_or_roll_back(|_| Action::RollBack).close_record(None).warnings
    }
}

impl HandedOver {
    pub fn name(&self) -> &str {
        self.0.name()
    }

    pub fn mv(&self) -> &Move {
        &self.0.moves()[0]
    }

    pub fn catch_up(&mut self, entries: &[String]) -> Result<()> {
        self.0.copy_new_entries(entries)
    }

    /// Deletes the old name. That is refused while a second pi writes by it; the record then stays in the journal.
    pub fn finish(self, store: &Store, own: &LeasedSession) -> Result<Settled> {
        ensure_closed(&OpenSessions::read(store)?, self.mv(), Some(own))?;
        Ok(self.0.finish_or_roll_back(|_| Action::Finish))
    }

    /// For a pi that did not arrive after all, and still has the old name open. Returns warnings.
    pub fn roll_back(self) -> Vec<Notice> {
        Prepared(self.0).roll_back()
    }
}
