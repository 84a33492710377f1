//! The directories of other sessions. pi's folders are named after them, so only the headers in
//! folders with a promising name have to be read.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::fit::fold;
use crate::session::{Session, Store, store};
use crate::system::presence;
use crate::system::{parallel, paths};

/// With nothing typed, only so many are worth offering.
const WITHOUT_A_NAME: usize = 8;
/// Two directories can share a folder, so this many of its newest files are read.
const FILES_IN_EACH: usize = 2;

#[derive(Clone, Copy)]
pub enum Effort {
    /// For Tab, which has to answer at once.
    Quick,
    Thorough,
}

impl Effort {
    /// How many folders or branches are looked at.
    pub fn most(self) -> usize {
        match self {
            Self::Quick => 20,
            Self::Thorough => 400,
        }
    }
}

/// Existing directories that have sessions and whose path may have the folded text `typed` in it, the latest first.
pub fn directories(store: &Store, typed: &str, effort: Effort) -> Vec<PathBuf> {
    let encoded = typed.replace(['/', '\\', ':'], "-");
    let mut folders = Vec::new();
    for entry in paths::entries(&store.sessions_dir()) {
        let name = fold(&entry.file_name().to_string_lossy());
        let Some(at) = name.rfind(&encoded) else { continue };
        // The fewer dashes follow, the likelier it is that the text is in the directory's own name.
        let dashes_after = name[at + encoded.len()..].matches('-').count();
        folders.push((dashes_after, entry));
    }
    let times =
        parallel::map(&folders, 2, &|(_, folder)| folder.metadata().and_then(|metadata| metadata.modified()).ok());
    let mut folders: Vec<_> =
        folders.iter().zip(times).map(|((dashes, folder), time)| (*dashes, Reverse(time), folder)).collect();
    folders.sort_unstable_by_key(|(dashes_after, age, _)| (*dashes_after, *age));

    let newest = |folder: &Path, count| store::files_in(folder).into_iter().rev().take(count).collect::<Vec<_>>();
    let samples =
        folders.iter().map(|(.., folder)| newest(&folder.path(), FILES_IN_EACH)).filter(|files| !files.is_empty());
    let mut files: Vec<_> = samples.take(effort.most()).flatten().collect();
    let custom = store.home(&store.launch_dir).dir;
    if !store.is_default_folder(&custom) {
        files.extend(newest(&custom, 10 * effort.most()));
    }
    files.sort_by_cached_key(|file| Reverse(file.metadata().and_then(|metadata| metadata.modified()).ok()));

    let mut seen = HashSet::new();
    let dirs = files.iter().filter_map(|file| Session::read(file).ok()?.header.cwd).map(PathBuf::from);
    let dirs = dirs.filter(|dir| seen.insert(dir.clone()) && presence::is_there(dir));
    dirs.take(if typed.is_empty() { WITHOUT_A_NAME } else { usize::MAX }).collect()
}
