//! Which sessions ran in which of the directories that have had one path. Unlike the times of files, this is exact.
//!
//! Each path has a file, to which a line is appended for each session. A line that was cut short is passed over.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::identity::digest;
use crate::session::Store;
use crate::system::{owner, paths};

#[derive(Serialize, Deserialize)]
struct LoggedSession {
    id: String,
    /// The keys of the records of the directory, and of those above it.
    places: Vec<String>,
}

fn file(store: &Store, dir: &str) -> PathBuf {
    store.state_dir().join("ran").join(format!("1-{}", digest(dir)))
}

fn text(store: &Store, dir: &str) -> String {
    String::from_utf8_lossy(&std::fs::read(file(store, dir)).unwrap_or_default()).into_owned()
}

/// Not synced: without its line, a session is judged by its times.
pub fn add(store: &Store, dir: &str, ids: &[&str], places: &[String]) -> Result<()> {
    let text = text(store, dir);
    let known: std::collections::HashSet<_> = text.lines().collect();
    let mut added = String::new();
    for id in ids {
        let line = serde_json::to_string(&LoggedSession { id: (*id).to_owned(), places: places.to_vec() })?;
        if !known.contains(&*line) {
            // The line break comes first, so that a line which was cut short does not spoil this one.
            added += &format!("\n{line}");
        }
    }
    if !added.is_empty() {
        let file = file(store, dir);
        owner::create_dirs(paths::folder_of(&file))?;
        fs_err::File::options().append(true).create(true).open(&file)?.write_all(added.as_bytes())?;
        owner::give_to_store_owner(&file);
    }
    Ok(())
}

/// For each session that ran at the path `dir`, the keys of the records that were true then.
pub fn read(store: &Store, dir: &str) -> HashMap<String, Vec<String>> {
    let mut sessions: HashMap<_, Vec<_>> = HashMap::new();
    for logged in text(store, dir).lines().filter_map(|line| serde_json::from_str::<LoggedSession>(line).ok()) {
        sessions.entry(logged.id).or_default().extend(logged.places);
    }
    sessions
}
