//! Moving the sessions of whole directories, for `mv --from OLD NEW`, `adopt` and `/cwd --done`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::ProgressBar;

use super::attempt::Attempt;
use super::members::Members;
use super::{renames, worktrees};
use crate::destination::renaming::Renaming;
use crate::destination::{Target, suggest};
use crate::moves::departures::{self, RenamedDepartures};
use crate::moves::last_command::{self, NoteKind};
use crate::moves::mover::Mover;
use crate::moves::report::{Report, Status};
use crate::pull_request::refusal;
use crate::session::open::OpenSessions;
use crate::session::scan::Scan;
use crate::session::{Store, store};
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::text::{count, quote, show};
use crate::system::{interrupt, old_path, paths};
use crate::transaction::journal::Run;
use crate::trust::carry::{self, Added, Grants, TrustChanges};
use crate::trust::saved;

/// What one command is to move.
pub struct Job {
    /// Tells a repetition of this command from another command.
    pub name: (String, PathBuf),
    /// For each directory as headers spell it, the directory that its sessions go to.
    pub places: BTreeMap<String, PathBuf>,
    /// The same for single sessions, by their file, where those of one directory go to different places.
    pub files: BTreeMap<PathBuf, PathBuf>,
    /// The directories that were renamed, whose trust decisions go along.
    pub renamings: Vec<Renaming>,
    pub grants: Grants,
    pub record_arrivals: RecordArrivals,
}

/// Records where the sessions are now, as proof for the next rename. The command counts as finished only after it.
pub type RecordArrivals = fn(&Store, &Report);

/// Runs `mv --from OLD NEW`.
pub fn move_renamed(
    mut mover: Mover,
    old: &str,
    new: &Target,
    grants: Grants,
    record_arrivals: RecordArrivals,
) -> Result<Report> {
    let store = mover.store;
    let mut renaming = Renaming::typed(store, old, new)?;
    let scan = Scan::take(store, renaming.old.iter().map(Path::new).chain([&*new.dir]));
    let stored: BTreeSet<_> = scan.all().filter_map(|session| session.header.cwd.as_ref()).collect();
    let running = mover.open.iter().map(|held| held.session.cwd.to_string_lossy().into_owned());
    let cwds: BTreeSet<_> = stored.into_iter().cloned().chain(running).collect();
    mover.report.warnings.extend(renaming.learn_spellings(&cwds));

    let places: BTreeMap<_, _> =
        cwds.iter().filter_map(|cwd| Some((cwd.clone(), renaming.new_path_of(cwd)?))).collect();
    let old = renaming.old[0].clone();
    let job = Job {
        name: (old.clone(), new.dir.clone()),
        places,
        files: BTreeMap::new(),
        renamings: vec![renaming],
        grants,
        record_arrivals,
    };
    run(mover, scan, &job, || Some(no_match(&old, cwds.iter().filter(|cwd| !job.places.contains_key(*cwd)))))
}

/// `if_none` gives the failure, if it is one, that there is no session to move.
pub fn run(mut mover: Mover, scan: Scan, job: &Job, if_none: impl FnOnce() -> Option<Failure>) -> Result<Report> {
    let store = mover.store;
    let earlier = Attempt::last(store, &job.name);
    let olds = job.renamings.iter().flat_map(|renaming| &renaming.old).chain(job.places.keys());
    report_unreadable(&mut mover, &scan, olds);
    let mut members =
        Members::find(&mover, scan, &job.places, &job.files, earlier.as_ref().map_or(&[], Attempt::moves));
    let resumed = earlier.and_then(|earlier| earlier.continued_by(&members));
    let is_resumed = resumed.is_some();
    if members.is_empty() && !is_resumed {
        mover.report.refusal = if_none().filter(|_| mover.report.failed.is_empty());
        return Ok(mover.finish());
    }

    let run = resumed.unwrap_or_else(|| last_command::new_run(store, Some(job.name.clone())));
    mover.run = Some(run.clone());
    if !job.renamings.is_empty() {
        match TrustChanges::plan(store, &job.renamings, job.grants) {
            Ok(changes) => mover.report.trust = changes,
            Err(error) => warn_trust_not_carried(&mut mover.report, &error),
        }
    }
    let sessions = members.check_targets(&mut mover)?;
    let departures = RenamedDepartures::find(store, &job.renamings);
    mover.report_on(|mover| {
        if !mover.dry_run {
            before_moves(mover, &run, job, is_resumed)?;
        }
        let result = members.move_all(mover, sessions);
        if !mover.dry_run {
            after_moves(mover, &run, job, departures, is_resumed);
        }
        worktrees::warn_of_broken(&mut mover.report, &job.renamings);
        result
    })
}

/// Carries the trust decisions over. A refusal has to be in place before any pi opens a session in the new directory.
fn before_moves(mover: &mut Mover, run: &Run, job: &Job, is_resumed: bool) -> Result<()> {
    let (store, added) = (mover.store, &mover.report.trust.added);
    if is_resumed {
        last_command::unmark_end(store, run)?;
    }
    if !added.is_empty()
        && let Err(error) = last_command::write_note(store, run, NoteKind::Trust, added)
            .and_then(|()| refusal::carry(store, &job.renamings, added))
            .and_then(|()| carry::add(store, added))
    {
        warn_trust_not_carried(&mut mover.report, &error);
    }
    Ok(())
}

fn warn_trust_not_carried(report: &mut Report, error: &anyhow::Error) {
    report.trust = TrustChanges::default();
    report.warnings.push(Notice::of_error(error).prefixed(
        "pi's trust decisions were not carried over, so a project that you refused to trust may now be trusted",
    ));
}

/// Records the rename and the end of the command. This is called even after Ctrl-C, since some sessions may have moved by then.
fn after_moves(mover: &mut Mover, run: &Run, job: &Job, departures: RenamedDepartures, is_resumed: bool) {
    let (store, is_interrupted) = (mover.store, interrupt::check().is_err());
    if is_resumed || mover.report.sessions.iter().any(|session| session.status != Status::Unchanged) {
        (job.record_arrivals)(store, &mover.report);
        departures.follow(store, run);
        if let Err(error) = renames::record(store, run, &job.renamings) {
            mover.report.warnings.push(Notice::warning(format!("`/cwd -` will not know of the rename: {error:#}")));
        }
    } else if is_interrupted || !mover.report.failed.is_empty() {
        // A move that did not happen carries nothing.
        mover.report.trust = TrustChanges::default();
        remove_carried_trust(mover, run);
    }
    if !is_interrupted && !last_command::last_is_unfinished(store) {
        let failed: Vec<_> = mover.report.failed.iter().map(|failed| &*failed.path).collect();
        last_command::mark_end(store, run, &failed);
    }
}

/// Removes the trust decisions that `run` added.
pub fn remove_carried_trust(mover: &mut Mover, run: &Run) {
    let store = mover.store;
    let remove =
        |(note, added): &(PathBuf, Added)| carry::remove(store, added).and_then(|()| last_command::remove_note(note));
    if let Err(error) =
        last_command::notes(store, run, NoteKind::Trust).and_then(|notes| notes.iter().try_for_each(remove))
    {
        mover.fail(&saved::file(store), Failure::of(&error));
    }
}

/// For `undo`, once all the sessions of `run` are back.
pub fn forget_rename(store: &Store, run: &Run) -> Result<()> {
    if run.project.is_some() {
        departures::forget_rename(store, run);
    }
    renames::forget(store, run)
}

/// Moves the sessions of `from`, which may be gone, and of the directories below it. `place` gives the target for
/// each of those directories. This is no rename: no trust follows, and it is not the command that `undo` reverses.
/// A session that a pi has open is a failure in the report.
pub fn move_away(store: &Store, from: &Path, place: impl Fn(&Path) -> PathBuf) -> Result<Report> {
    let mut mover = Mover::start(store, false, ProgressBar::hidden())?;
    // No pi is asked, since ours is waiting for us. The transaction refuses the sessions that are open.
    (mover.run, mover.open) = (None, OpenSessions::default());
    let (scan, top) = (Scan::take(store, [from]), paths::real(from)?);
    let place_of = |cwd: &String| {
        let real = paths::real(Path::new(cwd)).ok()?;
        let rest = paths::below(&top.to_string_lossy(), &real.to_string_lossy())?;
        Some((cwd.clone(), place(&old_path::join(from, &rest))))
    };
    let cwds: BTreeSet<_> = scan.all().filter_map(|session| session.header.cwd.as_ref()).collect();
    let (places, files): (BTreeMap<_, _>, _) = (cwds.into_iter().filter_map(place_of).collect(), BTreeMap::new());
    report_unreadable(&mut mover, &scan, places.keys());
    let mut members = Members::find(&mover, scan, &places, &files, &[]);
    let sessions = members.check_targets(&mut mover)?;
    let report = mover.report_on(|mover| members.move_all(mover, sessions))?;
    interrupt::check().map(|()| report)
}

/// Reports what could not be read, if it may belong to the directories `olds`.
fn report_unreadable<'a>(mover: &mut Mover, scan: &Scan, olds: impl Iterator<Item = &'a String>) {
    // The names end in two dashes. Below OLD, the first of them stands for a separator.
    let names: Vec<_> = olds.map(|old| store::folder_name(old)).collect();
    for unreadable in &scan.unreadable {
        let name = unreadable.folder.file_name().unwrap_or_default().to_string_lossy();
        let may_be_ours = names.iter().any(|own| name.starts_with(&own[..own.len() - 1]))
            || scan.own_folders.contains(&unreadable.folder);
        match unreadable.failure.code {
            _ if !may_be_ours => {}
            // Without a header it belongs to no project, but the user would expect it to come along.
            Code::NotASession => mover.report.warnings.push(Notice::of_failure(&unreadable.failure)),
            _ => mover.fail(&unreadable.path, unreadable.failure.clone()),
        }
    }
    mover.report.warnings.extend(scan.warnings.iter().cloned());
}

fn no_match<'a>(old: &str, others: impl Iterator<Item = &'a String>) -> Failure {
    let others: Vec<_> = others.map(String::as_str).collect();
    let failure = Code::NotFound.because(format!("no session belongs to {} or a directory below it", show(old)));
    let is_old = |dir: &&str| old_path::comparison_key(dir) == old_path::comparison_key(old);
    let respelled = others.iter().find_map(|cwd| old_path::ancestors(cwd).find(is_old));
    let nearest = respelled.map_or_else(|| suggest::nearest(old, others.iter().copied(), 3), |dir| vec![dir]);
    if nearest.is_empty() {
        return failure;
    }
    let list: String = nearest.iter().map(|dir| format!("\n  {}", quote(dir))).collect();
    Failure { message: format!("{failure}; the nearest that have sessions:{list}"), ..failure }
        .hint(format!("`{PI_CWD} ls --all` lists the sessions of {}", count(others.len(), "project")))
}
