//! `mv --from OLD NEW`: which sessions belong to a project, and where each goes.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use walkdir::WalkDir;

use super::forks::Forks;
use super::history;
use super::mover::Mover;
use super::report::Report;
use crate::error::{Code, Failure};
use crate::paths;
use crate::session::find::Found;
use crate::session::{Session, Store, store};
use crate::target::{Target, suggest};
use crate::text::{count, quote, show};
use crate::transaction::plan::{Move, Plan};

/// The old directory, under each spelling that a header may have for it, and the new one.
struct Renaming {
    old: Vec<String>,
    new: PathBuf,
}

impl Renaming {
    fn new(store: &Store, old: &str, new: &Target) -> Result<Self> {
        if old.is_empty() {
            bail!(Code::InvalidInput.because("OLD is empty"));
        }
        let mut spellings = vec![old.to_owned()];
        if cfg!(windows) || !paths::is_windows(old) {
            let local = paths::absolute(paths::expand_home(Path::new(old)), &store.launch_dir);
            if paths::is_spelled_alike(&local.to_string_lossy(), &new.dir.to_string_lossy()) {
                bail!(Code::InvalidInput.because(format!("OLD and NEW are both {}", show(&local))));
            }
            spellings = [&local, &paths::real(&local)?].map(|dir| dir.to_string_lossy().into_owned()).into();
            // On Windows, `/home/u/app` is another machine's path.
            spellings.extend((cfg!(windows) && old.starts_with('/')).then(|| old.to_owned()));
        }
        Ok(Self { old: spellings, new: new.dir.clone() })
    }

    fn place_of(&self, cwd: &str) -> Option<PathBuf> {
        let new = self.new.to_string_lossy();
        let rest = self.old.iter().find_map(|old| {
            // When NEW lies inside OLD, what is under NEW has arrived already.
            let has_arrived = paths::below(old, &new).is_some() && paths::below(&new, cwd).is_some();
            paths::below(old, cwd).filter(|_| !has_arrived)
        })?;
        Some(rest.iter().fold(self.new.clone(), |dir, name| dir.join(name)))
    }

    /// The session folders that the project's settings name, and those that lie inside it.
    fn own_folders(&self, mover: &mut Mover) -> Vec<PathBuf> {
        let store = mover.store;
        let roots = self.old.iter().map(Path::new).chain([&*self.new]).filter(|root| root.is_absolute());
        let mut folders = Vec::new();
        for root in roots.collect::<BTreeSet<_>>() {
            let depth = if store.home(root).relative.is_some() { usize::MAX } else { 0 };
            let walk = WalkDir::new(root).max_depth(depth).into_iter();
            let dirs = walk.filter_entry(|entry| {
                entry.path().is_dir() && entry.file_name() != ".git" && entry.file_name() != "node_modules"
            });
            for dir in dirs {
                match dir {
                    Ok(dir) => folders.extend(Some(store.home(dir.path()).dir).filter(|folder| folder.is_dir())),
                    Err(error) if error.depth() == 0 && !root.exists() => {}
                    Err(error) => {
                        mover.report.warnings.push(format!("sessions kept inside the project may be missed: {error}"))
                    }
                }
            }
        }
        folders
    }

    /// Whether pi would keep the sessions of OLD, or of a directory below it, in the default folder `folder`.
    fn may_own(&self, folder: &Path) -> bool {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        // The names end in two dashes. Below OLD, the first of them stands for a separator.
        self.old.iter().map(|old| store::folder_name(old)).any(|own| name.starts_with(&own[..own.len() - 1]))
    }
}

/// The project's sessions, each with the directory that it goes to, and what else the store holds.
#[derive(Default)]
struct Members {
    closed: Vec<(Session, PathBuf)>,
    running: Vec<(Found, PathBuf)>,
    forks: Forks,
    other_dirs: BTreeSet<String>,
}

impl Members {
    /// `done` are the moves that an interrupted run of this command has made.
    fn find(mover: &mut Mover, renaming: &Renaming, done: &[Move]) -> Self {
        let (store, mut members) = (mover.store, Self::default());
        let arrived: HashSet<_> =
            done.iter().filter(|mv| mv.old_cwd() != mv.new_cwd()).map(|mv| (&mv.dest, mv.new_cwd())).collect();
        let own_folders = renaming.own_folders(mover);
        for folder in store.folders(own_folders.clone()) {
            let may_be_ours = renaming.may_own(&folder) || own_folders.contains(&folder);
            for session in read_folder(mover, &folder, may_be_ours) {
                members.forks.note(&session);
                let Some(cwd) = &session.header.cwd else { continue };
                let is_open = mover.open.holders(&session.path, &session.header.id).next().is_some();
                let has_arrived = arrived.contains(&(&session.path, Some(cwd.into())));
                match renaming.place_of(cwd).filter(|_| !has_arrived && !mover.open.is_second_name(&session)) {
                    Some(dir) if is_open => members.running.push((session.into(), dir)),
                    Some(dir) => members.closed.push((session, dir)),
                    None => drop(members.other_dirs.insert(cwd.clone())),
                }
            }
        }
        // A session in which nothing was said yet has a lease, but no header on the disk.
        for session in mover.open.iter().map(|held| &held.session) {
            let is_unwritten = session.file.as_ref().is_some_and(|file| !file.exists());
            if is_unwritten && members.running.iter().all(|(found, _)| found.id != session.id) {
                members
                    .running
                    .extend(renaming.place_of(&session.cwd.to_string_lossy()).map(|dir| (session.found(), dir)));
            }
        }
        members
    }
}

/// The sessions in `folder`. What cannot be read is reported if it may belong to the project.
fn read_folder(mover: &mut Mover, folder: &Path, may_be_ours: bool) -> Vec<Session> {
    let files = store::files_in(folder);
    if may_be_ours
        && files.is_empty()
        && let Err(error) = paths::try_entries(folder)
    {
        mover.fail(folder, Failure::of(&error.into()));
    }
    let mut sessions = Vec::new();
    for file in files {
        match Session::read(&file).map_err(|error| Failure::of(&error)) {
            Ok(session) => sessions.push(session),
            Err(_) if !may_be_ours => {}
            // Without a header it belongs to no project, but the user would expect it to come along.
            Err(failure) if failure.code == Code::NotASession => mover.report.warnings.push(failure.explained()),
            Err(failure) => mover.fail(&file, failure),
        }
    }
    sessions
}

pub fn move_project(mut mover: Mover, old: &str, new: &Target) -> Result<Report> {
    let store = mover.store;
    let renaming = Renaming::new(store, old, new)?;
    let project = Some((renaming.old[0].clone(), new.dir.clone()));
    // A command that was cut short goes on as the same one, so that one `undo` reverses all of it.
    let resumed = history::last(store)?.filter(|last| !last.finished && last.run.project == project);
    let (run, done) =
        resumed.map_or_else(|| (history::new_run(store, project), Vec::new()), |last| (last.run, last.moves));

    let Members { closed, running, forks, other_dirs } = Members::find(&mut mover, &renaming, &done);
    if closed.is_empty() && running.is_empty() && done.is_empty() && mover.report.failed.is_empty() {
        bail!(no_match(&renaming, &other_dirs));
    }
    (mover.run, mover.forks) = (Some(run.clone()), Some(forks));
    mover.report_on(|mover| {
        move_closed(mover, closed)?;
        for (found, dir) in running {
            if let Err(error) = Target::existing(&dir).and_then(|target| mover.move_one(&found, &target)) {
                mover.fail_unless_interrupted(&found.file.unwrap_or_default(), error)?;
            }
        }
        if !mover.dry_run && mover.report.failed.is_empty() {
            history::mark_finished(store, &run);
        }
        Ok(())
    })
}

fn move_closed(mover: &mut Mover, sessions: Vec<(Session, PathBuf)>) -> Result<()> {
    mover.expect(sessions.len(), sessions.iter().map(|(session, _)| session.size).sum());
    let mut targets = BTreeMap::new();
    for (session, dir) in sessions {
        let path = session.path.clone();
        // An earlier batch may have repointed a fork.
        let session = if session.header.parent.is_some() { Session::read(&path) } else { Ok(session) };
        let plan =
            session.and_then(|session| Plan::to_target(mover.store, &session, target_at(&mut targets, dir)?, &[]));
        mover.add(&path, plan)?;
    }
    for target in targets.values().filter(|target| !target.dir.exists()) {
        let warning = format!("{} does not exist; pi needs it to open its sessions", show(&target.dir));
        mover.report.warnings.push(warning);
    }
    mover.flush()
}

/// A directory that the project no longer has is not made: its sessions were orphans before, too.
fn target_at(known: &mut BTreeMap<PathBuf, Target>, dir: PathBuf) -> Result<&Target> {
    if !known.contains_key(&dir) {
        known.insert(dir.clone(), Target { missing: Vec::new(), ..Target::check(&dir)? });
    }
    Ok(&known[&dir])
}

fn no_match(renaming: &Renaming, others: &BTreeSet<String>) -> Failure {
    let old = &renaming.old[0];
    let failure = Code::NotFound.because(format!("no session belongs to {} or a directory below it", show(old)));
    let nearest = suggest::nearest(old, others.iter().map(String::as_str), 3);
    if nearest.is_empty() {
        return failure;
    }
    let list: String = nearest.iter().map(|dir| format!("\n  {}", quote(dir))).collect();
    Failure { message: format!("{failure}; the nearest that have sessions:{list}"), ..failure }
        .hint(format!("`pi-cwd ls --all` lists the sessions of {}", count(others.len(), "project")))
}
