//! Moves made from the shell: plans go in, are run in batches of bounded size, and a report comes out.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use super::forks::Forks;
use super::journal::{self, Run, StoreLock};
use super::plan::{Move, Plan};
use super::report::{Failed, Moved, Report, Status};
use super::request::{self, Reply};
use super::transaction::Transaction;
use super::{interrupt, recover};
use crate::error::{Code, Failure};
use crate::paths::{self, folder_of};
use crate::session::find::Found;
use crate::session::open::OpenSessions;
use crate::session::{Session, Store};
use crate::target::Target;
use crate::text::show;

/// What one batch may hold. All of it is on the disk twice for a moment.
#[derive(Clone, Copy)]
pub(super) struct Room {
    bytes: u64,
}

impl Room {
    const FILES: usize = 1000;

    pub fn for_total(bytes: u64) -> Self {
        Self { bytes: (bytes / 8).clamp(1 << 20, 256 << 20) }
    }

    pub fn is_full(self, files: usize, bytes: u64) -> bool {
        files >= Self::FILES || bytes >= self.bytes
    }
}

pub struct Mover<'a> {
    pub store: &'a Store,
    /// As they were when the command started. The transaction looks again.
    pub open: OpenSessions,
    pub dry_run: bool,
    pub report: Report,
    /// Under which name `undo` remembers these moves, if at all.
    pub(super) run: Option<Run>,
    /// Scanned when first needed, unless the caller has read all headers anyway.
    pub(super) forks: Option<Forks>,
    progress: ProgressBar,
    room: Room,
    batch: Vec<Plan>,
    batch_bytes: u64,
    batch_names: HashSet<PathBuf>,
}

impl<'a> Mover<'a> {
    /// First settles whatever an earlier run left unfinished.
    pub fn start(store: &'a Store, dry_run: bool, progress: ProgressBar) -> Result<Self> {
        let mut report = Report::default();
        if !dry_run {
            interrupt::install()?;
            report.warnings = interrupt::deferred(|| recover::if_needed(store, None))?.warnings;
        }
        let (open, run) = (OpenSessions::read(store)?, Some(Run { id: journal::unique_name(), project: None }));
        let (batch, batch_names) = Default::default();
        Ok(Self {
            store,
            open,
            dry_run,
            report,
            run,
            forks: None,
            progress,
            room: Room::for_total(0),
            batch,
            batch_bytes: 0,
            batch_names,
        })
    }

    /// Announces how much is going to be moved.
    pub fn expect(&mut self, files: usize, bytes: u64) {
        self.room = Room::for_total(bytes);
        if self.dry_run || (files < Room::FILES && bytes < 128 << 20) {
            self.progress = ProgressBar::hidden();
        }
        self.progress.set_length(bytes);
    }

    /// Fails only when interrupted. Anything else is one session's failure, and goes into the report.
    pub fn add(&mut self, path: &Path, plan: Result<Plan>) -> Result<()> {
        interrupt::check()?;
        if let Some(plan) = plan.as_ref().ok().filter(|plan| plan.chosen_by_project) {
            let warning =
                format!("the target's .pi/settings.json keeps its sessions in {}", show(folder_of(&plan.mv.dest)));
            if !self.report.warnings.contains(&warning) {
                self.report.warnings.push(warning);
            }
        }
        match plan {
            Err(error) => self.fail(path, Failure::of(&error)),
            Ok(plan) if plan.changes_nothing() => self.note(plan.mv, Status::Unchanged),
            Ok(plan) if !self.batch_names.insert(plan.mv.dest.clone()) => {
                self.fail(
                    path,
                    Code::Conflict.because(format!("another session is being moved to {}", show(&plan.mv.dest))),
                );
            }
            Ok(plan) if self.dry_run => self.note(plan.mv, Status::Planned),
            Ok(plan) => {
                self.batch_bytes += plan.size;
                self.batch.push(plan);
            }
        }
        if self.room.is_full(self.batch.len(), self.batch_bytes) { self.flush() } else { Ok(()) }
    }

    /// Moves one session, whether or not a pi has it open.
    pub fn move_one(&mut self, found: &Found, target: &Target) -> Result<()> {
        if self.hand_to_pi(found, &target.dir)? {
            return Ok(());
        }
        let session = Session::read(found.file.as_deref().unwrap_or(Path::new("")))?;
        let plan = Plan::to_target(self.store, &session, target, &[])?;
        self.expect(1, session.size);
        self.add(&session.path, Ok(plan))?;
        self.flush()
    }

    /// If a pi has the session open, asks that pi to move it, and says that it did.
    pub(super) fn hand_to_pi(&mut self, found: &Found, target: &Path) -> Result<bool> {
        let Some(old_path) = found.file.clone() else {
            bail!(Code::Refused.because("that pi runs with --no-session, so there is nothing to move"))
        };
        let holders: Vec<_> = self.open.holders(&old_path, &found.id).cloned().collect();
        let is_another_file = |own: &Path| old_path.exists() && own.exists() && !paths::same_file(own, &old_path);
        let held = match &holders[..] {
            [] => return Ok(false),
            // A copy of an open session: that pi would move its own file, and not this one.
            [held] if held.session.file.as_deref().is_some_and(is_another_file) => {
                bail!(
                    Code::SessionOpen
                        .because(format!("another file of this session is {}", held.describe()))
                        .hint("see `pi-cwd doctor`")
                )
            }
            [held] => held,
            all => {
                let places: Vec<_> = all.iter().map(|held| held.describe()).collect();
                bail!(
                    Code::SessionOpen
                        .because(format!("the session is {}", places.join(" and ")))
                        .hint("quit all but one of them")
                )
            }
        };
        let (status, path) =
            match if self.dry_run { Some(Reply::Queued) } else { request::send(held, target, self.run.clone())? } {
                Some(Reply::Moved { file }) => (Status::Moved, file),
                Some(Reply::Unchanged) => (Status::Unchanged, old_path.clone()),
                Some(Reply::Queued) => (if self.dry_run { Status::Planned } else { Status::Queued }, old_path.clone()),
                Some(Reply::Failed { error }) => bail!(error),
                None => return Ok(false),
            };
        let (cwd, old_cwd) = (Some(target.to_owned()), Some(held.session.cwd.clone()));
        self.report.sessions.push(Moved {
            id: found.id.clone(),
            status,
            cwd,
            path,
            old_cwd,
            old_path,
            pid: Some(held.pid),
        });
        Ok(true)
    }

    pub fn flush(&mut self) -> Result<()> {
        let plans = std::mem::take(&mut self.batch);
        (self.batch_bytes, self.batch_names) = Default::default();
        if plans.is_empty() {
            return Ok(());
        }
        let sources: Vec<_> = plans.iter().map(|plan| plan.mv.source.clone()).collect();
        let result =
            StoreLock::acquire(self.store).and_then(|lock| interrupt::deferred(|| self.run_batch(&lock, plans)));
        if let Err(error) = result {
            sources.iter().for_each(|source| self.fail(source, Failure::of(&error)));
        }
        let was_stopped = self.report.failed.iter().any(|failed| failed.error.code == Code::Interrupted);
        if was_stopped { interrupt::check() } else { Ok(()) }
    }

    fn run_batch(&mut self, lock: &StoreLock, mut plans: Vec<Plan>) -> Result<()> {
        let recovery = recover::all(lock, None)?;
        plans.retain(|plan| {
            recovery.ensure_settled(&plan.mv).map_err(|error| self.fail(&plan.mv.source, Failure::of(&error))).is_ok()
        });
        let settled = Transaction::run(lock, plans, self.run.clone(), &self.progress)?;
        let forks = self.forks.get_or_insert_with(|| Forks::scan(self.store, settled.moved()));
        let outcome = settled.close(lock, forks);
        self.report.repointed += outcome.repointed;
        self.report.warnings.extend(outcome.warnings);
        for (mv, result) in outcome.moves {
            match result {
                Ok(()) => self.note(mv, Status::Moved),
                Err(failure) => self.fail(&mv.source, failure),
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Report> {
        self.flush()?;
        self.progress.finish_and_clear();
        Ok(self.report)
    }

    pub(super) fn fail(&mut self, path: &Path, error: Failure) {
        self.report.failed.push(Failed { path: path.to_owned(), error });
    }

    fn note(&mut self, mv: Move, status: Status) {
        let (cwd, old_cwd) = (mv.new_cwd(), mv.old_cwd());
        // `undo` also gives forks that never moved their old headers back.
        if mv.in_place() && cwd == old_cwd && mv.old_header != mv.new_header {
            self.report.repointed += usize::from(status == Status::Moved);
            return;
        }
        self.report.sessions.push(Moved {
            id: mv.id,
            status,
            cwd,
            path: mv.dest,
            old_cwd,
            old_path: mv.source,
            pid: None,
        });
    }
}
