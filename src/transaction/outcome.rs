//! The result of a transaction: which moves happened, and the warnings.

use super::plan::Move;
use super::waiting_sidecars::WaitingSidecars;
use crate::system::error::{self, Code, Failure, SharedError};
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;

#[derive(Debug, Default)]
pub struct Outcome {
    /// Each move, and why it did not happen if it did not.
    pub moves: Vec<(Move, Result<(), SharedError>)>,
    pub repointed: usize,
    pub warnings: Vec<Notice>,
    /// The record is still in the journal, for a later command to finish.
    pub unfinished: bool,
    pub waiting_sidecars: Vec<WaitingSidecars>,
}

impl Outcome {
    /// Notes trouble with a session's own file. An error from the system may pass, so the work is
    /// tried again later. A conflict is the user's to resolve.
    pub fn record_failure(&mut self, error: &anyhow::Error) {
        if Failure::of(error).code == Code::Io {
            self.unfinished = true;
            let warning = Notice::warning(format!("a move is not finished yet: {error:#}"));
            self.warnings.push(warning.hint(format!("`{PI_CWD} doctor --fix` finishes it")));
        } else {
            self.warnings.push(Notice::of_error(error));
        }
    }

    /// Notes trouble with a fork or a sidecar. Only a full disk is worth another try: anything else
    /// may last, and an unfinished move would keep the session from ever moving again.
    pub fn record_side_failure(&mut self, error: &anyhow::Error, consequence: &str, remedy: &str) {
        if error::is_disk_full(error) {
            self.record_failure(error);
        } else {
            self.warnings.push(Notice::warning(format!("{consequence}: {error:#}")).hint(remedy));
        }
    }

    /// Adds the outcome of a further transaction.
    pub fn absorb(&mut self, other: Self) {
        self.moves.extend(other.moves);
        self.repointed += other.repointed;
        self.warnings.extend(other.warnings);
        self.unfinished |= other.unfinished;
    }
}
