//! The sessions of the directories that a command moves, and the order in which they go.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::copies::Copies;
use super::followers::RenameCommand;
use crate::destination::Target;
use crate::moves::forks::Forks;
use crate::moves::mover::Mover;
use crate::session::Session;
use crate::session::find::Found;
use crate::session::nested::Nested;
use crate::session::scan::Scan;
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::transaction::journal::{self, Record};
use crate::transaction::plan::{Move, Plan};

/// The sessions to move, each with the directory that it goes to, and the forks in the store.
#[derive(Default)]
pub struct Members<'a> {
    closed: Vec<(Session, &'a Path)>,
    running: Vec<(Found, &'a Path)>,
    nested: Vec<(Nested, &'a Path)>,
    /// Files of a session that a pi has open under another name.
    second_names: Vec<Session>,
    forks: Forks,
}

impl<'a> Members<'a> {
    /// `done` are the moves that an interrupted run of this command has made.
    pub fn find(
        mover: &Mover,
        scan: Scan,
        places: &'a BTreeMap<String, PathBuf>,
        files: &'a BTreeMap<PathBuf, PathBuf>,
        done: &[Move],
    ) -> Self {
        // A list that grows leaves its earlier copies in memory, which adds megabytes in a large store.
        let mut members = Self { closed: Vec::with_capacity(scan.sessions.len()), ..Self::default() };
        let arrived: HashSet<_> =
            done.iter().filter(|mv| mv.old_cwd() != mv.new_cwd()).map(|mv| (&mv.dest, mv.new_cwd())).collect();
        let place_of = |session: &Session| {
            let cwd = session.header.cwd.as_ref()?;
            let place = places.get(cwd).or_else(|| files.get(&session.path));
            place.filter(|_| !arrived.contains(&(&session.path, Some(cwd.into())))).map(PathBuf::as_path)
        };
        for session in scan.sessions {
            members.forks.note(&session);
            let is_open = mover.open.holders(&session.path, &session.header.id).next().is_some();
            match place_of(&session) {
                Some(_) if mover.open.is_second_name(&session) => members.second_names.push(session),
                Some(dir) if is_open => members.running.push((session.into(), dir)),
                Some(dir) => members.closed.push((session, dir)),
                None => {}
            }
        }
        for nested in scan.nested {
            members.nested.extend(place_of(&nested.session).map(|dir| (nested, dir)));
        }
        // A session in which nothing was said yet has a lease, but no header on the disk.
        for session in mover.open.iter().map(|held| &held.session) {
            let is_unwritten = session.file.as_ref().is_some_and(|file| !file.exists());
            if is_unwritten && members.running.iter().all(|(found, _)| found.id != session.id) {
                let place = places.get(&*session.cwd.to_string_lossy());
                members.running.extend(place.map(|dir| (session.found(), dir.as_path())));
            }
        }
        members
    }

    pub fn is_empty(&self) -> bool {
        self.closed.is_empty() && self.running.is_empty() && self.nested.is_empty() && self.second_names.is_empty()
    }

    /// The file of each, which for a subagent comes with that of its parent.
    pub fn files(&self) -> impl Iterator<Item = (&Path, Option<&Path>)> {
        let stored = self.closed.iter().map(|(session, _)| session).chain(&self.second_names);
        let running = self.running.iter().filter_map(|(found, _)| found.file.as_deref());
        let nested = self.nested.iter().map(|(nested, _)| (&*nested.session.path, Some(&*nested.owner)));
        stored.map(|session| &*session.path).chain(running).map(|file| (file, None)).chain(nested)
    }

    /// Moves the sessions that pi lists. Subagents and copies go into `command`, for its followers.
    pub fn move_all(self, mover: &mut Mover, command: &mut RenameCommand<'a>) -> Result<()> {
        (mover.forks, command.subagents) = (Some(self.forks), self.nested);
        command.copies = move_closed(mover, self.closed)?;
        for (found, dir) in self.running {
            if let Err(error) = Target::existing(dir).and_then(|target| mover.move_one(&found, &target)) {
                mover.fail_unless_interrupted(&found.file.unwrap_or_default(), error)?;
            }
        }
        for session in &self.second_names {
            report_if_copy(mover, session);
        }
        Ok(())
    }
}

/// Returns the sessions that found a copy of themselves in their way.
fn move_closed(mover: &mut Mover, sessions: Vec<(Session, &Path)>) -> Result<Vec<Copies>> {
    mover.expect(sessions.len(), sessions.iter().map(|(session, _)| session.size).sum());
    let (mut targets, mut copies) = (BTreeMap::new(), Vec::new());
    for (session, dir) in sessions {
        let path = session.path.clone();
        // An earlier batch may have repointed a fork.
        let session = if session.header.parent.is_some() { Session::read(&path) } else { Ok(session) };
        match session.and_then(|session| Ok((session, target_at(&mut targets, dir)?))) {
            Ok((session, target)) => {
                let plan = Plan::to_target(mover.store, &session, target, &[]);
                match plan.is_err().then(|| Copies::find(mover.store, &session, target)).flatten() {
                    Some(both) => copies.push(both),
                    None => mover.add(&path, plan)?,
                }
            }
            Err(error) => mover.add(&path, Err(error))?,
        }
    }
    for target in targets.values().filter(|target| !target.dir.exists()) {
        let warning = format!("{} does not exist; pi needs it to open its sessions", show(&target.dir));
        mover.report.warnings.push(Notice::warning(warning));
    }
    mover.flush()?;
    Ok(copies)
}

/// A second name goes away when its pi has finished moving. A copy stays, and the user has to know.
fn report_if_copy(mover: &mut Mover, session: &Session) {
    let Session { path, header, .. } = session;
    let is_about_it = |record: Record| record.moves.iter().any(|mv| mv.id == header.id);
    let is_moving = journal::records(mover.store).any(is_about_it);
    if let Some(obstacle) = mover.open.obstacle(path, &header.id, None).filter(|_| !is_moving && path.exists()) {
        let failure = Code::SessionOpen.because(format!("another copy of this session is {obstacle}"));
        mover.fail(path, failure.hint("quit that pi, and run this again"));
    }
}

/// A directory that the project no longer has is not made: its sessions were orphans before, too.
fn target_at<'a>(known: &'a mut BTreeMap<PathBuf, Target>, dir: &Path) -> Result<&'a Target> {
    if !known.contains_key(dir) {
        known.insert(dir.to_owned(), Target { missing: Vec::new(), ..Target::check(dir)? });
    }
    Ok(&known[dir])
}
