//! What follows a move: pi's process, and what the model is told.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::environment::{EnvironmentState, KeyProvider};
use crate::system::notice::Notice;

messages! {
    /// The session is in `to`, or about to be, and pi's process may have to follow it.
    pub struct Follow {
        pub from: PathBuf,
        pub to: PathBuf,
        pub process_dir: PathBuf,
        pub is_terminal: bool,
        pub pi_variables: BTreeMap<String, String>,
        pub command_variables: BTreeMap<String, String>,
        /// The providers that the next request could go to.
        pub providers: Vec<KeyProvider>,
        /// As the last answer had it.
        pub state: Option<EnvironmentState>,
    }

    pub struct Followed {
        pub chdir: bool,
        /// The changes to pi's own variables. `null` removes one.
        pub changes: BTreeMap<String, Option<String>>,
        pub state: EnvironmentState,
        /// The commands for the model's keys, which must not get the changes. `None` leaves them as they were.
        pub key_commands: Option<Vec<String>>,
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
