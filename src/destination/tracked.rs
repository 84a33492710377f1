//! Searching the directories that git tracks by name.
//!
//! Asking git at each press of Tab takes too long, and `pi-cwd complete` is a new process each time. So the list is
//! kept in a file, with a stamp that tells when it is out of date.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Component, Path, PathBuf};

use super::fit::{Fit, fit, fold};
use crate::git::tracked;
use crate::session::Store;
use crate::state;
use crate::system::atomic::{self, Durability};
use crate::system::{paths, whole_file};

/// A longer list is asked of git each time.
const MAX_KEPT_MIB: u64 = 64;
/// Checkouts share this many files, so the cache never has to be cleared.
const CACHE_FILES: u64 = 32;
/// It ends the stamp, and each directory. No path has it.
const END: char = '\0';

/// At most `most` directories of the checkout at `root` whose name has the folded text `typed` in it.
/// The best come first, and of equally good ones those below `cwd`, and then those nearest the top.
pub fn matching(store: &Store, root: &Path, cwd: &Path, typed: &str, most: usize) -> Vec<(Fit, PathBuf)> {
    best(&listed(store, root).unwrap_or_default(), root, cwd, typed).take(most).collect()
}

/// The directory that has exactly this name. It asks git, and uses no cache.
pub fn named(root: &Path, cwd: &Path, name: &str) -> Option<PathBuf> {
    let list = joined(&tracked::directories(root).ok()?);
    best(&list, root, cwd, &fold(name)).next().filter(|(fit, _)| *fit == Fit::Whole).map(|(_, dir)| dir)
}

fn best<'a>(
    list: &'a str,
    root: &'a Path,
    cwd: &'a Path,
    typed: &str,
) -> impl Iterator<Item = (Fit, PathBuf)> + use<'a> {
    let here: String = cwd.strip_prefix(root).into_iter().flatten().map(|name| name.to_string_lossy() + "/").collect();
    let separators_typed = typed.matches('/').count();
    let rank = |path: &'a str| {
        // As many names are compared as were typed, so that `services/billing` matches too.
        let start = memchr::memrchr_iter(b'/', path.as_bytes()).nth(separators_typed).map_or(0, |at| at + 1);
        let depth = || path.bytes().filter(|&byte| byte == b'/').count();
        Some((fit(typed, &path[start..])?, !path.starts_with(&here), depth(), path))
    };
    let mut ranked: Vec<_> = list.split_terminator(END).filter_map(rank).collect();
    // git's order stays among equals.
    ranked.sort_by_key(|&(fit, is_outside, depth, _)| (fit, is_outside, depth));
    let stays_inside = |path: &str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    let dirs = ranked.into_iter().filter(move |(.., path)| stays_inside(path));
    dirs.map(|(fit, .., path)| (fit, paths::absolute(path, root))).filter(move |(_, dir)| dir != cwd && dir.is_dir())
}

fn listed(store: &Store, root: &Path) -> Option<String> {
    let stamp = format!("{}{END}", tracked::stamp(root)?);
    let file = cache_file(store, root);
    let kept = whole_file::bytes(MAX_KEPT_MIB, &file).ok().flatten().and_then(|bytes| String::from_utf8(bytes).ok());
    if let Some(mut kept) = kept.filter(|kept| kept.starts_with(&stamp)) {
        kept.drain(..stamp.len());
        return Some(kept);
    }
    let list = joined(&tracked::directories(root).ok()?);
    // If this fails, git is asked again the next time.
    if state::folder::create(&store.agent_dir, paths::folder_of(&file)).is_ok() {
        let _ = atomic::write_private(&file, (stamp + &list).as_bytes(), Durability::Crash);
    }
    Some(list)
}

fn joined(directories: &BTreeSet<String>) -> String {
    directories.iter().map(|path| format!("{path}{END}")).collect()
}

fn cache_file(store: &Store, root: &Path) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    root.hash(&mut hasher);
    store.state_dir().join("directories").join((hasher.finish() % CACHE_FILES).to_string())
}
