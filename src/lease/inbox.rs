//! The helper's side of a request: noticing it, accepting it, and replying.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Result, bail};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::request::{self, ACCEPTED, REPLY, REQUEST, Reply, ShellRequest, WAITING};
use crate::session::open;
use crate::state::record;
use crate::system::error::Code;
use crate::system::{busy, paths};

/// How often the folder is looked into where the system cannot watch it.
const POLL_EVERY: Duration = Duration::from_millis(200);

/// Calls `wake` from another thread whenever there are requests to take, until the process ends.
pub fn wake_on_requests(lease_dir: &Path, wake: impl Fn() + Send + 'static) -> Result<()> {
    let dir = lease_dir.to_owned();
    std::thread::Builder::new().spawn(move || {
        let (changed, changes) = mpsc::channel();
        // The library panics if it cannot start its thread.
        let watcher = std::panic::catch_unwind(|| watch(&dir, move || changed.send(()).unwrap_or_default()));
        let is_watched = matches!(watcher, Ok(Ok(_)));
        loop {
            let has_requests = !requests_in(&dir).is_empty();
            if has_requests {
                wake();
            }
            // On Windows a request may be too busy to take, and no event says when that has passed.
            if !is_watched || (cfg!(windows) && has_requests) || changes.recv().is_err() {
                std::thread::sleep(POLL_EVERY);
            }
        }
    })?;
    Ok(())
}

pub fn watch(dir: &Path, on_request: impl Fn() + Send + 'static) -> Result<RecommendedWatcher> {
    let folder = dir.to_owned();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let may_be_a_request = |event: notify::Event| {
            let is_relevant = |path: &PathBuf| is_request(path) || *path == folder;
            // Some systems name only the folder, or nothing at all. Reading a request is an event too.
            let names_one = event.paths.is_empty() || event.paths.iter().any(is_relevant) || !cfg!(target_os = "linux");
            names_one && !matches!(event.kind, EventKind::Access(_))
        };
        if event.map_or(true, may_be_a_request) {
            on_request();
        }
    })?;
    watcher.watch(dir, RecursiveMode::NonRecursive)?;
    Ok(watcher)
}

fn is_request(path: &Path) -> bool {
    path.extension().is_some_and(|kind| kind == REQUEST)
}

fn requests_in(lease_dir: &Path) -> Vec<PathBuf> {
    let mut requests: Vec<_> =
        paths::entries(lease_dir).map(|entry| entry.path()).filter(|path| is_request(path)).collect();
    requests.sort();
    requests
}

/// Takes the requests out of the folder, oldest first, each with its name.
pub fn take(lease_dir: &Path) -> Vec<(String, ShellRequest)> {
    let take = |path: PathBuf| Some((path.file_stem()?.to_str()?.to_owned(), request::take(&path)?));
    requests_in(lease_dir).into_iter().filter_map(take).collect()
}

/// Fails if the shell has withdrawn the request.
pub fn ensure_wanted(lease_dir: &Path, name: &str) -> Result<()> {
    let is_wanted =
        open::is_locked(&request::file(lease_dir, name, WAITING)) || request::file(lease_dir, name, ACCEPTED).exists();
    if !is_wanted {
        bail!(Code::Interrupted.because("the shell withdrew its request to move this session"));
    }
    Ok(())
}

/// From here on the shell cannot withdraw the request. Fails if it has done so.
pub fn accept(lease_dir: &Path, name: &str) -> Result<()> {
    ensure_wanted(lease_dir, name)?;
    let (waiting, accepted) = (request::file(lease_dir, name, WAITING), request::file(lease_dir, name, ACCEPTED));
    match busy::retry(|| fs_err::rename(&waiting, &accepted)) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => ensure_wanted(lease_dir, name),
        renamed => Ok(renamed?),
    }
}

pub fn answer(lease_dir: &Path, name: &str, reply: &Reply) -> Result<()> {
    record::write(&request::file(lease_dir, name, REPLY), reply)
}
