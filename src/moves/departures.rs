//! Which sessions have left which directory, so that the directory can say where they went.
//!
//! This is one small file of hints. A hint says only which session to look for: where that is now is read from
//! its header. The file is not synced, trouble in writing it is passed over, and losing it harms nothing.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::destination::complete::abbreviate;
use crate::destination::renaming::Renaming;
use crate::session::summary::modified_time;
use crate::session::{Session, Store, find, nested};
use crate::state::record;
use crate::system::own_command::PI_CWD;
use crate::system::text::{quote, show};
use crate::system::{owner, paths, presence};
use crate::transaction::journal::Run;
use crate::transaction::lock;
use crate::transaction::plan::Move;

const MAX_IN_ALL: usize = 500;
const MAX_FOR_A_DIRECTORY: usize = 5;

#[derive(Serialize, Deserialize)]
struct DeparturesFile {
    version: u32,
    /// The latest to leave come first.
    departures: Vec<Departure>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Departure {
    /// The real path of the directory that was left.
    from: PathBuf,
    id: String,
    /// Where the session's last known move put it.
    file: PathBuf,
    /// When the session had last been written as it left. Release 0.3 did not say.
    written: Option<Timestamp>,
    /// pi has told its user.
    #[serde(default)]
    told: bool,
    /// The directory had another name when the session left. This is the command that learned of the rename.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    renamed_by: Option<String>,
}

/// A session that was in some directory, and is in another now.
pub struct MovedAway {
    pub session: Session,
    pub modified: Timestamp,
    departure: Departure,
}

impl MovedAway {
    /// Those that have left the real path `dir` and still exist, the one that was used last first.
    pub fn all_from(store: &Store, dir: &Path) -> Vec<Self> {
        let is_from_dir = |left: &Departure| paths::is_spelled_alike(&left.from, dir);
        let check = |departure: Departure| {
            let session =
                departure.session(store).filter(|now| now.cwd().is_some_and(|cwd| !paths::same_dir(cwd, dir)))?;
            Some(Self { modified: modified_time(&session.path)?, session, departure })
        };
        let mut all: Vec<_> = read(store).into_iter().filter(is_from_dir).filter_map(check).collect();
        all.sort_by_key(|away| Reverse(away.modified));
        all
    }

    /// Its directory, for people to read.
    pub fn place(&self) -> String {
        let place = show(abbreviate(self.session.cwd().unwrap_or(&self.session.path)));
        if self.is_directory_gone() { format!("{place}, which no longer exists") } else { place }
    }

    fn is_directory_gone(&self) -> bool {
        self.session.cwd().is_some_and(presence::is_gone)
    }

    /// A session whose directory is gone has to come back first.
    pub fn resume_command(&self) -> String {
        let id = &self.session.header.id;
        // Such an id would be read as an option, or as a file.
        let is_odd = id.starts_with('-') || id.contains(['/', '\\']) || id.ends_with(".jsonl");
        let session = if is_odd { quote(&self.session.path) } else { quote(id) };
        let resume = format!("{PI_CWD} resume {session}");
        let bring_back = format!("{PI_CWD} mv {session} {}", quote(&self.departure.from));
        match (self.is_directory_gone(), is_odd) {
            (false, _) => resume,
            (true, false) => format!("{bring_back} && {resume}"),
            // The file gets another path, with which `mv` prints the command that resumes it.
            (true, true) => bring_back,
        }
    }

    /// Unlike [`Self::modified`], this stays as it is while the session goes on elsewhere.
    pub fn written_before_leaving(&self) -> Timestamp {
        self.departure.written.unwrap_or(self.modified)
    }

    pub fn was_told(&self) -> bool {
        self.departure.told
    }

    pub fn remember_told(&self, store: &Store) {
        change(store, |all| all.iter_mut().filter(|own| **own == self.departure).for_each(|own| own.told = true));
    }
}

impl Departure {
    /// An earlier release, or the user, may have moved the file again.
    fn session(&self, store: &Store) -> Option<Session> {
        let is_it = |session: &Session| session.header.id == self.id;
        Session::read(&self.file)
            .ok()
            .filter(is_it)
            .or_else(|| find::same_name_elsewhere(store, &self.file).filter(is_it))
    }
}

/// The moved sessions whose id starts with `prefix`. One may lie in a project's own session dir, where no search looks.
pub fn with_id(store: &Store, prefix: &str) -> Vec<Session> {
    let mut files = HashSet::new();
    let sessions =
        read(store).into_iter().filter(|left| left.id.starts_with(prefix)).filter_map(|left| left.session(store));
    sessions.filter(|session| files.insert(session.path.clone())).collect()
}

/// Keeps the hints about the sessions of `moves` up to date, and notes which directories those in `leaving` have left.
pub fn record(store: &Store, moves: &[&Move], leaving: &[&Move]) {
    let latest = latest_departures(leaving);
    if moves.is_empty() || (latest.is_empty() && !file(store).exists()) {
        return;
    }
    let moved_to: HashMap<_, _> = moves.iter().map(|mv| (identity(&mv.id, &mv.dest), &mv.dest)).collect();
    change(store, |all| {
        for earlier in all.iter_mut() {
            if let Some(&now) = moved_to.get(&identity(&earlier.id, &earlier.file)) {
                earlier.file = now.clone();
            }
        }
        all.splice(..0, latest);
        trim(all);
    });
}

/// The departures from directories that were renamed, each with its directory's new name.
pub struct RenamedDepartures(Vec<(Departure, PathBuf)>);

impl RenamedDepartures {
    /// Call this before the sessions move, since those of a large rename push all others out of the file.
    pub fn find(store: &Store, renamings: &[Renaming]) -> Self {
        let with_new_name = |left: Departure| {
            let place = renamings.iter().find_map(|renaming| renaming.new_path_of(&left.from.to_string_lossy()))?;
            Some((left, paths::real(&place).ok()?))
        };
        Self(read(store).into_iter().filter_map(with_new_name).collect())
    }

    /// Notes each under the new name too. The old one stays, for when `run` is undone.
    pub fn follow(self, store: &Store, run: &Run) {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for (left, from) in self.0 {
            let Some(Session { path: file, .. }) = left.session(store) else { continue };
            new.push(Departure { from, file: file.clone(), renamed_by: Some(run.id.clone()), ..left.clone() });
            old.push(Departure { file, ..left });
        }
        if !new.is_empty() {
            change(store, |all| {
                new.retain(|new| all.iter().all(|known| (&known.from, &known.file) != (&new.from, &new.file)));
                all.splice(..0, new.into_iter().chain(old));
                trim(all);
            });
        }
    }
}

pub fn forget_rename(store: &Store, run: &Run) {
    change(store, |all| all.retain(|left| left.renamed_by.as_ref() != Some(&run.id)));
}

/// What no move changes about a session.
fn identity(id: &str, file: &Path) -> (String, Option<Box<OsStr>>) {
    (id.to_owned(), file.file_name().map(Box::from))
}

/// For each directory that `moves` leave, the sessions that were used last.
fn latest_departures(moves: &[&Move]) -> Vec<Departure> {
    let mut moves = moves.to_vec();
    moves.sort_by_cached_key(|mv| Reverse(modified_time(&mv.dest)));
    let mut counts: HashMap<PathBuf, usize> = HashMap::new();
    let departure = |mv: &Move| {
        let from = mv.counts_for.clone().or_else(|| mv.old_cwd())?;
        let count = counts.entry(from.clone()).or_default();
        let is_subagent = || mv.in_place() && nested::is_in_sidecar(&mv.dest);
        if *count == MAX_FOR_A_DIRECTORY || paths::same_dir(&from, &mv.new_cwd()?) || is_subagent() {
            return None;
        }
        *count += 1;
        let from = paths::real(&from).ok().filter(|_| from.is_absolute())?;
        Some(Departure {
            from,
            id: mv.id.clone(),
            file: mv.dest.clone(),
            written: modified_time(&mv.dest),
            told: false,
            renamed_by: None,
        })
    };
    moves.into_iter().filter_map(departure).take(MAX_IN_ALL).collect()
}

/// A directory keeps the sessions that were used last, and the file keeps those that left last.
fn trim(all: &mut Vec<Departure>) {
    let mut seen = HashSet::new();
    all.retain(|left| seen.insert((left.from.clone(), left.file.clone())));
    let mut by_directory: HashMap<_, Vec<_>> = HashMap::new();
    all.iter().enumerate().for_each(|(index, left)| by_directory.entry(&left.from).or_default().push(index));
    let mut dropped = HashSet::new();
    for (dir, mut indexes) in by_directory.into_iter().filter(|(_, indexes)| indexes.len() > MAX_FOR_A_DIRECTORY) {
        let is_away = |file: &Path| Session::read(file).is_ok_and(|session| session.cwd() != Some(dir));
        indexes.sort_by_cached_key(|&index| Reverse((is_away(&all[index].file), modified_time(&all[index].file))));
        dropped.extend(indexes.split_off(MAX_FOR_A_DIRECTORY));
    }
    let kept = all.drain(..).enumerate().filter(|(index, _)| !dropped.contains(index));
    *all = kept.map(|(_, left)| left).take(MAX_IN_ALL).collect();
}

fn file(store: &Store) -> PathBuf {
    store.state_dir().join("departures.json")
}

/// A damaged file, or one of a later version, holds nothing.
fn read(store: &Store) -> Vec<Departure> {
    record::find::<DeparturesFile>(&file(store)).map(|file| file.departures).unwrap_or_default()
}

/// Gives up after a moment if another process is changing the file.
fn change(store: &Store, edit: impl FnOnce(&mut Vec<Departure>)) {
    let attempt = || -> Result<()> {
        let lock = fs_err::File::create(file(store).with_extension("lock"))?;
        owner::give_to_store_owner(lock.path());
        if lock::try_lock_with_retries(&lock)? {
            let mut departures = read(store);
            edit(&mut departures);
            record::write(&file(store), &DeparturesFile { version: record::VERSION, departures })?;
        }
        Ok(())
    };
    let _ = attempt();
}
