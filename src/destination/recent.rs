//! The directories of other sessions. pi's folders are named after them, so only the headers in
//! folders with a promising name have to be read.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use super::fit::fold;
use crate::session::{Session, Store, store, summary};
use crate::system::{parallel, paths, presence};

/// With nothing typed, only so many are worth offering.
const MAX_FOR_EMPTY_PREFIX: usize = 8;
/// Two directories can share a folder, so this many of its newest files are read.
const FILES_PER_FOLDER: usize = 2;
/// Asking for the times of more folders than these is most of the work of a press of Tab.
const MANY_FOLDERS: usize = 200;
/// While its list is open, pi asks again at each letter that is typed.
const CACHE_LIFETIME: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub enum Effort {
    /// For Tab, which has to answer at once.
    Quick,
    Thorough,
}

impl Effort {
    /// How many folders or branches are looked at.
    pub fn limit(self) -> usize {
        match self {
            Self::Quick => 20,
            Self::Thorough => 400,
        }
    }
}

/// Existing directories that have sessions and whose path may have the folded text `typed` in it, the latest first.
pub fn directories(store: &Store, typed: &str, effort: Effort) -> Vec<PathBuf> {
    let encoded = typed.replace(['/', '\\', ':'], "-");
    let matching = |entry: DirEntry| {
        let name = fold(&entry.file_name().to_string_lossy());
        // The fewer dashes follow, the likelier it is that the text is in the directory's own name.
        let dashes_after = name[name.rfind(&encoded)? + encoded.len()..].matches('-').count();
        Some((dashes_after, entry))
    };
    let (dashes, folders): (Vec<_>, Vec<_>) = paths::entries(&store.sessions_dir()).filter_map(matching).unzip();
    let times = match effort {
        Effort::Quick if folders.len() > MANY_FOLDERS => cached_mtimes(&folders),
        _ => parallel::map(&folders, 2, &changed_at),
    };
    let mut folders: Vec<_> = dashes.into_iter().zip(times).zip(&folders).collect();
    folders.sort_unstable_by_key(|&((dashes_after, time), _)| (dashes_after, Reverse(time)));

    let newest = |folder: &Path, count| store::files_in(folder).into_iter().rev().take(count).collect::<Vec<_>>();
    let samples =
        folders.iter().map(|(_, folder)| newest(&folder.path(), FILES_PER_FOLDER)).filter(|files| !files.is_empty());
    let mut files: Vec<_> = samples.take(effort.limit()).flatten().collect();
    let custom = store.session_dir_for(&store.launch_dir).dir;
    if !store.is_default_folder(&custom) {
        files.extend(newest(&custom, 10 * effort.limit()));
    }
    files.sort_by_cached_key(|file| Reverse(summary::modified_time(file)));

    let mut seen = HashSet::new();
    let dirs = files.iter().filter_map(|file| Session::read(file).ok()?.header.cwd).map(PathBuf::from);
    let dirs = dirs.filter(|dir| seen.insert(dir.clone()) && presence::is_there(dir));
    dirs.take(if typed.is_empty() { MAX_FOR_EMPTY_PREFIX } else { usize::MAX }).collect()
}

fn changed_at(folder: &DirEntry) -> Option<SystemTime> {
    folder.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// [`changed_at`] of each folder. These times only choose which folders are read, so they may be a little old.
fn cached_mtimes(folders: &[DirEntry]) -> Vec<Option<SystemTime>> {
    type Times = HashMap<OsString, Option<SystemTime>>;
    static REMEMBERED: Mutex<Option<(Instant, Times)>> = Mutex::new(None);
    let mut remembered = REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner);
    remembered.take_if(|(since, _)| since.elapsed() > CACHE_LIFETIME);
    let (_, known) = remembered.get_or_insert_with(|| (Instant::now(), Times::new()));
    let mut times: Vec<_> = folders.iter().map(|folder| known.get(&folder.file_name()).copied()).collect();
    let new: Vec<_> = (0..folders.len()).filter(|&index| times[index].is_none()).collect();
    for (&index, time) in new.iter().zip(parallel::map(&new, 2, &|&index| changed_at(&folders[index]))) {
        known.insert(folders[index].file_name(), time);
        times[index] = Some(time);
    }
    times.into_iter().map(Option::flatten).collect()
}
