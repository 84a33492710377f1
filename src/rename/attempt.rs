//! Decides whether `mv --from` or `adopt` resumes the last command, so that one `undo` reverses both.
//!
//! The arguments alone do not tell: whoever copies sessions over from another machine types the same ones every time.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::members::Members;
use crate::moves::last_command::{self, LastCommand};
use crate::session::Store;
use crate::transaction::journal::Run;
use crate::transaction::plan::Move;

/// The last command, which had the same arguments and left something to do.
pub struct Attempt {
    last: LastCommand,
    /// What failed, if the command got to its end.
    failed: Option<Vec<PathBuf>>,
}

impl Attempt {
    /// What cannot be read is left to `undo` to report. It must not stand in the way of a move.
    pub fn last(store: &Store, name: &(String, PathBuf)) -> Option<Self> {
        let failed = last_command::failed_in_last(store);
        // The records of a command that did everything are not read, since they can be large.
        if failed.as_ref().is_some_and(Vec::is_empty) {
            return None;
        }
        let last = last_command::last(store).ok()??;
        (last.run.project.as_ref() == Some(name)).then_some(Self { last, failed })
    }

    pub fn moves(&self) -> &[Move] {
        &self.last.moves
    }

    fn all_moves(&self) -> impl Iterator<Item = &Move> {
        self.last.moves.iter().chain(&self.last.merges)
    }

    /// The command, if `members` are only what it left.
    pub fn continued_by(self, members: &Members) -> Option<Run> {
        let is_continued = match &self.failed {
            Some(failed) => {
                let failed: HashSet<_> = failed.iter().map(PathBuf::as_path).collect();
                // A folder that could not be read stands for its files.
                let has_failed = |file: &Path| file.ancestors().any(|path| failed.contains(path));
                // A subagent may have come along with its parent after it had failed.
                let arrived: HashSet<_> = self.all_moves().map(|mv| &*mv.dest).collect();
                let is_left_by = |parent: &Path| has_failed(parent) || arrived.contains(parent);
                members.files().all(|(file, parent)| has_failed(file) || parent.is_some_and(is_left_by))
            }
            None => {
                let has_moved = |mv: &&Move| !mv.in_place() && mv.dest.exists();
                let vacated: HashSet<_> = self.all_moves().filter(has_moved).map(|mv| &*mv.source).collect();
                members.files().all(|(file, _)| !vacated.contains(file))
            }
        };
        is_continued.then_some(self.last.run)
    }
}
