//! The shell's side of a request: sending it, waiting for the reply, and withdrawing it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};

use super::request::{self, ACCEPTED, REPLY, REQUEST, Reply, ShellRequest, WAITING};
use crate::session::open::{self, LOCK_FILE, Lease, LeasedSession};
use crate::state::record;
use crate::system::error::{Code, Failure};
use crate::system::interrupt;
use crate::system::waiting::Wait;
use crate::transaction::journal::{self, Run};
use crate::transaction::{disk, erase, lock};

/// How long the shell waits for a pi, which may be suspended.
pub const REPLY_TIMEOUT: Duration = Duration::from_secs(30);

pub enum Answer {
    Replied(Reply),
    /// pi goes on with the move although the shell waits no longer. The words follow "pi".
    Continues(&'static str),
    /// pi has quit or left the session.
    Gone,
}

/// `run` is the shell command that asks, if `undo` is to reverse the move.
pub fn to_move(held: &LeasedSession, target: &Path, run: Option<&Run>) -> Result<Answer> {
    ask(held, target, run.cloned(), None)
}

/// Asks pi to drop the move that the shell command `run` queued.
pub fn to_cancel(held: &LeasedSession, run: &Run) -> Result<Answer> {
    ask(held, &held.session.cwd, None, Some(run.id.clone()))
}

fn ask(held: &LeasedSession, target: &Path, run: Option<Run>, cancels: Option<String>) -> Result<Answer> {
    let by_agent = std::env::var("PI_SESSION_ID").is_ok_and(|id| id == held.session.id);
    let (seat, id, target) = (held.session.seat, held.session.id.clone(), target.to_owned());
    let request = ShellRequest { version: record::VERSION, seat, target, by_agent, run, id, cancels };
    // The agent has to learn what its user decided, however long that takes.
    let deadline = (!by_agent).then_some(REPLY_TIMEOUT);
    interrupt::deferred(|| match PendingRequest::post(held, &request) {
        Ok(sent) => sent.wait(deadline),
        Err(_) if current_lease(held).is_none() => Ok(Answer::Gone),
        Err(error) => Err(error),
    })
}

/// The lease, if it still counts and still has the session.
fn current_lease(held: &LeasedSession) -> Option<Lease> {
    let lease = Lease::read(&held.lease_dir)?;
    let has_it = lease.sessions.iter().any(|own| (own.seat, &own.id) == (held.session.seat, &held.session.id));
    (has_it && (open::is_locked(&held.lease_dir.join(LOCK_FILE)) || lease.pi_lives())).then_some(lease)
}

struct PendingRequest<'a> {
    held: &'a LeasedSession,
    name: String,
    waiting: Option<fs_err::File>,
}

impl<'a> PendingRequest<'a> {
    fn post(held: &'a LeasedSession, request: &ShellRequest) -> Result<Self> {
        let name = journal::unique_name();
        let waiting = disk::create_private(&request::file(&held.lease_dir, &name, WAITING))?;
        let locked = lock::try_lock(&waiting);
        let sent = Self { held, name, waiting: Some(waiting) };
        locked?;
        record::write(&sent.file(REQUEST), request)?;
        Ok(sent)
    }

    fn file(&self, kind: &str) -> PathBuf {
        request::file(&self.held.lease_dir, &self.name, kind)
    }

    fn wait(mut self, deadline: Option<Duration>) -> Result<Answer> {
        let mut wait = Wait::start();
        loop {
            // The lease is read first, so that a reply which came just before pi left is not missed.
            let lease = current_lease(self.held);
            match request::take(&self.file(REPLY)) {
                Some(Reply::Failed { .. }) if current_lease(self.held).is_none() => return Ok(Answer::Gone),
                Some(reply) => return Ok(Answer::Replied(reply)),
                None => {}
            }
            let Some(lease) = lease else { return Ok(Answer::Gone) };
            let doing = if lease.is_asking { "is asking its user a question" } else { "has not answered yet" };
            if lease.is_asking && wait.is_long() && deadline.is_some() && self.file(ACCEPTED).exists() {
                return Ok(Answer::Continues("is asking its user a question, and moves after the answer"));
            }
            let paused = wait.pause(|| format!("pi (process {}), which {doing}", self.held.pid));
            if paused.is_ok() && deadline.is_none_or(|deadline| wait.elapsed() < deadline) {
                continue;
            }
            if !self.withdraw() {
                return Ok(Answer::Continues("has taken the request, and moves when it can"));
            }
            bail!(self.withdrawal_failure(paused.is_err(), doing));
        }
    }

    /// Says whether it is certain that pi will not act on the request.
    fn withdraw(&mut self) -> bool {
        let was_unread = erase::claimed(&self.file(REQUEST));
        if cfg!(windows) {
            // A deleted file may keep its name while it is open, and the helper could still accept it.
            self.waiting.take();
        }
        let was_not_accepted = erase::claimed(&self.file(WAITING));
        was_unread || was_not_accepted
    }

    fn withdrawal_failure(&self, interrupted: bool, doing: &str) -> Failure {
        if interrupted {
            return Code::Interrupted
                .because("interrupted; the request was withdrawn, and the session stays where it is");
        }
        Code::SessionOpen
            .because(format!("the session is {}, which {doing}; the request was withdrawn", self.held.describe()))
            .hint("if that pi is suspended, continue it with `fg`; then use /cwd there, or try again")
    }
}

impl Drop for PendingRequest<'_> {
    fn drop(&mut self) {
        for kind in [REQUEST, WAITING, ACCEPTED, REPLY] {
            let _ = erase::scratch(&self.file(kind));
        }
    }
}
