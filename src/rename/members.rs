//! The sessions of the directories that a command moves, and the order in which they go.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::copies::{self, Copies};
use super::subagents;
use crate::destination::Target;
use crate::moves::forks::Forks;
use crate::moves::mover::{CheckedMoves, Mover};
use crate::session::Session;
use crate::session::find::Found;
use crate::session::nested::Nested;
use crate::session::scan::Scan;
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::transaction::journal::{self, Record};
use crate::transaction::plan::Move;

/// The sessions to move, each with the directory that it goes to, and the forks in the store.
#[derive(Default)]
pub struct Members<'a> {
    listed: Vec<(Found, &'a Path)>,
    nested: Vec<(Nested, &'a Path)>,
    /// Files of a session that a pi has open under another name.
    temporary_aliases: Vec<Session>,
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
        let mut members = Self { listed: Vec::with_capacity(scan.sessions.len()), ..Self::default() };
        let arrived: HashSet<_> =
            done.iter().filter(|mv| mv.old_cwd() != mv.new_cwd()).map(|mv| (&mv.dest, mv.new_cwd())).collect();
        let place_of = |session: &Session| {
            let cwd = session.header.cwd.as_ref()?;
            let place = places.get(cwd).or_else(|| files.get(&session.path));
            place.filter(|_| !arrived.contains(&(&session.path, Some(cwd.into())))).map(PathBuf::as_path)
        };
        for session in scan.sessions {
            members.forks.note(&session);
            match place_of(&session) {
                Some(_) if mover.open.is_temporary_alias(&session) => members.temporary_aliases.push(session),
                Some(dir) => members.listed.push((session.into(), dir)),
                None => {}
            }
        }
        for nested in scan.nested {
            members.nested.extend(place_of(&nested.session).map(|dir| (nested, dir)));
        }
        // A session in which nothing was said yet has a lease, but no header on the disk.
        for session in mover.open.iter().map(|held| &held.session) {
            let is_unwritten = session.file.as_ref().is_some_and(|file| !file.exists());
            if is_unwritten && members.listed.iter().all(|(found, _)| found.id != session.id) {
                let place = places.get(&*session.cwd.to_string_lossy());
                members.listed.extend(place.map(|dir| (session.found(), dir.as_path())));
            }
        }
        members
    }

    pub fn is_empty(&self) -> bool {
        self.listed.is_empty() && self.nested.is_empty() && self.temporary_aliases.is_empty()
    }

    /// The file of each, which for a subagent comes with that of its parent.
    pub fn files(&self) -> impl Iterator<Item = (&Path, Option<&Path>)> {
        let listed = self.listed.iter().filter_map(|(found, _)| found.file.as_deref());
        let nested = self.nested.iter().map(|(nested, _)| (&*nested.session.path, Some(&*nested.owner)));
        self.temporary_aliases.iter().map(|session| &*session.path).chain(listed).map(|file| (file, None)).chain(nested)
    }

    /// Takes out the sessions that pi lists, and checks where they go.
    pub fn check_targets(&mut self, mover: &mut Mover) -> Result<CheckedMoves> {
        let (mut targets, mut sessions) = (BTreeMap::new(), Vec::with_capacity(self.listed.len()));
        for (found, dir) in std::mem::take(&mut self.listed) {
            // A directory that the project no longer has is not made: its sessions were orphans before, too.
            let check = || Target::check(dir).map(|target| Target { missing: Vec::new(), ..target });
            match targets.entry(dir).or_insert_with(check) {
                Ok(target) => sessions.push((found, target.clone())),
                Err(error) => mover.fail(&found.file.unwrap_or_default(), Failure::of(error)),
            }
        }
        for target in targets.values().flatten().filter(|target| !target.dir.exists()) {
            let warning = format!("{} does not exist; pi needs it to open its sessions", show(&target.dir));
            mover.report.warnings.push(Notice::warning(warning));
        }
        mover.check_targets(sessions)
    }

    /// Moves `sessions`, then those of them that found a copy of themselves in their way, and then the subagents.
    pub fn move_all(self, mover: &mut Mover, sessions: CheckedMoves) -> Result<()> {
        mover.forks = Some(self.forks);
        // A copy gives way only where `undo` can bring it back.
        let (store, has_undo, mut copies) = (mover.store, mover.run.is_some(), Vec::new());
        mover.move_all(sessions, |session, target| {
            has_undo && Copies::find(store, session, target).map(|both| copies.push(both)).is_some()
        })?;
        self.temporary_aliases.iter().for_each(|session| report_if_copy(mover, session));
        copies::keep_longer(mover, &copies)?;
        subagents::update_directories(mover, &self.nested)
    }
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
