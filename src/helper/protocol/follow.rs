//! What follows a move: pi's process, and what the model is told.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::environment::{EnvironmentMemory, KeyProvider};
use crate::system::notice::Notice;

messages! {
    /// The session is in `to`, or about to be, and pi's process may have to follow it.
    pub struct Follow {
        pub from: PathBuf,
        pub to: PathBuf,
        pub process_dir: PathBuf,
        pub is_terminal: bool,
        pub environment: BTreeMap<String, String>,
        /// The provider of the model in use.
        pub provider: Option<String>,
        /// How pi describes where that provider's key comes from, which may be a variable's name.
        pub key_source: Option<String>,
        /// If the model is virtual or missing, the providers that the next request could go to.
        pub routes: Vec<KeyProvider>,
        /// The virtualenvs that earlier moves deactivated.
        pub deactivated: Vec<PathBuf>,
        /// As the last answer had it.
        pub memory: Option<EnvironmentMemory>,
    }

    pub struct Followed {
        pub chdir: bool,
        /// The variables to change. `null` removes one.
        pub changes: BTreeMap<String, Option<String>>,
        pub deactivated: Vec<PathBuf>,
        pub memory: Option<EnvironmentMemory>,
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
    }
}
