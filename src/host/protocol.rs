//! The messages between the extension and the helper. `extension/protocol.ts` is the other side.

use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::relocate::journal::Run;
use crate::relocate::request::Reply;
use crate::session::open::OpenSession;
use crate::text::show_lines;

/// Goes up whenever an old extension and a new helper, or the reverse, would misunderstand each other.
pub const PROTOCOL: u32 = 1;

/// Writes one line to pi. If pi is gone, the end of our input says so.
pub fn send(message: &serde_json::Value) {
    let _ = std::io::stdout().lock().write_all(format!("{message}\n").as_bytes());
}

#[derive(Deserialize)]
pub struct Call {
    pub id: u64,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase")]
pub enum Op {
    Open { session: OpenSession, recover: bool },
    Close { seat: u32 },
    Complete { seat: u32, text: String },
    Read { seat: u32, text: String, by: Asker, situation: Situation },
    Check { seat: u32, order: Order, situation: Situation },
    Prepare { seat: u32, order: Order, situation: Situation, entries: Vec<String> },
    CatchUp(StepOf),
    HandOver(StepOf),
    Commit { step: StepOf, arrival: Arrival },
    Abort(StepOf),
    Reply { name: String, reply: Reply },
}

/// What only pi knows about a session.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Situation {
    pub header: String,
    pub history: Vec<Visit>,
    pub can_ask: bool,
    pub bash_running: bool,
    /// The process's directory, which need not be the session's.
    pub process_dir: PathBuf,
}

#[derive(Deserialize)]
pub struct Visit {
    pub from: PathBuf,
    pub to: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Asker {
    User,
    Agent,
    Shell,
}

/// A wish to move. The extension only carries it, so that any helper can take it up.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    pub target: PathBuf,
    pub by: Asker,
    pub keep_cache: bool,
    pub agreed: Vec<Question>,
    pub run: Option<Run>,
}

impl Order {
    pub fn new(target: PathBuf, by: Asker) -> Self {
        Self { target, by, keep_cache: false, agreed: Vec::new(), run: None }
    }

    pub fn agreeing(&self, question: Question) -> Self {
        Self { agreed: [&self.agreed[..], &[question]].concat(), ..self.clone() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Question {
    Consent,
    Spelling,
    Storage,
    Bash,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Verdict {
    /// There is nothing to move.
    Say {
        notices: Vec<Notice>,
    },
    /// One choice makes a yes-or-no question.
    Ask {
        title: String,
        choices: Vec<Choice>,
    },
    Go {
        order: Order,
        unwritten: bool,
    },
}

#[derive(Serialize)]
pub struct Choice {
    pub label: String,
    pub order: Order,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prepared {
    pub ticket: String,
    pub file: PathBuf,
    pub cwd: PathBuf,
    pub unwritten: bool,
    pub keep_cache: bool,
    pub chdir: bool,
    /// To be shown if the move succeeds.
    pub notices: Vec<Notice>,
}

/// Names a prepared move.
#[derive(Deserialize)]
pub struct StepOf {
    pub seat: u32,
    pub ticket: String,
    /// All the entries of a session that pi has not written.
    pub entries: Vec<String>,
}

/// What the extension found after the switch.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Arrival {
    pub extension_loaded: bool,
    pub trusted: bool,
    pub session_dir: PathBuf,
    pub tokens: u64,
    pub tools_changed: bool,
    pub keeps_cache: bool,
    pub model_keeps_prefix: bool,
}

#[derive(Serialize)]
pub struct Notice {
    level: &'static str,
    text: String,
}

impl Notice {
    pub fn info(text: impl AsRef<str>) -> Self {
        Self { level: "info", text: show_lines(text.as_ref()) }
    }

    pub fn warning(text: impl AsRef<str>) -> Self {
        Self { level: "warning", ..Self::info(text) }
    }
}
