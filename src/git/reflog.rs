//! Reading git's log of where a branch or `HEAD` has been.

use anyhow::Result;

use super::command::{QUERY, RunsGit};

/// How the log starts the line for a commit that was made there.
const OWN_WORK: [&str; 4] = ["commit", "cherry-pick", "revert", "am"];

pub struct ReflogEntry {
    pub commit: String,
    /// What led to it, in git's words.
    pub action: String,
}

impl ReflogEntry {
    pub fn is_own_work(&self) -> bool {
        OWN_WORK.iter().any(|work| self.action.starts_with(work))
    }
}

/// The entries of the ref with this full name, oldest first. A bare repository keeps none, and old ones expire.
pub fn read(place: impl RunsGit, name: &str) -> Result<Vec<ReflogEntry>> {
    let args = ["log", "--walk-reflogs", "--ignore-missing", "--no-show-signature", "--format=%H %gs", name, "--"];
    let log = place.git(&args).timeout(QUERY).text()?;
    let entries = log.lines().rev().filter_map(|line| line.split_once(' '));
    Ok(entries.map(|(commit, action)| ReflogEntry { commit: commit.into(), action: action.into() }).collect())
}
