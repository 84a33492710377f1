//! The start of the helper, and sessions that open and close.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::steps::MoveStep;
use crate::session::open::OpenSession;
use crate::system::notice::Notice;

messages! {
    /// The first line of input. It is not passed as arguments, which anyone can list: pi's may hold an API key.
    pub struct Start {
        pub dir: PathBuf,
        pub pid: u32,
        /// The same for every helper that this extension starts, and for no other.
        pub client: String,
        /// The process's arguments, which are pi's only if `title` says that this is pi's own program.
        pub args: Vec<String>,
        pub pi: PiProgram,
        /// The directories that pi may have come to trust under earlier helpers.
        pub trusted_by_pi: Vec<PathBuf>,
    }

    pub struct PiProgram {
        pub title: String,
        pub agent_dir: PathBuf,
        pub config_dir: String,
        pub package_dir: PathBuf,
        /// The script that Node was started with.
        pub script: Option<PathBuf>,
    }

    pub struct Nothing {}

    pub struct Open {
        pub session: OpenSession,
        /// Something has been said in the session, so pi read it from its file.
        pub expects_file: bool,
        /// The move that is under way, which a new helper has to take up.
        pub moving: Option<MoveStep>,
        /// The session is starting. Otherwise it goes on, after a move, a reload or the death of a helper.
        pub is_new: bool,
        pub can_ask: bool,
        /// pi has just started, and was told to continue the latest session of its directory. An RPC client
        /// decides for itself what to do about that.
        pub continues: bool,
    }

    pub struct Opened {
        /// Its file is another than pi's if the session was moved while pi was starting.
        pub lease: OpenSession,
        pub agent_tool: bool,
        /// This is pi's own program, and not one that embeds it.
        pub is_cli: bool,
        pub meant: Option<MeantSession>,
        /// The variables that pi is to set.
        pub variables: BTreeMap<String, String>,
        pub notices: Vec<Notice>,
    }

    /// The session that `pi -c` would have continued, had it not moved away.
    pub struct MeantSession {
        /// Says where it is, and how to resume it.
        pub notice: Notice,
        /// `None` if it cannot be opened here: another pi has it, or its directory is gone.
        pub file: Option<PathBuf>,
    }

    pub struct Close {
        pub seat: u32,
        /// The file that pi is going to open.
        pub next: Option<PathBuf>,
    }

    pub struct Closed {
        /// The command that resumes the session, if it has a file.
        pub resume: Option<String>,
        /// What to tell a user whose shell is in a directory that is gone.
        pub way_out: Option<String>,
        /// The directory of the session that pi is going to open.
        pub next_dir: Option<PathBuf>,
    }

    /// Protects the sessions that pi may open in place of this seat's, and releases any others that were held for it.
    pub struct Hold {
        pub seat: u32,
        pub files: Vec<PathBuf>,
    }

    pub struct Asking {
        pub is_asking: bool,
    }

    pub struct Trust {
        pub dir: PathBuf,
        pub can_ask: bool,
        /// pi trusts the directory already, and is about to load what it has now.
        #[serde(default)]
        pub is_reload: bool,
    }

    pub struct TrustAnswer {
        /// `None` leaves the decision to pi.
        pub trusted: Option<bool>,
        /// The next helper has to be told of this directory.
        pub may_be_trusted: bool,
        /// Why it is not trusted, where nothing else would say so.
        pub notice: Option<Notice>,
    }
}
