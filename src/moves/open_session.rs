//! Moving a session that a pi has open, by asking that pi.

use std::path::Path;

use anyhow::{Result, bail};

use super::last_command::{self, QueuedMove};
use crate::lease::ask::{self, Answer, REPLY_TIMEOUT};
use crate::lease::request::Reply;
use crate::session::Store;
use crate::session::open::{Lease, LeasedSession, OPENING, OpenSessions};
use crate::state::record;
use crate::system::error::Code;
use crate::system::own_command::PI_CWD;
use crate::system::paths;
use crate::system::waiting::Wait;
use crate::transaction::erase;
use crate::transaction::journal::Run;

/// The one pi that has the session open. If a pi is just then opening it, this waits for the outcome.
pub fn holder(store: &Store, file: &Path, id: &str) -> Result<Option<LeasedSession>> {
    let mut wait = Wait::start();
    loop {
        let holders: Vec<_> = OpenSessions::read(store)?.holders(file, id).cloned().collect();
        let Some(opener) = holders.iter().find(|held| held.session.seat == OPENING) else {
            return single_holder(holders, file);
        };
        let is_asking = Lease::read(&opener.lease_dir).is_some_and(|lease| lease.is_asking);
        let doing = if is_asking { "is asking its user a question before it opens" } else { "is opening" };
        let who = format!("pi (process {}), which {doing} the session", opener.pid);
        if wait.elapsed() > REPLY_TIMEOUT {
            bail!(
                Code::SessionOpen.because(format!("gave up waiting for {who}")).hint("try again when it has done so")
            );
        }
        wait.pause(|| who)?;
    }
}

/// Fails if several pis have the session, or if one has another copy of it.
fn single_holder(mut holders: Vec<LeasedSession>, file: &Path) -> Result<Option<LeasedSession>> {
    if holders.len() > 1 {
        let places: Vec<_> = holders.iter().map(LeasedSession::describe).collect();
        bail!(
            Code::SessionOpen
                .because(format!("the session is {}", places.join(" and ")))
                .hint("quit all but one of them")
        );
    }
    let Some(held) = holders.pop() else { return Ok(None) };
    // That pi would move its own file, and not this copy.
    let is_another_file = |own: &Path| file.exists() && own.exists() && !paths::same_file(own, file);
    if held.session.file.as_deref().is_some_and(is_another_file) {
        let cause = format!("another file of this session is {}", held.describe());
        bail!(Code::SessionOpen.because(cause).hint(format!("see `{PI_CWD} doctor`")));
    }
    Ok(Some(held))
}

/// Asks for the move. While it is queued, a note lets `undo` cancel it.
pub fn request_move(store: &Store, held: &LeasedSession, target: &Path, run: Option<&Run>) -> Result<Answer> {
    last_command::remember(store, run, || {
        let note = |run: &Run| {
            let (id, old_cwd) = (held.session.id.clone(), held.session.cwd.clone());
            let file = held.session.file.clone().unwrap_or_default();
            last_command::record_queued_move(
                store,
                &QueuedMove { format: record::VERSION, run: run.clone(), id, file, old_cwd },
            )
        };
        let note = run.map(note).transpose()?;
        let answer = ask::to_move(held, target, run);
        let is_queued = matches!(answer, Ok(Answer::Continues(_) | Answer::Replied(Reply::Queued)));
        if let Some(note) = note.filter(|_| !is_queued) {
            // If the note stays, `undo` finds nothing to cancel.
            let _ = erase::scratch(&note);
        }
        answer
    })
}
