//! The sessions that this pi has open: one in the pi CLI, any number in a program that embeds pi.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use notify::RecommendedWatcher;
use serde_json::json;

use super::protocol::{Asker, Order, send};
use crate::paths;
use crate::relocate::lease::{self, Holder};
use crate::relocate::request::{self, Request};
use crate::session::Store;
use crate::session::open::{Held, OpenSession};

pub struct Seat {
    pub session: OpenSession,
    /// The directory itself, held open so that it can be found again after a rename.
    anchor: Option<File>,
}

impl Seat {
    /// Where the session's directory is now, if it was renamed and the system can tell.
    pub fn renamed_to(&self) -> Option<PathBuf> {
        present_path(self.anchor.as_ref()?).filter(|dir| dir.is_dir() && !paths::same_file(dir, &self.session.cwd))
    }

    /// What a relative path is relative to. Like a shell's, it follows a rename.
    pub fn base(&self) -> PathBuf {
        self.renamed_to().filter(|_| !self.session.cwd.is_dir()).unwrap_or_else(|| self.session.cwd.clone())
    }

    /// The session's file. One that lay inside a renamed directory went along with it.
    pub fn file(&self) -> Option<PathBuf> {
        let file = self.session.file.clone()?;
        let renamed = || Some(self.renamed_to()?.join(file.strip_prefix(&self.session.cwd).ok()?));
        Some(if file.exists() { file } else { renamed().unwrap_or(file) })
    }
}

#[cfg(target_os = "linux")]
fn present_path(dir: &File) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(dir))).ok()
}

#[cfg(target_os = "macos")]
fn present_path(dir: &File) -> Option<PathBuf> {
    rustix::fs::getpath(dir).ok()?.into_string().ok().map(PathBuf::from)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn present_path(_: &File) -> Option<PathBuf> {
    None
}

pub struct Seats {
    pid: u32,
    seats: BTreeMap<u32, Seat>,
    holder: Option<Holder>,
    /// The lease on the disk says what `seats` does.
    is_published: bool,
    listener: Option<RecommendedWatcher>,
    /// Drafts that were closed. Another extension may yet append to one, which would bring it back.
    closed_drafts: Vec<OpenSession>,
}

impl Seats {
    pub fn new(pid: u32) -> Self {
        Self {
            pid,
            seats: BTreeMap::new(),
            holder: None,
            is_published: false,
            listener: None,
            closed_drafts: Vec::new(),
        }
    }

    pub fn get(&self, seat: u32) -> Result<&Seat> {
        self.seats.get(&seat).context("the helper does not know this session")
    }

    pub fn held(&self, seat: u32) -> Result<Held> {
        Ok(self.holder()?.held(&self.get(seat)?.session))
    }

    pub fn lease_dir(&self) -> Result<&Path> {
        Ok(self.holder()?.dir())
    }

    fn holder(&self) -> Result<&Holder> {
        self.holder.as_ref().context("the helper could not take a lease")
    }

    /// Notes a session, or a change in it. [`Self::ensure_published`] tells other processes.
    pub fn set(&mut self, session: OpenSession) {
        let old = self.seats.remove(&session.seat);
        self.is_published &= old.as_ref().is_some_and(|old| old.session == session);
        let anchor = old.filter(|old| old.session.cwd == session.cwd).and_then(|old| old.anchor);
        let anchor = anchor.or_else(|| File::open(&session.cwd).ok());
        self.seats.insert(session.seat, Seat { session, anchor });
    }

    /// Returns the command that resumes the session, if it has a file.
    pub fn close(&mut self, store: &Store, seat: u32) -> Result<Option<String>> {
        let Some(Seat { session, .. }) = self.seats.remove(&seat) else { return Ok(None) };
        self.publish(store)?;
        lease::discard_draft(store, &session)?;
        let resume = session
            .file
            .as_ref()
            .filter(|file| file.exists())
            .map(|file| store.resume_command(&session.cwd, file, &session.id));
        self.closed_drafts.extend((session.draft && resume.is_none()).then_some(session));
        Ok(resume)
    }

    pub fn close_all(&mut self, store: &Store) {
        self.holder = None;
        for session in self.seats.values().map(|seat| &seat.session).chain(&self.closed_drafts) {
            // Nobody is left to tell, and all that would stay is a file without a message.
            let _ = lease::discard_draft(store, session);
        }
    }

    /// A disk that was full may have room by now.
    pub fn ensure_published(&mut self, store: &Store) -> Result<()> {
        if self.is_published { Ok(()) } else { self.publish(store) }
    }

    fn publish(&mut self, store: &Store) -> Result<()> {
        self.is_published = false;
        if self.holder.is_none() {
            let holder = Holder::take(store, self.pid)?;
            // Without a listener the shell gets no answer, and then refuses to move the session.
            self.listener = request::listen(holder.dir(), pass_on).ok();
            self.holder = Some(holder);
        }
        self.holder()?.publish(self.seats.values().map(|seat| seat.session.clone()).collect())?;
        self.is_published = true;
        self.closed_drafts.drain(..).try_for_each(|draft| lease::discard_draft(store, &draft))
    }
}

fn pass_on(name: String, request: Request) {
    let order = Order {
        run: request.run,
        ..Order::new(request.target, if request.by_agent { Asker::Agent } else { Asker::Shell })
    };
    send(&json!({ "seat": request.seat, "request": { "name": name, "order": order } }));
}
