//! A snapshot of the store for the checks: every session, and which of them are open.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::problem::{Problem, ProblemKind, Repair};
use crate::lease::unleased::UnleasedPis;
use crate::session::nested::Nested;
use crate::session::open::OpenSessions;
use crate::session::scan::{Scan, Unreadable};
use crate::session::{Session, Store};
use crate::system::error::Code;
use crate::system::paths::{self, folder_of};
use crate::system::presence;
use crate::transaction::journal;

pub struct Survey<'a> {
    pub store: &'a Store,
    pub open: OpenSessions,
    unleased: UnleasedPis<'a>,
    pub sessions: Vec<Session>,
    pub nested: Vec<Nested>,
    pub headerless: Vec<PathBuf>,
    pub unreadable: Vec<Unreadable>,
}

impl<'a> Survey<'a> {
    pub fn take(store: &'a Store) -> Result<Self> {
        let changing = files_being_moved(store);
        let is_examined = |file: &Path| !file.is_symlink() && !changing.contains(file);
        let Scan { mut sessions, mut nested, unreadable, .. } = Scan::take(store, []);
        sessions.retain(|session| is_examined(&session.path));
        nested.retain(|own| is_examined(&own.owner) && !changing.contains(&own.session.path));
        let (headerless, mut unreadable): (Vec<_>, Vec<_>) =
            unreadable.into_iter().partition(|own| own.failure.code == Code::NotASession);
        let headerless = headerless.into_iter().map(|own| own.path);
        let headerless = headerless.filter(|file| is_examined(file) && file.is_file()).collect();
        // A file may have been moved since its folder was listed, and a link may lead nowhere.
        unreadable.retain(|own| own.path.try_exists().unwrap_or(true) && !changing.contains(&own.path));
        let open = OpenSessions::read(store)?;
        Ok(Self { store, unleased: UnleasedPis::new(store, &open), open, sessions, nested, headerless, unreadable })
    }

    /// A problem that `--fix` fixes, as soon as no pi has `session` open.
    pub fn fixable(
        &self,
        kind: ProblemKind,
        path: &Path,
        message: String,
        session: &Session,
        repair: Repair,
    ) -> Problem {
        // A pi without a lease would write on under the name that the repair takes away.
        let leaving = repair.mv().filter(|mv| !mv.in_place());
        let unleased = || self.unleased.obstacle(&leaving?.old_cwd()?);
        let obstacle = self.open.obstacle(&session.path, &session.header.id, None).or_else(unleased);
        Problem::fixable(kind, path, message, repair, obstacle.map(|obstacle| format!("it is {obstacle}")))
    }

    /// The sessions by the name of their file.
    pub fn by_name(&self) -> HashMap<&str, Vec<&Session>> {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for session in &self.sessions {
            by_name.entry(paths::last_component(session.path.to_str().unwrap_or_default())).or_default().push(session);
        }
        by_name
    }

    /// For a session that is filed under another directory's default folder: its real directory, and that one's folder.
    pub fn correct_location(&self, session: &Session) -> Option<(PathBuf, PathBuf)> {
        let folder = folder_of(&session.path);
        let cwd = paths::as_cwd(session.cwd().filter(|cwd| presence::is_there(cwd))?).ok()?;
        let right = self.store.default_folder(&cwd);
        let is_chosen =
            || paths::same_file(folder, &right) || paths::same_file(folder, &self.store.session_dir_for(&cwd).dir);
        (folder != right && self.store.is_default_folder(folder) && !is_chosen()).then_some((cwd, right))
    }
}

/// The files that a living process is moving. That they are there twice for the moment is no problem.
fn files_being_moved(store: &Store) -> HashSet<PathBuf> {
    let abandoned = journal::abandoned(store);
    let owned = journal::names(store).into_iter().filter(|name| !abandoned.contains(name));
    let moves = owned.filter_map(|name| journal::peek(store, &name)).flat_map(|record| record.moves);
    moves.flat_map(|mv| [mv.source, mv.dest]).collect()
}
