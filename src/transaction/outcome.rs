//! How a transaction ended.

use super::plan::Move;
use crate::error::{Code, Failure};

#[derive(Debug, Default)]
pub struct Outcome {
    /// Each move, and why it did not happen if it did not.
    pub moves: Vec<(Move, Result<(), Failure>)>,
    pub repointed: usize,
    pub warnings: Vec<String>,
    /// The record is still in the journal, for a later command to finish.
    pub unfinished: bool,
}

impl Outcome {
    /// Notes trouble with a session's own file. An error from the system may pass, so the work is
    /// tried again later. A conflict is the user's to resolve.
    pub(crate) fn note_trouble(&mut self, failure: &Failure) {
        if failure.code == Code::Io {
            self.unfinished = true;
            self.warnings
                .push(format!("a move is not finished yet: {failure}\nhint: `pi-cwd doctor --fix` finishes it"));
        } else {
            self.warnings.push(failure.explained());
        }
    }

    /// Notes trouble with a fork or a sidecar. Only a full disk is worth another try: anything else
    /// may last, and an unfinished move would keep the session from ever moving again.
    pub(crate) fn note_side_trouble(&mut self, failure: &Failure, consequence: &str, remedy: &str) {
        if failure.is_disk_full() {
            self.note_trouble(failure);
        } else {
            self.warnings.push(format!("{consequence}: {failure}\nhint: {remedy}"));
        }
    }

    /// Adds the outcome of a further transaction.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.moves.extend(other.moves);
        self.repointed += other.repointed;
        self.warnings.extend(other.warnings);
        self.unfinished |= other.unfinished;
    }
}
