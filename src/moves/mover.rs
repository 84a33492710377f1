//! One shell command's moves: plans go in, are run batch by batch, and a report comes out.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use super::forks::Forks;
use super::report::{Failed, Moved, Report, Status};
use super::runner::{self, BatchLimit};
use super::{last_command, open_session, recover};
use crate::destination::Target;
use crate::lease::ask::Answer;
use crate::lease::request::Reply;
use crate::session::find::Found;
use crate::session::open::OpenSessions;
use crate::session::{Session, Store};
use crate::system::error::{Code, Failure};
use crate::system::interrupt;
use crate::system::notice::Notice;
use crate::system::paths::folder_of;
use crate::system::text::show;
use crate::transaction::Outcome;
use crate::transaction::journal::Run;
use crate::transaction::lock::StoreLock;
use crate::transaction::plan::{Move, Plan};

/// Below this many bytes, and less than a full batch of files, a move is over before a progress bar helps.
const QUICK_MOVE: u64 = 128 << 20;

pub struct Mover<'a> {
    pub store: &'a Store,
    /// As they were when the command started. The transaction looks again.
    pub open: OpenSessions,
    pub dry_run: bool,
    pub report: Report,
    /// Under which name `undo` remembers these moves, if at all.
    pub run: Option<Run>,
    /// Scanned when first needed, unless the caller has read all headers anyway.
    pub forks: Option<Forks>,
    progress: ProgressBar,
    limit: BatchLimit,
    batch: Batch,
}

#[derive(Default)]
struct Batch {
    plans: Vec<Plan>,
    bytes: u64,
    destinations: HashSet<PathBuf>,
}

impl<'a> Mover<'a> {
    /// First finishes or rolls back whatever an earlier command left unfinished.
    pub fn start(store: &'a Store, dry_run: bool, progress: ProgressBar) -> Result<Self> {
        let mut report = Report::default();
        if !dry_run {
            interrupt::install()?;
            report.warnings = interrupt::deferred(|| recover::if_needed(store, None))?.warnings;
        }
        Ok(Self {
            store,
            open: OpenSessions::read(store)?,
            dry_run,
            report,
            run: Some(last_command::new_run(store, None)),
            forks: None,
            progress,
            limit: BatchLimit::for_total(0),
            batch: Batch::default(),
        })
    }

    /// Announces how much is going to be moved.
    pub fn expect(&mut self, files: usize, bytes: u64) {
        self.limit = BatchLimit::for_total(bytes);
        self.report.sessions.reserve(files);
        if self.dry_run || (files < BatchLimit::FILES && bytes < QUICK_MOVE) {
            self.progress = ProgressBar::hidden();
        }
        self.progress.set_length(bytes);
    }

    /// Fails only when interrupted. Anything else is one session's failure, and goes into the report.
    pub fn add(&mut self, path: &Path, plan: Result<Plan>) -> Result<()> {
        interrupt::check()?;
        if let Some(plan) = plan.as_ref().ok().filter(|plan| plan.chosen_by_project) {
            let folder = show(folder_of(&plan.mv.dest));
            self.warn_once(Notice::warning(format!("the target's .pi/settings.json keeps its sessions in {folder}")));
        }
        match plan {
            Err(error) => self.fail(path, Failure::of(&error)),
            Ok(plan) if plan.changes_nothing() => self.note(plan.mv, Status::Unchanged),
            Ok(plan) if !self.batch.destinations.insert(plan.mv.dest.clone()) => {
                let cause = format!("another session is being moved to {}", show(&plan.mv.dest));
                self.fail(path, Code::Conflict.because(cause));
            }
            Ok(plan) if self.dry_run => self.note(plan.mv, Status::Planned),
            Ok(plan) => {
                self.batch.bytes += plan.size;
                self.batch.plans.push(plan);
            }
        }
        if self.limit.is_reached(self.batch.plans.len(), self.batch.bytes) { self.flush() } else { Ok(()) }
    }

    /// Moves one session, whether or not a pi has it open.
    pub fn move_one(&mut self, found: &Found, target: &Target) -> Result<()> {
        if self.hand_to_pi(found, &target.dir)? {
            return Ok(());
        }
        let file = found.file.as_deref().unwrap_or(Path::new(""));
        if !file.exists() {
            let cause = format!("session {} is no longer at {}", show(&found.id), show(file));
            bail!(Code::NotFound.because(cause).hint("try again"));
        }
        let session = Session::read(file)?;
        let plan = Plan::to_target(self.store, &session, target, &[])?;
        self.expect(1, session.size);
        self.add(&session.path, Ok(plan))?;
        self.flush()
    }

    /// If a pi has the session open, asks that pi to move it, and says that it did.
    pub fn hand_to_pi(&mut self, found: &Found, target: &Path) -> Result<bool> {
        let Some(old_path) = found.file.clone() else {
            bail!(Code::Refused.because("that pi runs with --no-session, so there is nothing to move"))
        };
        let Some(held) = open_session::holder(self.store, &old_path, &found.id)? else { return Ok(false) };
        let mut queued = |doing: &str| {
            self.report.warnings.push(Notice::warning(format!("pi (process {}) {doing}", held.pid)));
            Status::Queued
        };
        let mut path = old_path.clone();
        let status = if self.dry_run {
            Status::Planned
        } else {
            match open_session::request_move(self.store, &held, target, self.run.as_ref())? {
                Answer::Replied(Reply::Moved { file }) => {
                    path = file;
                    Status::Moved
                }
                Answer::Replied(Reply::Unchanged) => Status::Unchanged,
                Answer::Replied(Reply::Queued) => queued("is busy, and moves when it is done"),
                Answer::Replied(Reply::Failed { error }) => bail!(error),
                Answer::Continues(doing) => queued(doing),
                Answer::Gone => return Ok(false),
            }
        };
        let (id, cwd, old_cwd) = (found.id.clone(), Some(target.to_owned()), Some(held.session.cwd));
        self.report.sessions.push(Moved { id, status, cwd, path, old_cwd, old_path, pid: Some(held.pid) });
        Ok(true)
    }

    /// Runs the plans that were added. Fails only when that was interrupted.
    pub fn flush(&mut self) -> Result<()> {
        let plans = std::mem::take(&mut self.batch).plans;
        if plans.is_empty() {
            return Ok(());
        }
        let sources: Vec<_> = plans.iter().map(|plan| plan.mv.source.clone()).collect();
        self.progress.tick();
        let result = interrupt::deferred(|| self.run_batch(&StoreLock::acquire(self.store)?, plans));
        if let Err(error) = result {
            sources.iter().for_each(|source| self.fail(source, Failure::of(&error)));
        }
        let is_interrupted = |failed: &Failed| failed.error.code == Code::Interrupted;
        if self.report.failed.iter().any(is_interrupted) && interrupt::check().is_err() {
            // Nothing is wrong with those sessions.
            self.report.failed.retain(|failed| !is_interrupted(failed));
            return interrupt::check();
        }
        Ok(())
    }

    fn run_batch(&mut self, lock: &StoreLock, plans: Vec<Plan>) -> Result<()> {
        let recovery = recover::all(lock, None)?;
        let mut ready = Vec::new();
        for plan in plans {
            match recovery.ensure_settled(&plan.mv) {
                Ok(()) => ready.push(plan),
                Err(error) => self.fail(&plan.mv.source, Failure::of(&error)),
            }
        }
        let forks = self.forks.get_or_insert_with(|| Forks::scan(self.store, ready.iter().map(Plan::mv)));
        let run = self.run.as_ref();
        let outcome =
            last_command::remember(self.store, run, || runner::run_batch(lock, ready, run, forks, &self.progress))?;
        self.absorb(outcome);
        Ok(())
    }

    pub fn absorb(&mut self, outcome: Outcome) {
        self.report.repointed += outcome.repointed;
        self.report.warnings.extend(outcome.warnings);
        for (mv, result) in outcome.moves {
            match result {
                Ok(()) => self.note(mv, Status::Moved),
                Err(error) => self.fail(&mv.source, Failure::of(&error)),
            }
        }
    }

    /// Runs `moves`, which moves many sessions. After Ctrl-C, the report says what had moved by then.
    pub fn report_on(mut self, moves: impl FnOnce(&mut Self) -> Result<()>) -> Result<Report> {
        let result = interrupt::deferred(|| moves(&mut self).and_then(|()| self.flush()));
        self.progress.finish_and_clear();
        match result {
            Err(error) if Failure::of(&error).code != Code::Interrupted => Err(error),
            _ => Ok(self.report),
        }
    }

    pub fn finish(mut self) -> Result<Report> {
        self.flush()?;
        self.progress.finish_and_clear();
        Ok(self.report)
    }

    pub fn fail(&mut self, path: &Path, error: Failure) {
        self.report.failed.push(Failed { path: path.to_owned(), error });
    }

    /// Reports one session's failure and goes on, unless the failure is Ctrl-C.
    pub fn fail_unless_interrupted(&mut self, path: &Path, error: anyhow::Error) -> Result<()> {
        interrupt::check()?;
        self.fail(path, Failure::of(&error));
        Ok(())
    }

    fn warn_once(&mut self, warning: Notice) {
        if !self.report.warnings.contains(&warning) {
            self.report.warnings.push(warning);
        }
    }

    pub fn note(&mut self, mv: Move, status: Status) {
        // `undo` also gives forks that never moved their old headers back.
        if mv.only_repoints() {
            self.report.repointed += usize::from(status == Status::Moved);
            return;
        }
        let (cwd, old_cwd) = (mv.new_cwd(), mv.old_cwd());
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
