//! The sessions of a store, described for a list.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::file::Found;
use super::open::OpenSessions;
use super::summary::Summary;
use super::{Session, Store, store};
use crate::product::system::presence;
use crate::product::system::{parallel, paths};

const MIN_SHORT_ID: usize = 8;
const MAX_THREADS: usize = 4;

pub enum Filter<'a> {
    All,
    Orphans,
    /// A real path.
    Directory(&'a Path),
    IdPrefix(&'a str),
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub id: String,
    /// The shortest start of the id that no other session in the store shares.
    pub short_id: String,
    pub cwd: Option<String>,
    pub path: PathBuf,
    pub size: u64,
    pub modified: Timestamp,
    pub open: bool,
    pub orphan: bool,
    pub name: Option<String>,
    pub first_message: Option<String>,
}

/// Newest first.
pub fn list(store: &Store, filter: &Filter) -> Result<Vec<Row>> {
    select(store, filter, paths::is_spelled_alike)
}

/// [`list`] for the real path `dir` and the directories below it.
pub(crate) fn list_below(store: &Store, dir: &Path) -> Result<Vec<Row>> {
    select(store, &Filter::Directory(dir), |dir, cwd| paths::below(dir, cwd).is_some())
}

/// The sessions that the user has given this name. Its case matters only if that tells sessions apart.
pub(crate) fn named(store: &Store, name: &str) -> Result<Vec<Found>> {
    let mut rows = list(store, &Filter::All)?;
    rows.retain(|row| row.name.as_ref().is_some_and(|own| own.to_lowercase() == name.to_lowercase()));
    if rows.iter().any(|row| row.name.as_deref() == Some(name)) {
        rows.retain(|row| row.name.as_deref() == Some(name));
    }
    rows.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(rows
        .into_iter()
        .map(|row| Found { id: row.id, file: Some(row.path), cwd: row.cwd.map(PathBuf::from) })
        .collect())
}

/// `takes_in` says whether the filter's directory takes in a session's.
fn select(store: &Store, filter: &Filter, takes_in: fn(&str, &str) -> bool) -> Result<Vec<Row>> {
    let own_folder = if let Filter::Directory(dir) = filter { Some(store.home(dir).dir) } else { None };
    let open = OpenSessions::read(store)?;
    let sessions = store::scan(store.folders(own_folder)).filter(|session| !open.is_second_name(session));
    let sessions: Vec<_> = sessions.collect();
    let ids: BTreeSet<&str> =
        sessions.iter().map(|session| &*session.header.id).chain(open.iter().map(|held| &*held.session.id)).collect();

    // For each directory, its real path if it exists.
    let mut real = HashMap::new();
    for cwd in sessions.iter().filter_map(Session::cwd) {
        real.entry(cwd)
            .or_insert_with(|| paths::real(&path_clean::clean(cwd)).ok().filter(|_| presence::is_there(cwd)));
    }
    let is_orphan = |session: &Session| session.cwd().is_some_and(|cwd| real[cwd].is_none() && presence::is_gone(cwd));
    let is_wanted = |session: &&Session| match filter {
        Filter::All => true,
        Filter::Orphans => is_orphan(session),
        Filter::Directory(dir) => match session.cwd() {
            Some(cwd) => takes_in(&dir.to_string_lossy(), &real[cwd].as_deref().unwrap_or(cwd).to_string_lossy()),
            None => paths::folder_of(&session.path) == store.default_folder(dir),
        },
        Filter::IdPrefix(prefix) => session.header.id.starts_with(prefix),
    };
    let describe = |session: &&Session| {
        let Summary { name, first_message } = Summary::read(session).ok()?;
        let (id, path) = (session.header.id.clone(), session.path.clone());
        let modified = Timestamp::try_from(path.metadata().ok()?.modified().ok()?).unwrap_or_default();
        let (short_id, open) = (short_id(&id, &ids), open.has(&path, &id));
        Some(Row {
            id,
            short_id,
            cwd: session.header.cwd.clone(),
            path,
            size: session.size,
            modified,
            open,
            orphan: is_orphan(session),
            name,
            first_message,
        })
    };

    let wanted: Vec<_> = sessions.iter().filter(is_wanted).collect();
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let mut rows: Vec<Row> = parallel::map(&wanted, threads, &describe).into_iter().flatten().collect();
    rows.sort_by_key(|row| Reverse(row.modified));
    Ok(rows)
}

/// pi's ids start with the time, so a fixed length would not do.
fn short_id(id: &str, all: &BTreeSet<&str>) -> String {
    let neighbours = all.range(..id).next_back().into_iter().chain(all.range(id..).nth(1));
    let shared = neighbours.map(|other| id.chars().zip(other.chars()).take_while(|(a, b)| a == b).count()).max();
    id.chars().take(MIN_SHORT_ID.max(shared.unwrap_or(0) + 1)).collect()
}

/// The directories that have sessions but no longer exist.
pub fn gone_directories(store: &Store) -> Vec<String> {
    let dirs: BTreeSet<_> = store::scan(store.folders([])).filter_map(|session| session.header.cwd).collect();
    dirs.into_iter().filter(|dir| presence::is_gone(dir)).collect()
}
