//! The files by which the shell asks a running pi to move its session. They lie beside the lease.
//!
//! The shell writes `NAME.request`, and the helper answers with `NAME.reply`. While the shell waits,
//! it holds `NAME.waiting` locked. The helper accepts the request by renaming that file, and the
//! shell withdraws it by deleting the file or by dying, so exactly one of the two happens.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::state::record;
use crate::system::error::Failure;
use crate::transaction::erase;
use crate::transaction::journal::Run;

pub const REQUEST: &str = "request";
pub const REPLY: &str = "reply";
pub const WAITING: &str = "waiting";
pub const ACCEPTED: &str = "accepted";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ShellRequest {
    pub version: u32,
    pub seat: u32,
    pub target: PathBuf,
    /// It came from the session's own bash tool, so the agent's gates apply.
    pub by_agent: bool,
    pub run: Option<Run>,
    /// The session that the shell means, in case the seat has another by now.
    pub id: String,
    /// Asks for no move, but to drop the one that this shell command queued.
    pub cancels: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Reply {
    Moved { file: PathBuf },
    Unchanged,
    Queued,
    Failed { error: Failure },
}

pub fn file(lease_dir: &Path, name: &str, kind: &str) -> PathBuf {
    lease_dir.join(name).with_extension(kind)
}

/// Reads a message and removes it. Of two processes that try, only one gets it.
pub fn take<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let message = record::find(path)?;
    erase::claimed(path).then_some(message)
}
