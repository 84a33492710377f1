//! The messages between the extension and the helper. `extension/protocol.ts` is generated from these types.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::command::Completion;
use crate::error::Failure;
use crate::lease::request::Reply;
use crate::own_command::spell_out;
use crate::session::open::OpenSession;
use crate::target::new_worktree::MadeWorktree;
use crate::text::show_lines;
use crate::transaction::journal::Run;

/// Goes up whenever an old extension and a new helper, or the reverse, would misunderstand each other.
pub(super) const PROTOCOL: u32 = 2;

/// Declares messages. Their fields are public to the helper, and in camel case on the wire.
macro_rules! messages {
    ($($item:item)*) => {$(
        #[derive(Serialize, Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS))]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

/// Declares the calls, each with its arguments and its result.
macro_rules! calls {
    ($($(#[doc = $doc:literal])* $name:ident($arguments:ty) -> $result:ty;)*) => {
        #[derive(Deserialize)]
        #[serde(tag = "op", rename_all = "camelCase")]
        pub(super) enum Call {
            $($(#[doc = $doc])* $name($arguments),)*
        }

        /// For each call, a function that wraps a result of the right type.
        #[allow(non_snake_case)]
        pub(super) mod results {
            use super::*;
            $(pub(in crate::host) fn $name(result: $result) -> anyhow::Result<serde_json::Value> {
                Ok(serde_json::to_value(result)?)
            })*
        }

        #[cfg(test)]
        pub(super) fn visit_calls(visitor: &mut impl CallVisitor) {
            $(visitor.visit::<$arguments, $result>(stringify!($name));)*
        }
    };
}

#[cfg(test)]
pub(super) trait CallVisitor {
    fn visit<Arguments: ts_rs::TS + 'static, Result: ts_rs::TS + 'static>(&mut self, name: &str);
}

calls! {
    Open(Open) -> Opened;
    /// Answers with the command that resumes the session, if it has a file.
    Close(Close) -> Option<String>;
    /// Protects a session that pi is about to open. Answers with its directory.
    Hold(SessionFile) -> Option<PathBuf>;
    Release(SessionFile) -> ();
    Asking(Asking) -> ();
    /// Answers pi's question whether a project is trusted, or leaves it to pi.
    Trust(Trust) -> Option<bool>;
    Complete(Typed) -> Completion;
    Read(Read) -> Decision;
    Check(Check) -> Decision;
    Adopt(Adopt) -> Vec<Notice>;
    Abandon(Abandon) -> Vec<Notice>;
    Prepare(Prepare) -> Prepared;
    CatchUp(Step) -> ();
    HandOver(Step) -> HandedOver;
    Commit(Commit) -> Vec<Notice>;
    Abort(Step) -> Vec<Notice>;
    Follow(Follow) -> Followed;
    /// Answers with the note that tells the model of a move, if the two directories differ.
    Note(Note) -> Option<String>;
    /// Answers with what to say about a session whose directory is gone.
    Vanished(Vanished) -> Vec<Notice>;
    Reply(ReplyTo) -> ();
    /// Cuts short the calls that came before it.
    Interrupt(Nothing) -> ();
}

messages! {
    /// The first line of input. It is not passed as arguments, which anyone can list: pi's may hold an API key.
    pub(super) struct Start {
        pub dir: PathBuf,
        pub pid: u32,
        /// The process's arguments, which are pi's only if `title` says that this is pi's own program.
        pub args: Option<Vec<String>>,
        /// Only the first release's extension leaves this out.
        #[serde(default)]
        pub pi: Option<PiProgram>,
    }

    pub(super) struct PiProgram {
        pub title: String,
        pub agent_dir: PathBuf,
        pub config_dir: String,
        pub package_dir: PathBuf,
        /// The script that Node was started with.
        #[serde(default)]
        pub script: Option<PathBuf>,
    }

    pub(super) struct Nothing {}

    pub(super) struct Open {
        pub session: OpenSession,
        /// Something has been said in the session, so pi read it from its file.
        #[serde(default)]
        pub expects_file: bool,
        /// The move that is under way, which a new helper has to take up.
        #[serde(default)]
        pub moving: Option<Step>,
        /// The session is starting. Otherwise it goes on, after a move, a reload or the death of a helper.
        #[serde(default)]
        pub is_new: bool,
        #[serde(default)]
        pub can_ask: bool,
    }

    pub(super) struct Opened {
        /// Its file is another than pi's if the session was moved while pi was starting.
        pub lease: OpenSession,
        pub agent_tool: bool,
        pub notices: Vec<Notice>,
    }

    pub(super) struct Close {
        pub seat: u32,
        /// The file that pi is going to open.
        #[serde(default)]
        pub next: Option<PathBuf>,
    }

    pub(super) struct SessionFile {
        pub file: PathBuf,
    }

    pub(super) struct Asking {
        pub is_asking: bool,
    }

    pub(super) struct Trust {
        pub dir: PathBuf,
        pub can_ask: bool,
    }

    pub(super) struct Typed {
        pub seat: u32,
        pub text: String,
        #[serde(default)]
        pub history: Vec<Visit>,
    }

    /// What only pi knows about a session.
    pub(super) struct PiState {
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

    pub(super) struct Visit {
        pub from: PathBuf,
        pub to: PathBuf,
        /// The two are one directory, which was renamed.
        #[serde(default)]
        #[cfg_attr(test, ts(optional))]
        pub renamed: Option<bool>,
    }

    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) enum Asker {
        User,
        Agent,
        Shell,
        Extension,
    }

    /// A line typed after `/cwd`, or the path that the agent or an extension gave.
    pub(super) struct Read {
        pub seat: u32,
        pub text: String,
        pub by: Asker,
        #[serde(default)]
        pub keep_cache: bool,
        pub state: PiState,
    }

    pub(super) struct Check {
        pub seat: u32,
        pub request: MoveRequest,
        pub state: PiState,
        /// The name of the shell's request, while the shell waits for the reply.
        #[serde(default)]
        pub owed_reply: Option<String>,
    }

    /// The extension only carries this, so that any helper can take it up.
    #[derive(Clone)]
    pub(super) struct MoveRequest {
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

    #[derive(Clone)]
    pub(super) enum WorktreeStage {
        /// For this branch.
        ToMake(String),
        /// At this path, which git still lists.
        ToRestore(PathBuf),
        Made(MadeWorktree),
        /// It was there already.
        Found,
    }

    /// No move came of a request, so what was made for it goes.
    pub(super) struct Abandon {
        pub seat: u32,
        pub request: Option<MoveRequest>,
    }

    /// Sessions that may have been left behind by one of `homes`.
    pub(super) struct Guess {
        pub title: String,
        pub homes: Vec<Home>,
    }

    pub(super) struct Home {
        pub label: String,
        /// The old directory and the new one.
        pub pair: (String, PathBuf),
    }

    pub(super) struct Adopt {
        pub seat: u32,
        /// The guesses that the user has confirmed. `null` if nobody could be asked.
        pub accepted: Option<Vec<(String, PathBuf)>>,
    }

    pub(super) struct Choice {
        pub label: String,
        pub request: MoveRequest,
    }

    pub(super) struct Prepare {
        pub seat: u32,
        pub request: MoveRequest,
        pub state: PiState,
        /// All the entries of a session that pi has not written.
        pub entries: Vec<String>,
        #[serde(default)]
        pub owed_reply: Option<String>,
    }

    pub(super) struct Prepared {
        pub ticket: String,
        pub file: PathBuf,
        pub cwd: PathBuf,
        pub unwritten: bool,
        pub keep_cache: bool,
        /// The target is the session's own directory, under a new name.
        pub follows_rename: bool,
        /// To be shown if the move succeeds.
        pub notices: Vec<Notice>,
    }

    /// The phases in which a move has a record in the journal.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) enum Phase {
        #[default]
        Prepared,
        HandedOver,
        Arrived,
        Aborting,
    }

    /// Names a move, and says where it is.
    pub(super) struct Step {
        pub seat: u32,
        pub ticket: String,
        #[serde(default)]
        pub phase: Phase,
        /// All the entries of a session that pi has not written.
        pub entries: Vec<String>,
    }

    pub(super) struct HandedOver {
        pub lease: OpenSession,
        pub notices: Vec<Notice>,
    }

    pub(super) struct Commit {
        pub step: Step,
        pub arrival: Arrival,
    }

    /// What the extension found after the switch.
    pub(super) struct Arrival {
        pub extension_loaded: bool,
        pub trusted: bool,
        pub session_dir: PathBuf,
        #[cfg_attr(test, ts(type = "number"))]
        pub tokens: u64,
        pub tools_changed: bool,
        pub keeps_cache: bool,
        pub model_keeps_prefix: bool,
    }

    /// The session is in `to`, or about to be, and pi's process may have to follow it.
    pub(super) struct Follow {
        pub from: PathBuf,
        pub to: PathBuf,
        pub process_dir: PathBuf,
        pub is_terminal: bool,
        pub environment: BTreeMap<String, String>,
        /// The provider of the model in use.
        pub provider: Option<String>,
        /// How pi describes where that provider's key comes from, which may be a variable's name.
        pub key_source: Option<String>,
        /// The virtualenvs that earlier moves deactivated.
        pub deactivated: Vec<PathBuf>,
    }

    pub(super) struct Followed {
        pub chdir: bool,
        /// The variables to change. `null` removes one.
        pub changes: BTreeMap<String, Option<String>>,
        pub deactivated: Vec<PathBuf>,
        /// The sequence that tells the terminal the directory, and the one that tells it the shell's again.
        pub terminal: Option<(String, String)>,
        /// The command by which a terminal restores pi would mean something else here.
        pub withhold_restore: bool,
        pub notices: Vec<Notice>,
    }

    pub(super) struct Note {
        /// The directory that the model knew last.
        pub known: PathBuf,
        pub now: PathBuf,
    }

    pub(super) struct Vanished {
        pub seat: u32,
        pub history: Vec<Visit>,
    }

    pub(super) struct ReplyTo {
        pub name: String,
        pub reply: Reply,
    }

    #[derive(Clone, Copy)]
    pub(super) enum Level {
        Info,
        Warning,
        Error,
    }

    pub(super) struct Notice {
        level: Level,
        text: String,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) enum Question {
    Consent,
    Spelling,
    Storage,
    Trust,
    Bash,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Decision {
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

/// What the helper says without being asked.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "event", rename_all = "lowercase")]
pub(super) enum Event {
    /// It is still working on a call.
    Alive,
    /// A call has been waiting for another program for a while.
    Waiting {
        text: String,
    },
    Notices {
        seat: u32,
        notices: Vec<Notice>,
    },
    /// `pi-cwd mv` asks for a move.
    Request {
        seat: u32,
        name: String,
        request: Box<MoveRequest>,
    },
    /// `pi-cwd undo` asks to drop the move that the shell command `run` queued.
    Cancel {
        seat: u32,
        name: String,
        run: String,
    },
}

impl MoveRequest {
    pub(super) fn new(target: PathBuf, by: Asker) -> Self {
        Self { target, by, keep_cache: false, agreed: Vec::new(), run: None, worktree: None, near_match: None }
    }

    pub(super) fn agreeing(&self, question: Question) -> Self {
        Self { agreed: [&self.agreed[..], &[question]].concat(), ..self.clone() }
    }
}

impl Notice {
    pub(super) fn info(text: impl AsRef<str>) -> Self {
        Self { level: Level::Info, text: show_lines(&spell_out(text.as_ref())) }
    }

    pub(super) fn warning(text: impl AsRef<str>) -> Self {
        Self { level: Level::Warning, ..Self::info(text) }
    }

    pub(super) fn of_error(error: &anyhow::Error) -> Self {
        Self::warning(Failure::of(error).explained())
    }
}
