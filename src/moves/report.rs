//! What a shell command did. These are its JSON, so fields may be added but never renamed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::system::error::Failure;
use crate::system::notice::Notice;
use crate::trust::carry::TrustChanges;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub sessions: Vec<Moved>,
    pub failed: Vec<Failed>,
    /// Forks that were pointed at their parent's new file.
    pub repointed: usize,
    #[serde(skip)]
    pub warnings: Vec<Notice>,
    /// Why the command found nothing to do, if that is a failure. The warnings may explain it.
    #[serde(skip)]
    pub refusal: Option<Failure>,
    #[serde(skip)]
    pub trust: TrustChanges,
}

impl Report {
    /// The directories that sessions have moved to, each once.
    pub fn arrived_in(&self) -> Vec<&Path> {
        let moved = self.sessions.iter().filter(|session| session.status == Status::Moved);
        Vec::from_iter(moved.filter_map(|session| session.cwd.as_deref()).collect::<BTreeSet<_>>())
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Moved {
    pub id: String,
    pub status: Status,
    pub cwd: Option<PathBuf>,
    /// For a queued move, still the old file.
    pub path: PathBuf,
    pub old_cwd: Option<PathBuf>,
    pub old_path: PathBuf,
    /// The process of the pi that has it open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Moved,
    Unchanged,
    /// A busy pi will move it when its run has settled.
    Queued,
    /// `--dry-run`.
    Planned,
}

#[derive(Debug, Serialize)]
pub struct Failed {
    pub path: PathBuf,
    pub error: Failure,
}
