//! One command's moves: a list of sessions goes in, is moved batch by batch, and a report comes out.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use super::forks::Forks;
use super::report::{Failed, Moved, Report, Status};
use super::runner::{self, BatchLimit};
use super::{exposure, last_command, open_session, recover};
use crate::destination::Target;
use crate::lease::ask::Answer;
use crate::lease::request::Reply;
use crate::lease::unleased::{self, UnleasedPis};
use crate::session::find::Found;
use crate::session::open::OpenSessions;
use crate::session::{Session, Store};
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::paths::folder_of;
use crate::system::text::show;
use crate::system::{interrupt, presence};
use crate::transaction::Outcome;
use crate::transaction::journal::Run;
use crate::transaction::lock::StoreLock;
use crate::transaction::plan::{Move, Plan};
use crate::worktree::intent;

/// Below this many bytes, and less than a full batch of files, a move is over before a progress bar helps.
const QUICK_MOVE: u64 = 128 << 20;

pub struct Mover<'a> {
    pub store: &'a Store,
    /// As they were when the command started. The transaction looks again.
    pub open: OpenSessions,
    pub dry_run: bool,
    pub report: Report,
    /// The command under which `undo` remembers these moves. `None` if they cannot be undone.
    pub run: Option<Run>,
    /// Scanned when first needed, unless the caller has read all headers anyway.
    pub forks: Option<Forks>,
    /// Puts a question to the user, if one is at the terminal.
    pub confirm: Option<fn(&str) -> Result<bool>>,
    unleased: UnleasedPis<'a>,
    /// The answers of `unleased`, by a session's old and new directory.
    obstacles: HashMap<(Option<PathBuf>, PathBuf), Option<String>>,
    progress: ProgressBar,
    limit: BatchLimit,
    batch: Batch,
}

/// Sessions with their targets, which have passed [`Mover::check_targets`].
pub struct CheckedMoves(Vec<(Found, Target)>);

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
            report.warnings = interrupt::deferred(|| recover::if_needed(store))?.warnings;
        }
        let open = OpenSessions::read(store)?;
        Ok(Self {
            store,
            unleased: UnleasedPis::new(store, &open),
            open,
            obstacles: HashMap::new(),
            confirm: None,
            dry_run,
            report,
            run: Some(last_command::new_run(store, None)),
            forks: None,
            progress,
            limit: BatchLimit::for_total(0),
            batch: Batch::default(),
        })
    }

    /// Call this after the user has taken their time to answer a question, and before anything moves.
    pub fn refresh_running_pis(&mut self) -> Result<()> {
        self.open = OpenSessions::read(self.store)?;
        self.unleased = UnleasedPis::new(self.store, &self.open);
        Ok(())
    }

    /// Checks the targets before anything has moved. It refuses an unfinished worktree, and asks before a conversation
    /// is put where git would add it.
    pub fn check_targets(&mut self, sessions: Vec<(Found, Target)>) -> Result<CheckedMoves> {
        // A pi finishes such a worktree as it arrives there.
        let closed = sessions.iter().filter(|(found, _)| self.is_closed(found));
        let dirs = BTreeSet::from_iter(closed.map(|(_, target)| &target.dir));
        dirs.into_iter().try_for_each(|dir| intent::ensure_finished(dir))?;
        for risk in exposure::find(self.store, &self.report.trust, &sessions) {
            let Some(confirm) = self.confirm else { bail!(Code::Refused.because(risk).hint(exposure::HINT)) };
            if !self.dry_run && !confirm(&format!("Careful: {risk}.\nStore the conversation there?"))? {
                bail!(Code::Refused.because("nothing was moved"));
            }
            self.refresh_running_pis()?;
        }
        let (store, dirs) = (self.store, BTreeSet::from_iter(sessions.iter().map(|(_, target)| &target.dir)));
        dirs.into_iter().flat_map(|dir| store.ignored_settings(dir)).for_each(|warning| self.warn_once(warning));
        Ok(CheckedMoves(sessions))
    }

    /// Moves each session to its target. `caller_handles` sees each one that cannot simply be moved, and says whether the
    /// caller takes care of it.
    pub fn move_all(
        &mut self,
        CheckedMoves(sessions): CheckedMoves,
        mut caller_handles: impl FnMut(&Session, &Target) -> bool,
    ) -> Result<()> {
        self.move_each(sessions, |mover, found, target| {
            // A pi may quit before it is asked.
            if !mover.is_closed(found) && mover.ask_pi_to_move(found, target)? {
                return Ok(None);
            }
            mover.plan(found, target, &mut caller_handles)
        })
    }

    /// Moves the closed sessions in batches, and then the open ones singly. `plan` gives a session's plan, or `None` if
    /// it needs none, as when its pi has moved it.
    ///
    /// Fails only when interrupted. Anything else is one session's failure, and goes into the report.
    pub fn move_each<T>(
        &mut self,
        mut sessions: Vec<(Found, T)>,
        mut plan: impl FnMut(&mut Self, &Found, &T) -> Result<Option<Plan>>,
    ) -> Result<()> {
        let open: Vec<_> = sessions.extract_if(.., |(found, _)| !self.is_closed(found)).map(|one| vec![one]).collect();
        self.size_batches_for(sessions.iter().map(|(found, _)| file_of(found)));
        for group in [sessions].into_iter().chain(open) {
            for (found, details) in group {
                let plan = plan(self, &found, &details);
                self.add(file_of(&found), plan)?;
            }
            self.flush()?;
        }
        Ok(())
    }

    fn is_closed(&self, found: &Found) -> bool {
        found.file.as_ref().is_some_and(|file| !self.open.has(file, &found.id))
    }

    /// For a session that no lease holds. `None` if the caller handles it.
    fn plan(
        &mut self,
        found: &Found,
        target: &Target,
        mut caller_handles: impl FnMut(&Session, &Target) -> bool,
    ) -> Result<Option<Plan>> {
        let file = file_of(found);
        let session = Session::read(file).map_err(|error| match file.try_exists() {
            Ok(false) => {
                let cause = format!("session {} is no longer at {}", show(&found.id), show(file));
                Code::NotFound.because(cause).hint("try again").into()
            }
            _ => error,
        })?;
        let plan = Plan::to_target(self.store, &session, target, &[]);
        if !plan.as_ref().is_ok_and(Plan::changes_nothing) {
            self.ensure_no_unleased_pi(session.cwd(), &target.dir)?;
        }
        if plan.is_err() && caller_handles(&session, target) { Ok(None) } else { plan.map(Some) }
    }

    /// Fails while a pi without a lease runs in `old`, a session's directory, or in `new` if that may be the same
    /// directory under its new name. Such a pi would write on into the old file.
    pub fn ensure_no_unleased_pi(&mut self, old: Option<&Path>, new: &Path) -> Result<()> {
        let is_rename = self.run.as_ref().is_some_and(|run| run.project.is_some());
        let find = || {
            let new = (is_rename || old.is_none_or(presence::is_gone)).then_some(new);
            old.into_iter().chain(new).find_map(|dir| self.unleased.obstacle(dir))
        };
        if let Some(obstacle) = self.obstacles.entry((old.map(Path::to_owned), new.to_owned())).or_insert_with(find) {
            bail!(Code::SessionOpen.because(format!("the session is {obstacle}")).hint(unleased::HINT));
        }
        Ok(())
    }

    /// Sets the batch limit and the progress bar for the files that are going to be moved.
    fn size_batches_for<'f>(&mut self, files: impl Iterator<Item = &'f Path>) {
        let sizes: Vec<_> = files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).collect();
        let bytes = sizes.iter().sum();
        self.limit = BatchLimit::for_total(bytes);
        self.report.sessions.reserve(sizes.len());
        if self.dry_run || (sizes.len() < BatchLimit::FILES && bytes < QUICK_MOVE) {
            self.progress = ProgressBar::hidden();
        }
        self.progress.set_length(bytes);
    }

    /// Adds the plan for the file at `path`, if it needs one, or reports why none could be made.
    /// Fails only when interrupted.
    pub fn add(&mut self, path: &Path, plan: Result<Option<Plan>>) -> Result<()> {
        let plan = match plan {
            Ok(None) => return Ok(()),
            Ok(Some(plan)) => plan,
            Err(error) => return self.fail_unless_interrupted(path, error),
        };
        interrupt::check()?;
        if plan.chosen_by_project {
            self.warn_once(Notice::warning(exposure::setting(self.store, folder_of(&plan.mv.dest))));
        }
        if plan.changes_nothing() {
            self.report_move(plan.mv, Status::Unchanged);
        } else if !self.batch.destinations.insert(plan.mv.dest.clone()) {
            let cause = format!("another session is being moved to {}", show(&plan.mv.dest));
            self.fail(path, Code::Conflict.because(cause));
        } else if self.dry_run {
            self.report_move(plan.mv, Status::Planned);
        } else {
            self.batch.bytes += plan.size;
            self.batch.plans.push(plan);
        }
        if self.limit.is_reached(self.batch.plans.len(), self.batch.bytes) { self.flush() } else { Ok(()) }
    }

    /// If a pi has the session open, asks that pi to move it, and says that it did.
    pub fn ask_pi_to_move(&mut self, found: &Found, target: &Target) -> Result<bool> {
        let Some(old_path) = found.file.clone() else {
            bail!(Code::Refused.because("that pi runs with --no-session, so there is nothing to move"))
        };
        let Some(held) = open_session::holder(self.store, &old_path, &found.id)? else { return Ok(false) };
        if target.missing.is_empty() {
            // pi would make the directory, which this command is not to do.
            Target::existing(&target.dir)?;
        }
        let mut queued = |doing: &str| {
            self.report.warnings.push(Notice::warning(format!("pi (process {}) {doing}", held.pid)));
            Status::Queued
        };
        let mut path = old_path.clone();
        let status = if self.dry_run {
            Status::Planned
        } else {
            match open_session::request_move(self.store, &held, &target.dir, self.run.as_ref())? {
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
        let (id, cwd, old_cwd) = (found.id.clone(), Some(target.dir.clone()), Some(held.session.cwd));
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
        let recovery = recover::all(lock)?;
        let mut ready = Vec::new();
        for plan in plans {
            match recovery.ensure_settled(&plan.mv) {
                Ok(()) => ready.push(plan),
                Err(error) => self.fail(&plan.mv.source, Failure::of(&error)),
            }
        }
        let forks = self.forks.get_or_insert_with(|| Forks::scan(self.store, ready.iter().map(|plan| &plan.mv)));
        let run = self.run.as_ref();
        let outcome =
            last_command::remember(self.store, run, || runner::run_batch(lock, ready, run, forks, &self.progress))?;
        self.absorb(outcome);
        Ok(())
    }

    /// Adds the results of a transaction to the report.
    pub fn absorb(&mut self, outcome: Outcome) {
        self.report.repointed += outcome.repointed;
        self.report.warnings.extend(outcome.warnings);
        for (mv, result) in outcome.moves {
            match result {
                Ok(()) => self.report_move(mv, Status::Moved),
                Err(error) => self.fail(&mv.source, Failure::of(&error)),
            }
        }
    }

    /// Runs `moves`. After Ctrl-C, the report says what had moved by then.
    pub fn report_on(mut self, moves: impl FnOnce(&mut Self) -> Result<()>) -> Result<Report> {
        let result = interrupt::deferred(|| moves(&mut self).and_then(|()| self.flush()));
        let report = self.finish();
        match result {
            Err(error) if Failure::of(&error).code != Code::Interrupted => Err(error),
            _ => Ok(report),
        }
    }

    pub fn finish(self) -> Report {
        self.progress.finish_and_clear();
        self.report
    }

    pub fn fail(&mut self, path: &Path, error: Failure) {
        self.report.failed.push(Failed { path: path.to_owned(), error });
    }

    /// Reports one session's failure and goes on, unless the failure is Ctrl-C.
    pub fn fail_unless_interrupted(&mut self, path: &Path, error: anyhow::Error) -> Result<()> {
        let failure = Failure::of(&error);
        match interrupt::check() {
            // It says what became of the session.
            Err(_) if failure.code == Code::Interrupted => Err(error),
            checked => checked.map(|()| self.fail(path, failure)),
        }
    }

    fn warn_once(&mut self, warning: Notice) {
        if !self.report.warnings.contains(&warning) {
            self.report.warnings.push(warning);
        }
    }

    /// Adds `mv` to the report.
    pub fn report_move(&mut self, mv: Move, status: Status) {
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

/// Empty for a session that is not saved.
fn file_of(found: &Found) -> &Path {
    found.file.as_deref().unwrap_or(Path::new(""))
}
