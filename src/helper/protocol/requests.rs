//! From what was typed to the decision whether a move goes ahead.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::done::{ChangesLeft, KeptDeletion, TaskEnd};
use super::worktree::WorktreeStage;
use crate::system::notice::Notice;
use crate::transaction::journal::Run;

messages! {
    pub struct Typed {
        pub seat: u32,
        pub text: String,
        pub history: History,
    }

    /// What only pi knows about a session.
    pub struct PiState {
        pub header: String,
        pub history: History,
        pub can_ask: bool,
        /// pi shows its terminal interface.
        pub is_terminal: bool,
        pub bash_running: bool,
        pub keeps_cache: bool,
        /// The process's directory, which need not be the session's.
        pub process_dir: PathBuf,
        #[serde(default)]
        pub has_mcp_adapter: bool,
    }

    /// The session's visits, as the JSON text of a list. It can be long and few calls need it, so it is read on demand.
    pub struct History(String);

    pub struct Visit {
        pub from: PathBuf,
        pub to: PathBuf,
        /// The two are one directory, which was renamed.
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

    pub struct Decide {
        pub seat: u32,
        pub request: Request,
        pub state: PiState,
        /// The name of the shell's request, while the shell waits for the reply.
        pub owed_reply: Option<String>,
    }

    /// Something to decide about. It holds all the answers so far, so that any helper can take it up.
    #[derive(Clone)]
    pub enum Request {
        Line(TypedLine),
        Move(Box<MoveRequest>),
        Adopt(AdoptRequest),
        /// The user has agreed to end a task, and the session may still be in its worktree.
        Leave(Box<TaskEnd>),
        Remove(Box<TaskEnd>),
        DeleteKept(KeptDeletion),
        Stash(ChangesLeft),
        /// pi is to open the conversation in this file, in place of a session in which nothing was said.
        Open(PathBuf),
        /// No move came of a request, so the user is told of any worktree that was made for it.
        Abandon(Option<Box<Request>>),
        /// The session's directory is gone.
        Vanished,
    }

    /// A line typed after `/cwd`, or the path that the agent or an extension gave.
    #[derive(Clone)]
    pub struct TypedLine {
        pub text: String,
        pub by: Asker,
        pub keep_cache: bool,
    }

    #[derive(Clone)]
    pub struct MoveRequest {
        pub target: PathBuf,
        pub by: Asker,
        pub keep_cache: bool,
        pub agreed: Vec<Question>,
        pub run: Option<Run>,
        /// The worktree that has to be made before `target` exists.
        pub worktree: Option<WorktreeStage>,
        /// What the user may have meant, and was not asked about.
        pub near_match: Option<String>,
        /// What is to be decided once the session has arrived.
        pub after_arrival: Option<Request>,
    }

    /// `/cwd --adopt`, while the user is asked about its guesses.
    #[derive(Clone)]
    pub struct AdoptRequest {
        pub dir: PathBuf,
        pub guesses_left: Vec<Guess>,
        /// The old directory and the new one of each guess that the user has confirmed.
        pub accepted: Vec<(String, PathBuf)>,
    }

    /// A question about sessions that may have been left behind by one of `locations`.
    #[derive(Clone)]
    pub struct Guess {
        pub title: String,
        pub locations: Vec<LikelyLocation>,
    }

    #[derive(Clone)]
    pub struct LikelyLocation {
        pub label: String,
        /// The old directory and the new one.
        pub pair: (String, PathBuf),
    }

    pub struct Choice {
        pub label: String,
        /// `None` cancels. Without such a choice, the extension adds one at the end.
        pub request: Option<Request>,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Question {
    Consent,
    Storage,
    Trust,
    Bash,
    /// Whether to bring a pull request that the user has trusted up to date.
    Update,
    /// Whether pi-mcp-adapter may start the servers of a pull request.
    Servers,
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
    /// One choice makes a yes-or-no question.
    Ask {
        title: String,
        choices: Vec<Choice>,
        /// What follows if the user chooses none. `None` ends the command.
        otherwise: Option<Request>,
    },
    /// pi switches to the session in `file`, which is in the present directory. The notices follow that.
    Open {
        file: PathBuf,
        notices: Vec<Notice>,
    },
    Go {
        request: Box<MoveRequest>,
        unwritten: bool,
    },
}

impl MoveRequest {
    pub fn new(target: PathBuf, by: Asker) -> Self {
        Self {
            target,
            by,
            keep_cache: false,
            agreed: Vec::new(),
            run: None,
            worktree: None,
            near_match: None,
            after_arrival: None,
        }
    }

    pub fn agreeing(&self, question: Question) -> Self {
        Self { agreed: [&self.agreed[..], &[question]].concat(), ..self.clone() }
    }
}

impl From<MoveRequest> for Request {
    fn from(request: MoveRequest) -> Self {
        Self::Move(Box::new(request))
    }
}

impl Choice {
    pub fn new(label: impl Into<String>, request: impl Into<Request>) -> Self {
        Self { label: label.into(), request: Some(request.into()) }
    }
}

impl Decision {
    pub fn ask(title: impl Into<String>, choices: Vec<Choice>) -> Self {
        Self::Ask { title: title.into(), choices, otherwise: None }
    }

    /// A yes-or-no question.
    pub fn confirm(title: &str, label: impl Into<String>, if_yes: impl Into<Request>) -> Self {
        Self::ask(title, vec![Choice::new(label, if_yes)])
    }
}

impl History {
    pub fn visits(&self) -> Vec<Visit> {
        serde_json::from_str(&self.0).unwrap_or_default()
    }
}
