//! The sessions of a store, described for a list.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::file::{Found, SessionReader};
use super::open::OpenSessions;
use super::own_folders::OwnFolders;
use super::summary::Summary;
use super::{Session, Store, scan};
use crate::system::notice::Notice;
use crate::system::paths::{self, Spelling};
use crate::system::presence::{self, Presence};
use crate::system::text::show;

const MIN_SHORT_ID: usize = 8;
/// Searching so many directories takes a second or so. A home directory can have a million.
const MAX_SEARCHED: usize = 50_000;

pub enum Filter<'a> {
    All,
    Orphans,
    /// A real path.
    Directory(&'a Path),
    IdPrefix(&'a str),
}

#[derive(Clone, Debug, Serialize)]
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

impl Row {
    /// What a list shows as its name.
    pub fn title(&self) -> Option<&str> {
        self.name.as_deref().or(self.first_message.as_deref())
    }
}

impl From<Row> for Found {
    fn from(row: Row) -> Self {
        Self { id: row.id, file: Some(row.path), cwd: row.cwd.map(PathBuf::from) }
    }
}

/// Newest first.
pub fn list(store: &Store, filter: &Filter) -> Result<Vec<Row>> {
    let own_folder = if let Filter::Directory(dir) = filter { Some(store.session_dir_for(dir).dir) } else { None };
    rows(store, store.folders(own_folder), |session, state| match (filter, state) {
        (Filter::All, _) => true,
        (Filter::Orphans, state) => state.is_some_and(|state| state.is_gone),
        (Filter::Directory(dir), Some(state)) => paths::is_spelled_alike(dir, &state.real),
        (Filter::Directory(dir), None) => paths::folder_of(&session.path) == store.default_folder(dir),
        (Filter::IdPrefix(prefix), _) => session.header.id.starts_with(prefix),
    })
}

/// [`list`] for the real paths `roots` and the directories below them. It comes with warnings.
pub fn list_below(store: &Store, roots: &[&Path]) -> Result<(Vec<Row>, Vec<Notice>)> {
    let (mut folders, mut warnings) = (Vec::new(), Vec::new());
    for root in roots {
        let own = OwnFolders::search(store, root, MAX_SEARCHED);
        folders.extend(own.folders);
        warnings.extend(own.is_cut_short.then(|| {
            Notice::warning(format!(
                "only {MAX_SEARCHED} directories of {} were searched for session dirs of their own",
                show(root)
            ))
        }));
    }
    let default_folders: HashSet<_> = roots.iter().map(|root| store.default_folder(root)).collect();
    let index = DirIndex::new(roots.iter().copied());
    let rows = rows(store, store.folders(folders), |session, state| match state {
        Some(state) => index.innermost_containing(&state.real).is_some(),
        None => default_folders.contains(paths::folder_of(&session.path)),
    })?;
    Ok((rows, warnings))
}

/// A set of directories, perhaps nested, indexed to find quickly the one that contains a path.
pub struct DirIndex(HashMap<Spelling, usize>);

impl DirIndex {
    pub fn new<'a>(dirs: impl IntoIterator<Item = &'a Path>) -> Self {
        Self(dirs.into_iter().map(Spelling::of).zip(0..).collect())
    }

    /// The position of the innermost that is `path`, or has it below.
    pub fn innermost_containing(&self, path: &Path) -> Option<usize> {
        path_clean::clean(path).ancestors().find_map(|dir| self.0.get(&Spelling::of(dir)).copied())
    }
}

/// What has become of the directory that a header names.
#[derive(Clone)]
struct CwdState {
    /// As the header has it, unless the directory is there.
    real: PathBuf,
    is_gone: bool,
}

impl CwdState {
    fn of(cwd: &str) -> Self {
        let presence = Presence::of(cwd);
        let real = (presence == Presence::There).then(|| paths::real(&path_clean::clean(cwd)).ok()).flatten();
        Self { real: real.unwrap_or_else(|| cwd.into()), is_gone: presence == Presence::Gone }
    }
}

/// Each file is opened once. Of a session that is not wanted, only the header is read.
fn rows(
    store: &Store,
    folders: Vec<PathBuf>,
    is_wanted: impl Fn(&Session, Option<&CwdState>) -> bool + Sync,
) -> Result<Vec<Row>> {
    let open = OpenSessions::read(store)?;
    let states = Mutex::new(HashMap::new());
    let state_of = |cwd: &String| {
        let mut states = states.lock().unwrap_or_else(PoisonError::into_inner);
        states.entry(cwd.clone()).or_insert_with(|| CwdState::of(cwd)).clone()
    };
    let describe = |SessionReader { session, file, metadata }| {
        let state = session.header.cwd.as_ref().map(state_of);
        if !is_wanted(&session, state.as_ref()) || open.is_temporary_alias(&session) {
            return None;
        }
        let Summary { name, first_message } = Summary::read_from(file.file(), session.size).ok()?;
        let Session { path, header, size } = session;
        Some(Row {
            open: open.has(&path, &header.id),
            id: header.id,
            short_id: String::new(),
            cwd: header.cwd,
            path,
            size,
            modified: Timestamp::try_from(metadata.modified().ok()?).unwrap_or_default(),
            orphan: state.is_some_and(|state| state.is_gone),
            name,
            first_message,
        })
    };

    let mut ids: Vec<_> = open.iter().map(|held| held.session.id.clone()).collect();
    let mut rows = Vec::new();
    for (id, row) in scan::read(folders, |reader| (reader.session.header.id.clone(), describe(reader))).flatten() {
        ids.push(id);
        rows.extend(row);
    }
    ids.sort_unstable();
    ids.dedup();
    rows.iter_mut().for_each(|row| row.short_id = short_id(&row.id, &ids));
    rows.sort_by_cached_key(|row| Reverse(row.modified));
    Ok(rows)
}

/// The shortest prefix of `id` that is unique in the sorted list `all`. pi's ids start with the time, so no fixed
/// length would do.
fn short_id(id: &String, all: &[String]) -> String {
    let (before, from_id) = all.split_at(all.partition_point(|other| other < id));
    let neighbours = before.last().into_iter().chain(from_id.get(1));
    let shared = neighbours.map(|other| id.chars().zip(other.chars()).take_while(|(a, b)| a == b).count()).max();
    id.chars().take(MIN_SHORT_ID.max(shared.unwrap_or(0) + 1)).collect()
}

/// The directories that have sessions but no longer exist.
pub fn gone_directories(store: &Store) -> Vec<String> {
    let dirs: BTreeSet<_> = scan::sessions(store.folders([])).filter_map(|session| session.header.cwd).collect();
    dirs.into_iter().filter(|dir| presence::is_gone(dir)).collect()
}
