//! The conversation that was last held in each of several directories, such as a repository's checkouts.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Session, Store, find, scan, summary};

pub struct Conversation {
    pub session: Session,
    pub title: String,
}

/// For each of `dirs`, the latest conversation there or below. One that is below several counts for the innermost.
pub fn in_each(store: &Store, dirs: &[PathBuf]) -> HashMap<PathBuf, Conversation> {
    let mut sessions: HashMap<&Path, Vec<Session>> = HashMap::new();
    let wanted: HashSet<_> = dirs.iter().map(PathBuf::as_path).collect();
    for session in scan::sessions(store.folders(dirs.iter().map(|dir| store.session_dir_for(dir).dir))) {
        if let Some(&dir) = session.cwd().and_then(|cwd| cwd.ancestors().find_map(|dir| wanted.get(dir))) {
            sessions.entry(dir).or_default().push(session);
        }
    }
    let latest = |(dir, mut sessions): (&Path, Vec<Session>)| {
        sessions.sort_by_cached_key(|session| summary::modified_time(&session.path));
        let titled = |session: Session| Some(Conversation { title: find::title(&session.path)?, session });
        Some((dir.to_owned(), sessions.into_iter().rev().find_map(titled)?))
    };
    sessions.into_iter().filter_map(latest).collect()
}
