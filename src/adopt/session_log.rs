//! Which sessions ran in which of the directories that have had one path. Unlike the times of files, this is exact.
//!
//! Each path has a file, to which a line is appended for each session. A line that was cut short is passed over.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::session::Store;
use crate::state;
use crate::system::text::digest;
use crate::system::{owner, paths, whole_file};

/// A line is repeated if it lies further back than this, so that adding one costs the same however long the log is.
const BYTES_COMPARED: u64 = 16 << 10;
/// Enough for some 100,000 sessions. Older ones are judged by their times.
const BYTES_READ: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
struct LoggedSession {
    id: String,
    /// The keys of the records of the directory, and of those above it.
    #[serde(rename = "places")]
    keys: Vec<String>,
}

pub fn file(store: &Store, dir: &str) -> PathBuf {
    store.state_dir().join("ran").join(format!("1-{}", digest(dir)))
}

/// Not synced: without its line, a session is judged by its times.
pub fn add(store: &Store, dir: &str, ids: &[&str], keys: &[String]) -> Result<()> {
    let file = file(store, dir);
    let latest = whole_file::tail(&file, BYTES_COMPARED);
    let known: HashSet<_> = latest.split(|&byte| byte == b'\n').collect();
    let mut added = String::new();
    for id in ids {
        let line = serde_json::to_string(&LoggedSession { id: (*id).to_owned(), keys: keys.to_vec() })?;
        if !known.contains(line.as_bytes()) {
            // The line break comes first, so that a line which was cut short does not spoil this one.
            added += &format!("\n{line}");
        }
    }
    if !added.is_empty() {
        state::folder::create(&store.agent_dir, paths::folder_of(&file))?;
        fs_err::File::options().append(true).create(true).open(&file)?.write_all(added.as_bytes())?;
        owner::give_to_store_owner(&file);
    }
    Ok(())
}

/// For each session that ran at the path `dir`, the keys of the records that were true then.
pub fn read(store: &Store, dir: &str) -> HashMap<String, Vec<String>> {
    let mut sessions: HashMap<_, Vec<_>> = HashMap::new();
    let log = whole_file::tail(&file(store, dir), BYTES_READ);
    for logged in log.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<LoggedSession>) {
        sessions.entry(logged.id).or_default().extend(logged.keys);
    }
    sessions
}
