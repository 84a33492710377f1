//! The steps of a move.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::follow::{Follow, Followed};
use super::requests::{MoveRequest, PiState};
use crate::session::open::OpenSession;
use crate::system::notice::Notice;

messages! {
    pub struct Prepare {
        pub seat: u32,
        pub request: MoveRequest,
        pub state: PiState,
        /// All the entries of a session that pi has not written.
        pub entries: Vec<String>,
        pub owed_reply: Option<String>,
    }

    pub struct PreparedMove {
        pub ticket: String,
        pub file: PathBuf,
        pub cwd: PathBuf,
        /// Where a pi that was started in `cwd` would keep new sessions. A program that embeds pi has its own rule.
        pub session_dir: Option<PathBuf>,
        pub unwritten: bool,
        pub keep_cache: bool,
        /// The target is the session's own directory, under a new name.
        pub follows_rename: bool,
        /// To be shown if the move succeeds.
        pub notices: Vec<Notice>,
    }

    /// The phases in which a move has a record in the journal.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum StepPhase {
        Prepared,
        HandedOver,
        Arrived,
        Aborting,
    }

    /// Names a move, and says where it is.
    pub struct MoveStep {
        pub seat: u32,
        pub ticket: String,
        pub phase: StepPhase,
        /// All the entries of a session that pi has not written.
        pub entries: Vec<String>,
    }

    /// pi has left the old file for good, so its process can follow.
    pub struct HandOver {
        pub step: MoveStep,
        pub follow: Option<Follow>,
    }

    pub struct HandedOverMove {
        pub lease: OpenSession,
        pub followed: Option<Followed>,
        pub notices: Vec<Notice>,
    }

    pub struct Commit {
        pub step: MoveStep,
        pub arrival: Arrival,
    }

    /// What the extension found after the switch.
    pub struct Arrival {
        pub extension_loaded: bool,
        pub trusted: bool,
        #[cfg_attr(test, ts(type = "number"))]
        pub tokens: u64,
        pub tools_changed: bool,
        pub keeps_cache: bool,
        pub model_keeps_prefix: bool,
    }
}
