//! The public paths and methods of the first release that have since moved or been renamed.
//! Nothing in the crate uses them.

use anyhow::Result;
use indicatif::ProgressBar;

use crate::moves::forks::Forks;
use crate::moves::runner;
use crate::session::open::Held;
use crate::transaction::journal::{OwnedRecord, Record, Run};
use crate::transaction::lock::StoreLock;
use crate::transaction::plan::Plan;
use crate::transaction::step::Step;
use crate::transaction::{Outcome, Settled, Transaction, Way};

pub mod relocate {
    pub mod batch {
        pub use crate::moves::mover::Mover;
    }
    pub mod doctor {
        pub use crate::doctor::{Kind, Problem, examine, fix};
    }
    pub mod erase {
        pub use crate::transaction::erase::{draft, empty_dirs, scratch};
    }
    pub mod forks {
        pub use crate::moves::forks::Forks;
    }
    pub mod interrupt {
        pub use crate::interrupt::{check, deferred, ignored, install};
    }
    pub mod journal {
        pub use crate::transaction::journal::{
            Kind, OwnedRecord, Record, Run, abandoned, names, record_path, unique_name,
        };
        pub use crate::transaction::lock::StoreLock;
    }
    pub mod lease {
        pub use crate::lease::holder::Holder;
        pub use crate::lease::stale::{discard_draft, sweep};
    }
    pub mod plan {
        pub use crate::transaction::plan::{Move, Plan};
    }
    pub mod project {
        pub use crate::moves::project::move_project;
    }
    pub mod recover {
        pub use crate::moves::recover::{Recovery, all, if_needed};
    }
    pub mod report {
        pub use crate::moves::report::{Failed, Moved, Report, Status};
    }
    pub mod request {
        pub use crate::lease::ask::send;
        pub use crate::lease::inbox::{answer, listen};
        pub use crate::lease::request::{Reply, Request};
    }
    pub mod step {
        pub use crate::transaction::step::{Stage, Step};
    }
    pub mod transaction {
        pub use crate::transaction::{Outcome, Settled, Transaction, Way, ensure_closed};
    }
    pub mod undo {
        pub use crate::moves::history::Last;
        pub use crate::moves::undo::undo;
    }
}

impl OwnedRecord {
    pub fn create(lock: &StoreLock, record: Record) -> Result<Self> {
        Self::write(lock.store, record)
    }

    pub fn adopt(lock: &StoreLock, name: &str) -> Result<Option<Self>> {
        Self::take_over(lock.store, name)
    }
}

impl Transaction {
    pub fn prepare(
        lock: &StoreLock,
        plans: Vec<Plan>,
        run: Option<Run>,
        mover: Option<&Held>,
        progress: &ProgressBar,
    ) -> Result<Self> {
        Self::begin(lock.store, plans, run, mover, progress)
    }

    pub fn catch_up(&mut self, _: &StoreLock, entries: &[String]) -> Result<()> {
        self.copy_new_entries(entries)
    }

    pub fn hand_over(&mut self, _: &StoreLock, entries: &[String]) -> Result<()> {
        self.link_old_names(entries)
    }

    pub fn is_undoable(&self) -> bool {
        self.command().is_some()
    }

    pub fn settle(self, way: impl Fn(&Step) -> Way) -> Settled {
        self.finish_or_roll_back(way)
    }
}

impl Settled {
    pub fn close(self, lock: &StoreLock, forks: &mut Forks) -> Outcome {
        runner::close(lock, self, forks)
    }
}
