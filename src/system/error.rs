//! A failure is a stable code for scripts, a cause for people, and a hint at what to do next.

use std::fmt;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::notice::Notice;

/// The `code` of a JSON error. Scripts match on these: add to them, never rename one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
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
            None => {
                let hint = system_error(error).and_then(remedy).map(str::to_owned);
                Self { code: Code::Io, message, hint }
            }
        }
    }
}

impl Notice {
    /// A warning about something that failed.
    pub fn of_error(error: &anyhow::Error) -> Self {
        Self::of_failure(&Failure::of(error))
    }

    pub fn of_failure(failure: &Failure) -> Self {
        Self { hints: Vec::from_iter(failure.hint.clone()), ..Self::warning(&failure.message) }
    }
}

/// An error that several moves may have in common.
pub type SharedError = Arc<anyhow::Error>;

/// The system's own error behind `error`, without the paths and causes that were added on the way up.
pub fn system_error(error: &anyhow::Error) -> Option<&io::Error> {
    error.chain().filter_map(|cause| cause.downcast_ref()).last()
}

pub fn is_disk_full(error: &anyhow::Error) -> bool {
    system_error(error).is_some_and(|cause| matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded))
}

/// The hint for an error that comes from a limit of the machine, such as a full disk.
fn remedy(cause: &io::Error) -> Option<&'static str> {
    #[cfg(unix)]
    if matches!(cause.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) {
        return Some("too many files are open; close some programs or raise `ulimit -n`, and try again");
    }
    match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Some("free some space on that disk, and try again"),
        ErrorKind::FileTooLarge => Some("raise `ulimit -f`, or use a disk that takes larger files, and try again"),
        ErrorKind::ReadOnlyFilesystem => Some("mount that file system for writing, and try again"),
        ErrorKind::PermissionDenied => Some("check the owner and the permissions of that file and its folder"),
        ErrorKind::OutOfMemory | ErrorKind::WouldBlock => {
            Some("the machine is short of memory or processes; close some programs, and try again")
        }
        _ => None,
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
