//! Sidecars that could not follow their session, because a pi had a session in them open.
//!
//! A note in `left-behind/` says whose they are, and keeps up with that session's later moves.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::journal::{self, Run};
use super::plan::Move;
use super::{erase, sidecars};
use crate::session::Store;
use crate::state::{self, record};
use crate::system::paths;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WaitingSidecars {
    version: u32,
    pub id: String,
    /// The session's earlier file, beside which the sidecars still are.
    pub from: PathBuf,
    /// The session's file now.
    pub to: PathBuf,
    /// The shell command that moved it.
    pub run: Option<Run>,
    /// The session's old and new directory, if it moved with a whole project. Its subagents get the new one too.
    pub renamed: Option<(PathBuf, PathBuf)>,
}

impl WaitingSidecars {
    pub fn new(id: &str, from: &Path, to: &Path) -> Self {
        Self {
            version: record::VERSION,
            id: id.to_owned(),
            from: from.to_owned(),
            to: to.to_owned(),
            run: None,
            renamed: None,
        }
    }

    /// Those that are still apart from their session.
    pub fn all(store: &Store) -> impl Iterator<Item = Self> {
        let is_apart = |waiting: &Self| !paths::exists_no_follow(&waiting.from) && waiting.sidecars().next().is_some();
        notes(store).into_iter().map(|(_, waiting)| waiting).filter(is_apart)
    }

    pub fn sidecars(&self) -> impl Iterator<Item = PathBuf> + use<> {
        sidecars::beside(&self.from, &self.id)
    }
}

/// Brings the notes up to date with the moves of one transaction, and adds its own, `new`. Safe to repeat.
pub fn update(store: &Store, run: Option<&Run>, moved: &[&Move], new: Vec<WaitingSidecars>) -> Result<()> {
    for (file, waiting) in notes(store) {
        let mut own = moved.iter().filter(|mv| mv.id == waiting.id && !mv.in_place());
        if own.clone().flat_map(|mv| [&mv.source, &mv.dest]).any(|file| paths::same_name(file, &waiting.from)) {
            erase::scratch(&file)?;
        } else if let Some(mv) = own.find(|mv| paths::same_name(&mv.source, &waiting.to)) {
            record::write_durably(&file, &WaitingSidecars { to: mv.dest.clone(), ..waiting })?;
        }
    }
    let is_project = run.is_some_and(|run| run.project.is_some());
    for waiting in new {
        let mv = moved.iter().find(|mv| is_project && mv.source == waiting.from);
        let renamed = mv.and_then(|mv| mv.old_cwd().zip(mv.new_cwd()));
        let file = folder(store).join(journal::unique_name() + ".json");
        state::folder::create(&store.agent_dir, &folder(store))?;
        record::write_durably(&file, &WaitingSidecars { run: run.cloned(), renamed, ..waiting })?;
    }
    Ok(())
}

fn folder(store: &Store) -> PathBuf {
    store.state_dir().join("left-behind")
}

/// A note that cannot be read is passed over, and its sidecars stay where they are.
fn notes(store: &Store) -> Vec<(PathBuf, WaitingSidecars)> {
    let read = |name: String| {
        let file = folder(store).join(name + ".json");
        record::find(&file).map(|waiting| (file, waiting))
    };
    journal::names_in(&folder(store)).into_iter().filter_map(read).collect()
}
