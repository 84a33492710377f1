//! One shell command's moves.

use std::mem;
use std::path::Path;

use anyhow::Result;
use indicatif::ProgressBar;

use super::report::Report;
use crate::product::destination::Target;
use crate::product::moves::{mover as today, report};
use crate::product::session::Store;
use crate::product::session::find::Found;
use crate::product::session::open::OpenSessions;
use crate::product::transaction::plan::Plan;

pub struct Mover<'a> {
    pub store: &'a Store,
    pub open: OpenSessions,
    pub dry_run: bool,
    pub report: Report,
    today: today::Mover<'a>,
}

impl<'a> Mover<'a> {
    /// First finishes or rolls back whatever an earlier command left unfinished.
    pub fn start(store: &'a Store, dry_run: bool, progress: ProgressBar) -> Result<Self> {
        let mut today = today::Mover::start(store, dry_run, progress)?;
        let mut this = Self { store, open: mem::take(&mut today.open), dry_run, report: Report::default(), today };
        this.report.add(mem::take(&mut this.today.report));
        Ok(this)
    }

    pub fn expect(&mut self, files: usize, bytes: u64) {
        self.with(|mover| mover.expect(files, bytes));
    }

    pub fn add(&mut self, path: &Path, plan: Result<Plan>) -> Result<()> {
        self.with(|mover| mover.add(path, plan))
    }

    pub fn move_one(&mut self, found: &Found, target: &Target) -> Result<()> {
        self.with(|mover| mover.move_one(found, target))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.with(today::Mover::flush)
    }

    pub fn finish(self) -> Result<Report> {
        self.end_with(today::Mover::finish)
    }

    /// A caller may have changed the public fields since the last call.
    fn lend_fields(&mut self) {
        (self.today.store, self.today.dry_run, self.today.open) = (self.store, self.dry_run, mem::take(&mut self.open));
    }

    fn with<T>(&mut self, act: impl FnOnce(&mut today::Mover<'a>) -> T) -> T {
        self.lend_fields();
        let result = act(&mut self.today);
        self.open = mem::take(&mut self.today.open);
        self.report.add(mem::take(&mut self.today.report));
        result
    }

    pub(super) fn end_with(mut self, end: impl FnOnce(today::Mover<'a>) -> Result<report::Report>) -> Result<Report> {
        self.lend_fields();
        self.report.add(end(self.today)?);
        Ok(self.report)
    }
}
