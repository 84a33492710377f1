//! Each call, and the part of the helper that answers it.

use std::sync::mpsc::Sender;

use anyhow::Result;
use serde_json::Value;

use super::edit_guard::EditGuard;
use super::notices::{arrival, whereabouts};
use super::request::{adopt, decide, project_trust, pull_request, tab, worktree};
use super::state::Host;
use super::steps::closing::Closing;
use super::steps::live::Moves;
use super::steps::{follow, opening};
use super::wire::pipe::{self, Input};
use super::wire::protocol::{Call, Open, Opened, ReplyTo, Typed, results};
use crate::lease::inbox;
use crate::lease::request::Reply;
use crate::system::interrupt;
use crate::system::notice::Notice;

pub(super) struct Helper {
    pub(super) host: Host,
    pub(super) closing: Closing,
    moves: Moves,
    edit_guard: EditGuard,
    /// Sessions that have just been opened, for the work that follows the answer.
    opened: Vec<Open>,
}

impl Helper {
    pub(super) fn new(host: Host, inputs: Sender<Input>) -> Self {
        let (moves, edit_guard) = Default::default();
        Self { host, closing: Closing::new(inputs), moves, edit_guard, opened: Vec::new() }
    }

    pub(super) fn answer(&mut self, call: Call) -> Result<Value> {
        let Self { host, closing, moves, .. } = self;
        match call {
            Call::Open(open) => results::Open(self.open(open)),
            Call::Close(close) => {
                self.leave_seat(close.seat);
                // A session that cannot be held is leased a moment later, when pi has opened it.
                let _ = close.next.filter(|next| next.exists()).map(|next| opening::hold(&mut self.host, &next));
                results::Close(self.host.seats.close(&self.host.store, close.seat)?)
            }
            Call::Hold(session) => results::Hold(opening::hold(host, &session.file)?),
            Call::Release(session) => {
                host.seats.release(&session.file);
                results::Release(())
            }
            Call::Asking(asking) => {
                host.seats.set_asking(asking.is_asking);
                results::Asking(())
            }
            Call::Trust(trust) => results::Trust(project_trust::answer(host, &trust)),
            Call::Complete(Typed { seat, text, history }) => {
                results::Complete(tab::complete(host, seat, &text, &history)?)
            }
            Call::Read(read) => results::Read(decide::read(host, &read)?),
            Call::Check(check) => {
                if let Some(name) = &check.owed_reply {
                    inbox::ensure_wanted(host.seats.lease_dir()?, name)?;
                }
                results::Check(decide::advance(host, check.seat, check.request, &check.state)?)
            }
            Call::Adopt(call) => results::Adopt(adopt::run(host, &call)?),
            Call::Abandon(abandon) => results::Abandon(worktree::abandon(host, abandon.seat, abandon.request)),
            Call::Prepare(prepare) => results::Prepare(moves.prepare(host, closing, prepare)?),
            Call::CatchUp(step) => results::CatchUp(moves.catch_up(host, &step)?),
            Call::HandOver(step) => results::HandOver(moves.hand_over(host, &step)?),
            Call::Commit(commit) => {
                let warnings = moves.commit(host, closing, &commit.step)?;
                let mut notices =
                    arrival::notices(host, &host.seats.get(commit.step.seat)?.session.cwd, &commit.arrival);
                notices.extend(warnings);
                results::Commit(notices)
            }
            Call::Abort(step) => results::Abort(moves.abort(host, &step)?),
            Call::Follow(call) => results::Follow(follow::follow(host, &call)),
            Call::Note(note) => results::Note(arrival::note_for_model(&note)),
            Call::Edit(edit) => results::Edit(self.edit_guard.stop(&edit)),
            Call::Vanished(call) => {
                results::Vanished(whereabouts::vanished(host, host.seats.get(call.seat)?, &call.history))
            }
            Call::Reply(reply) => results::Reply(self.reply(&reply)?),
            Call::Interrupt(_) => {
                interrupt::set_requested(false);
                results::Interrupt(())
            }
        }
    }

    /// Never fails: whatever goes wrong here, pi goes on, and the user is told.
    fn open(&mut self, open: Open) -> Opened {
        let Self { host, closing, moves, .. } = self;
        host.seats.set(open.session.clone());
        let opened = match &open.moving {
            Some(step) => {
                moves.take_up(host, step).and_then(|()| host.seats.ensure_published(&host.store)).map(|()| Vec::new())
            }
            None => opening::open(host, closing, &open),
        };
        let mut notices = opened.unwrap_or_else(|error| vec![Notice::of_error(&error)]);
        if open.is_new && open.moving.is_none() && host.launch.approves() {
            notices.extend(pull_request::notice(host, None, &open.session.cwd));
        }
        let settings = host.settings().inspect_err(|error| notices.push(Notice::of_error(error)));
        let lease = host.seats.get(open.session.seat).map_or(&open.session, |seat| &seat.session).clone();
        self.opened.push(open);
        Opened { lease, agent_tool: settings.is_ok_and(|settings| settings.agent_tool), notices }
    }

    /// Telling the shell that its move is queued accepts the request, so that fails if it was withdrawn.
    fn reply(&mut self, ReplyTo { name, reply }: &ReplyTo) -> Result<()> {
        self.host.seats.ensure_published(&self.host.store)?;
        let lease_dir = self.host.seats.lease_dir()?;
        match reply {
            Reply::Queued => inbox::accept(lease_dir, name)?,
            _ => inbox::ensure_wanted(lease_dir, name)?,
        }
        inbox::answer(lease_dir, name, reply)
    }

    /// The work that pi need not wait for, done after each answer.
    pub(super) fn tidy(&mut self) {
        // A failure is reported where the lease is needed.
        let _ = self.host.seats.ensure_published(&self.host.store);
        for (seat, warnings) in self.closing.advance(&self.host.store) {
            pipe::tell(seat, warnings);
        }
        // During a move, the next call follows at once.
        if !self.moves.is_any_under_way() {
            for open in self.opened.drain(..) {
                opening::after_answer(&mut self.host, &open);
            }
        }
    }

    fn leave_seat(&mut self, seat: u32) {
        self.moves.leave(&self.host, &mut self.closing, seat);
    }

    /// pi is gone.
    pub(super) fn leave(mut self) {
        interrupt::set_requested(false);
        for seat in self.host.seats.numbers() {
            self.leave_seat(seat);
        }
        self.host.seats.close_all(&self.host.store);
        self.closing.finish(&self.host.store);
    }
}
