//! What follows a move: pi's process, and what the model is told.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::environment::{EnvironmentChange, EnvironmentState, KeyProvider};
use crate::system::notice::Notice;

messages! {
    /// The session is in `to`, or about to be, and pi's process may have to follow it.
    pub struct Follow {
        pub from: PathBuf,
        pub to: PathBuf,
        pub process_dir: PathBuf,
        pub is_terminal: bool,
        pub variables: BTreeMap<String, String>,
        /// The providers that the next request could go to, if they have a key.
        pub providers: Vec<KeyProvider>,
        /// As the last answer had it.
        pub state: Option<EnvironmentState>,
    }

    pub struct Followed {
        pub chdir: bool,
        pub environment: Option<EnvironmentChange>,
        /// The sequence that tells the terminal the directory, and the one that tells it the shell's again.
        pub terminal: Option<(String, String)>,
        /// The command by which a terminal restores pi would mean something else here.
        pub withhold_restore: bool,
        pub notices: Vec<Notice>,
    }

    pub struct Note {
        /// The directory that the model knew last.
        pub known: PathBuf,
        pub now: PathBuf,
        /// The note that the model has about this same move, if the session has been away and come back since.
        pub told: Option<String>,
    }
}
