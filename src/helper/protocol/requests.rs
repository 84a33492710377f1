//! From what was typed to the decision whether a move goes ahead.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::worktree::WorktreeStage;
use crate::system::notice::Notice;
use crate::transaction::journal::Run;

messages! {
    pub struct Typed {
        pub seat: u32,
        pub text: String,
        #[serde(default)]
        pub history: Vec<Visit>,
    }

    /// What only pi knows about a session.
    pub struct PiState {
        pub header: String,
        pub history: Vec<Visit>,
        pub can_ask: bool,
        /// pi shows its terminal interface.
        #[serde(default)]
        pub is_terminal: bool,
        pub bash_running: bool,
        #[serde(default)]
        pub keeps_cache: bool,
        /// The process's directory, which need not be the session's.
        pub process_dir: PathBuf,
    }

    pub struct Visit {
        pub from: PathBuf,
        pub to: PathBuf,
        /// The two are one directory, which was renamed.
        #[serde(default)]
        #[cfg_attr(test, ts(optional))]
        pub renamed: Option<bool>,
    }

    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum Asker {
        User,
        Agent,
        Shell,
        Extension,
    }

    /// A line typed after `/cwd`, or the path that the agent or an extension gave.
    pub struct Read {
        pub seat: u32,
        pub text: String,
        pub by: Asker,
        #[serde(default)]
        pub keep_cache: bool,
        pub state: PiState,
    }

    pub struct Check {
        pub seat: u32,
        pub request: MoveRequest,
        pub state: PiState,
        /// The name of the shell's request, while the shell waits for the reply.
        #[serde(default)]
        pub owed_reply: Option<String>,
    }

    /// The extension only carries this, so that any helper can take it up.
    #[derive(Clone)]
    pub struct MoveRequest {
        pub target: PathBuf,
        pub by: Asker,
        pub keep_cache: bool,
        pub agreed: Vec<Question>,
        #[serde(default)]
        pub run: Option<Run>,
        /// The worktree that has to be made before `target` exists.
        #[serde(default)]
        pub worktree: Option<WorktreeStage>,
        /// What the user may have meant, and was not asked about.
        #[serde(default)]
        pub near_match: Option<String>,
    }

    /// No move came of a request. The answer names the worktree that was made for it, which stays.
    pub struct Abandon {
        pub seat: u32,
        pub request: Option<MoveRequest>,
    }

    /// Sessions that may have been left behind by one of `homes`.
    pub struct Guess {
        pub title: String,
        pub homes: Vec<LikelyHome>,
    }

    pub struct LikelyHome {
        pub label: String,
        /// The old directory and the new one.
        pub pair: (String, PathBuf),
    }

    pub struct AdoptCall {
        pub seat: u32,
        /// The guesses that the user has confirmed. `null` if nobody could be asked.
        pub accepted: Option<Vec<(String, PathBuf)>>,
    }

    pub struct Choice {
        pub label: String,
        pub request: MoveRequest,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Question {
    Consent,
    Spelling,
    Storage,
    Trust,
    Bash,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Decision {
    /// No move was asked for.
    Say {
        notices: Vec<Notice>,
    },
    /// The session is there already, though pi's process may not be.
    Stay {
        notices: Vec<Notice>,
    },
    /// No move of this session was asked for, but to bring others here.
    Adopt {
        guesses: Vec<Guess>,
    },
    /// One choice makes a yes-or-no question.
    Ask {
        title: String,
        choices: Vec<Choice>,
    },
    Go {
        request: Box<MoveRequest>,
        unwritten: bool,
    },
}

impl MoveRequest {
    pub fn new(target: PathBuf, by: Asker) -> Self {
        Self { target, by, keep_cache: false, agreed: Vec::new(), run: None, worktree: None, near_match: None }
    }

    pub fn agreeing(&self, question: Question) -> Self {
        Self { agreed: [&self.agreed[..], &[question]].concat(), ..self.clone() }
    }
}
