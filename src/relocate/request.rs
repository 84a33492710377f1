//! How the shell asks a running pi to move its session: a file left beside the lease, and another
//! in reply. Both sides wait on file system events.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::journal::{self, Run};
use super::{erase, lease};
use crate::error::{Code, Failure};
use crate::paths;
use crate::session::open::{Held, LOCK_FILE};

const VERSION: u32 = 1;
/// A pi can be suspended, or be asking its user something. The shell does not wait for that.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub version: u32,
    pub seat: u32,
    pub target: PathBuf,
    /// It came from the session's own bash tool, so the agent's gates apply.
    pub by_agent: bool,
    pub run: Option<Run>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Reply {
    Moved { file: PathBuf },
    Unchanged,
    Queued,
    Failed { error: Failure },
}

/// `None` if that pi quit without answering.
pub fn send(held: &Held, target: &Path, run: Option<Run>) -> Result<Option<Reply>> {
    let by_agent = std::env::var("PI_SESSION_ID").is_ok_and(|id| id == held.session.id);
    let request = Request { version: VERSION, seat: held.session.seat, target: target.to_owned(), by_agent, run };
    let asking = held.lease_dir.join(journal::unique_name()).with_extension("request");

    let (changed, events) = mpsc::channel();
    let (ended, lock) = (changed.clone(), held.lease_dir.join(LOCK_FILE));
    let posted = watch(&held.lease_dir, move || changed.send(true).unwrap_or_default())
        .and_then(|watcher| lease::post(&asking, &request).map(|()| watcher));
    let _watcher = match posted {
        Err(_) if !lock.exists() => return Ok(None),
        posted => posted?,
    };
    std::thread::spawn(move || {
        let _ = std::fs::File::open(lock).and_then(|lock| lock.lock_shared());
        ended.send(false)
    });

    // The agent has to learn what its user decided, however long that takes.
    let deadline = Instant::now() + if by_agent { PATIENCE * 10_000 } else { PATIENCE };
    while let Ok(alive) = events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        let reply = collect(&asking.with_extension("reply"));
        if reply.is_some() || !alive {
            return Ok(reply);
        }
    }
    if collect::<Request>(&asking).is_some() {
        bail!(
            Code::SessionOpen
                .because(format!("the session is {}, which does not answer", held.describe()))
                .hint("use /cwd there")
        );
    }
    Ok(Some(Reply::Queued))
}

/// Calls `on_request` with the name and content of each request, for as long as the watcher is kept.
pub fn listen(lease_dir: &Path, on_request: impl Fn(String, Request) + Send + 'static) -> Result<RecommendedWatcher> {
    let dir = lease_dir.to_owned();
    watch(lease_dir, move || {
        for path in paths::entries(&dir)
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|end| end == "request"))
        {
            if let (Some(name), Some(request)) = (path.file_stem(), collect(&path)) {
                on_request(name.to_string_lossy().into_owned(), request);
            }
        }
    })
}

pub fn answer(lease_dir: &Path, name: &str, reply: &Reply) -> Result<()> {
    lease::post(&lease_dir.join(name).with_extension("reply"), reply)
}

/// Reads a message, and takes it away.
fn collect<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let message = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    let _ = erase::scratch(path);
    Some(message)
}

fn watch(dir: &Path, on_change: impl Fn() + Send + 'static) -> Result<RecommendedWatcher> {
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        // Looking into the folder is an event too.
        if !event.is_ok_and(|event| matches!(event.kind, EventKind::Access(_))) {
            on_change();
        }
    })?;
    watcher.watch(dir, RecursiveMode::NonRecursive)?;
    Ok(watcher)
}
