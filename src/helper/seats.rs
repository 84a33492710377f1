//! The sessions that this pi has open: one in the pi CLI, any number in a program that embeds pi.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use anyhow::{Context, Result};

use super::pipe::Input;
use crate::git::checkout::Checkout;
use crate::lease::holder::Holder;
use crate::lease::{inbox, stale};
use crate::session::Store;
use crate::session::open::{LeasedSession, OpenSession};
use crate::system::paths;

pub struct Seat {
    pub session: OpenSession,
    /// The worktree that was made for a move which has yet to happen.
    pub made_worktree: Option<PathBuf>,
    /// The directory itself, held open so that it can be found again after a rename.
    dir_handle: Option<File>,
    /// The checkout as it was when the session came there, for when it has been removed.
    first_checkout: Option<Checkout>,
}

impl Seat {
    /// Where the session's directory is now, if it was renamed and the system can tell.
    pub fn renamed_to(&self) -> Option<PathBuf> {
        path_of_handle(self.dir_handle.as_ref()?)
            .filter(|dir| dir.is_dir() && !paths::same_file(dir, &self.session.cwd))
    }

    /// The directory that relative paths start from. Like a shell's, it follows a rename.
    pub fn base(&self) -> PathBuf {
        self.renamed_to().filter(|_| !self.session.cwd.is_dir()).unwrap_or_else(|| self.session.cwd.clone())
    }

    pub fn checkout(&self) -> Option<Checkout> {
        let base = self.base();
        if base.is_dir() { Checkout::around(&base) } else { self.first_checkout.clone() }
    }

    /// The main checkout of the repository, if the session is in another of its worktrees.
    pub fn main_checkout(&self) -> Option<PathBuf> {
        self.checkout().filter(|checkout| checkout.is_linked)?.main_root()
    }

    /// The session's file. One that lay inside a renamed directory went along with it.
    pub fn file(&self) -> Option<PathBuf> {
        let file = self.session.file.clone()?;
        let renamed = || Some(self.renamed_to()?.join(file.strip_prefix(&self.session.cwd).ok()?));
        Some(if file.exists() { file } else { renamed().unwrap_or(file) })
    }
}

#[cfg(target_os = "linux")]
fn path_of_handle(dir: &File) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(dir))).ok()
}

#[cfg(target_os = "macos")]
fn path_of_handle(dir: &File) -> Option<PathBuf> {
    rustix::fs::getpath(dir).ok()?.into_string().ok().map(PathBuf::from)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn path_of_handle(_: &File) -> Option<PathBuf> {
    None
}

pub struct Seats {
    pid: u32,
    client: String,
    seats: BTreeMap<u32, Seat>,
    /// The sessions that pi is about to switch to, each with the seat that it would replace.
    opening: Vec<(u32, OpenSession)>,
    is_asking: bool,
    holder: Option<Holder>,
    /// What the lease on the disk says.
    published: Option<(Vec<OpenSession>, bool)>,
    inputs: Sender<Input>,
    /// Drafts that were closed. Another extension may yet append to one, which would bring it back.
    closed_drafts: Vec<OpenSession>,
}

impl Seats {
    pub fn new(pid: u32, client: String, inputs: Sender<Input>) -> Self {
        let (seats, opening, closed_drafts) = Default::default();
        Self { pid, client, seats, opening, is_asking: false, holder: None, published: None, inputs, closed_drafts }
    }

    /// The id of pi's process.
    pub fn pi(&self) -> u32 {
        self.pid
    }

    pub fn numbers(&self) -> Vec<u32> {
        self.seats.keys().copied().collect()
    }

    pub fn get(&self, seat: u32) -> Result<&Seat> {
        self.seats.get(&seat).context("the helper does not know this session")
    }

    pub fn get_mut(&mut self, seat: u32) -> Result<&mut Seat> {
        self.seats.get_mut(&seat).context("the helper does not know this session")
    }

    pub fn held(&self, seat: u32) -> Result<LeasedSession> {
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
        self.opening.retain(|(_, held)| held.id != session.id);
        // A subagent may start or finish while pi's question is open.
        self.is_asking &= session.subagent.is_some();
        match self
            .seats
            .get_mut(&session.seat)
            .filter(|seat| seat.session.cwd == session.cwd && seat.dir_handle.is_some())
        {
            Some(seat) => seat.session = session,
            None => {
                let (dir_handle, first_checkout) = (File::open(&session.cwd).ok(), Checkout::around(&session.cwd));
                self.seats.insert(session.seat, Seat { session, made_worktree: None, dir_handle, first_checkout });
            }
        }
    }

    /// Protects a session until it is [set](Self::set) or released.
    pub fn hold(&mut self, seat: u32, session: OpenSession) {
        self.opening.push((seat, session));
    }

    pub fn held_for(&self, seat: u32) -> impl Iterator<Item = &OpenSession> {
        self.opening.iter().filter(move |(own, _)| *own == seat).map(|(_, held)| held)
    }

    pub fn release(&mut self, seat: u32, is_released: impl Fn(&Path) -> bool) {
        self.opening.retain(|(own, held)| *own != seat || !held.file.as_deref().is_some_and(&is_released));
    }

    pub fn set_asking(&mut self, is_asking: bool) {
        self.is_asking = is_asking;
    }

    /// Returns the command that resumes the session, if it has a file.
    pub fn close(&mut self, store: &Store, seat: u32) -> Result<Option<String>> {
        let Some(Seat { session, .. }) = self.seats.remove(&seat) else { return Ok(None) };
        self.ensure_published(store)?;
        stale::discard_draft(store, &session)?;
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
            let _ = stale::discard_draft(store, session);
        }
    }

    /// Writes the lease, unless it says the same already. After a failure, the next call tries again.
    pub fn ensure_published(&mut self, store: &Store) -> Result<()> {
        let opening = self.opening.iter().map(|(_, held)| held);
        let sessions = self.seats.values().map(|seat| &seat.session).chain(opening).cloned().collect();
        let state = (sessions, self.is_asking);
        if self.published.as_ref() == Some(&state) {
            return Ok(());
        }
        if self.holder.is_none() {
            let (holder, inputs) = (Holder::take(store, self.pid, &self.client)?, self.inputs.clone());
            inbox::wake_on_requests(holder.dir(), move || drop(inputs.send(Input::Requests)))?;
            self.holder = Some(holder);
        }
        self.holder()?.publish_state(state.0.clone(), state.1)?;
        if self.published.is_none() {
            self.holder()?.end_earlier_leases(store);
        }
        self.published = Some(state);
        let closed = if self.seats.is_empty() { Vec::new() } else { std::mem::take(&mut self.closed_drafts) };
        closed.iter().try_for_each(|draft| stale::discard_draft(store, draft))
    }
}
