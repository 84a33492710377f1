//! A failure is a stable code for scripts, a cause for people, and a hint at what to do next.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The `code` of a JSON error. Scripts match on these: add to them, never rename one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    Usage,
    InvalidInput,
    NotFound,
    Ambiguous,
    NotASession,
    NotADirectory,
    NameTooLong,
    Conflict,
    SessionOpen,
    Refused,
    Interrupted,
    Incomplete,
    PermissionDenied,
    OutsideRoot,
    DenyListed,
    ConsentRequired,
    Io,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { code: self, message: message.into(), hint: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub code: Code,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Failure {
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Any error as a failure. One that we did not raise ourselves came from the system.
    pub fn of(error: &anyhow::Error) -> Self {
        let message = format!("{error:#}");
        match error.downcast_ref::<Self>() {
            Some(ours) => Self { message, ..ours.clone() },
            None => Code::Io.because(message),
        }
    }

    /// Cause and hint as one text, for places that have no room for two.
    pub fn explained(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{}\nhint: {hint}", self.message),
            None => self.message.clone(),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
