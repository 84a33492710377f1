//! `mv --from OLD NEW`: which sessions belong to a project, and where each goes.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use walkdir::WalkDir;

use super::batch::{Mover, Report};
use super::forks::Forks;
use super::plan::Plan;
use super::undo;
use crate::error::{Code, Failure};
use crate::paths;
use crate::session::find::Found;
use crate::session::{Session, Store, store};
use crate::target::{Target, suggest};
use crate::text::{count, quote, show};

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
            if local == new.dir {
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
    fn own_folders(&self, store: &Store) -> Vec<PathBuf> {
        let roots = self.old.iter().map(Path::new).chain([&*self.new]).filter(|root| root.is_absolute());
        let mut folders = Vec::new();
        for root in roots.collect::<BTreeSet<_>>() {
            let depth = if store.home(root).relative.is_some() { usize::MAX } else { 0 };
            let walk = WalkDir::new(root).max_depth(depth).into_iter();
            let dirs = walk.filter_entry(|entry| {
                entry.path().is_dir() && entry.file_name() != ".git" && entry.file_name() != "node_modules"
            });
            folders.extend(dirs.flatten().map(|dir| store.home(dir.path()).dir).filter(|folder| folder.is_dir()));
        }
        folders
    }
}

pub fn move_project(mut mover: Mover, old: &str, new: &Target) -> Result<Report> {
    let store = mover.store;
    let renaming = Renaming::new(store, old, new)?;
    let project = (renaming.old[0].clone(), new.dir.clone());
    // A command that was cut short goes on as the same one, so that one `undo` takes all of it back.
    let resumed = undo::last(store)?.filter(|last| !last.finished && last.run.project.as_ref() == Some(&project));
    let arrived: HashSet<_> = resumed
        .iter()
        .flat_map(|last| &last.moves)
        .filter(|mv| mv.old_cwd() != mv.new_cwd())
        .map(|mv| (&mv.dest, mv.new_cwd()))
        .collect();
    mover.run = resumed
        .as_ref()
        .map(|last| last.run.clone())
        .or(mover.run.map(|run| super::journal::Run { project: Some(project), ..run }));

    let (mut forks, mut others, mut sessions) = (Forks::default(), BTreeSet::new(), Vec::new());
    for session in store::scan(store.folders(renaming.own_folders(store))) {
        forks.note(&session);
        let Some(cwd) = &session.header.cwd else { continue };
        match renaming.place_of(cwd).filter(|_| !arrived.contains(&(&session.path, Some(cwd.into())))) {
            Some(dir) => sessions.push((session, dir)),
            None => drop(others.insert(cwd.clone())),
        }
    }
    let (open, closed): (Vec<_>, Vec<_>) = sessions
        .into_iter()
        .partition(|(session, _)| mover.open.holders(&session.path, &session.header.id).next().is_some());
    let mut running: Vec<(Found, PathBuf)> = open.into_iter().map(|(session, dir)| (session.into(), dir)).collect();
    for held in mover.open.iter().filter(|held| held.session.file.as_ref().is_some_and(|file| !file.exists())) {
        if let Some(dir) = renaming
            .place_of(&held.session.cwd.to_string_lossy())
            .filter(|_| running.iter().all(|(found, _)| found.id != held.session.id))
        {
            running.push((held.session.found(), dir));
        }
    }
    if closed.is_empty() && running.is_empty() && resumed.is_none() {
        bail!(no_match(&renaming, &others));
    }

    mover.forks = Some(forks);
    mover.expect(closed.len(), closed.iter().map(|(session, _)| session.size).sum());
    let mut targets = BTreeMap::new();
    for (session, dir) in closed {
        let path = session.path.clone();
        // An earlier batch may have repointed a fork.
        let session = if session.header.parent.is_some() { Session::read(&path) } else { Ok(session) };
        let plan = session.and_then(|session| Plan::to_target(store, &session, target_at(&mut targets, dir)?, &[]));
        mover.add(&path, plan)?;
    }
    mover.flush()?;
    for (found, dir) in running {
        let path = found.file.clone().unwrap_or_default();
        let result = Target::existing(&dir).and_then(|target| mover.move_one(&found, &target));
        result.unwrap_or_else(|error| mover.fail(&path, Failure::of(&error)));
    }

    let gone = targets.values().filter(|target| !target.dir.exists());
    mover
        .report
        .warnings
        .extend(gone.map(|target| format!("{} does not exist; pi needs it to open its sessions", show(&target.dir))));
    let (run, dry_run) = (mover.run.clone(), mover.dry_run);
    let report = mover.finish()?;
    if let Some(run) = run.filter(|_| !dry_run && report.failed.is_empty()) {
        undo::mark_finished(store, &run);
    }
    Ok(report)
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
