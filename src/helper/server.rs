//! Each call, and the part of the helper that answers it.

use std::sync::mpsc::Sender;

use anyhow::Result;
use serde_json::Value;

use super::edit_guard::EditGuard;
use super::notices::{arrival, whereabouts};
use super::pipe::{self, Input};
use super::protocol::{Call, Open, Opened, ReplyTo, Typed, results};
use super::request::{adopt, decide, project_trust, pull_request, tab, worktree};
use super::state::Helper;
use super::steps::closing::Closing;
use super::steps::live::Moves;
use super::steps::{follow, opening};
use crate::lease::inbox;
use crate::lease::request::Reply;
use crate::system::interrupt;
use crate::system::notice::Notice;

pub struct Server {
    pub helper: Helper,
    pub closing: Closing,
    moves: Moves,
    edit_guard: EditGuard,
    /// Sessions that have just been opened, for the work that follows the answer.
    opened: Vec<Open>,
}

impl Server {
    pub fn new(helper: Helper, inputs: Sender<Input>) -> Self {
        let (moves, edit_guard) = Default::default();
        Self { helper, closing: Closing::new(inputs), moves, edit_guard, opened: Vec::new() }
    }

    pub fn answer(&mut self, call: Call) -> Result<Value> {
        let Self { helper, closing, moves, .. } = self;
        match call {
            Call::Open(open) => results::Open(self.open(open)),
            Call::Close(close) => {
                self.leave_seat(close.seat);
                // A session that cannot be held is leased a moment later, when pi has opened it.
                let _ = close.next.filter(|next| next.exists()).map(|next| opening::hold(&mut self.helper, &next));
                results::Close(self.helper.seats.close(&self.helper.store, close.seat)?)
            }
            Call::Hold(session) => results::Hold(opening::hold(helper, &session.file)?),
            Call::Release(session) => {
                helper.seats.release(&session.file);
                results::Release(())
            }
            Call::Asking(asking) => {
                helper.seats.set_asking(asking.is_asking);
                results::Asking(())
            }
            Call::Trust(trust) => results::Trust(project_trust::answer(helper, &trust)),
            Call::Complete(Typed { seat, text, history }) => {
                results::Complete(tab::complete(helper, seat, &text, &history)?)
            }
            Call::Read(read) => results::Read(decide::read(helper, &read)?),
            Call::Check(check) => {
                if let Some(name) = &check.owed_reply {
                    inbox::ensure_wanted(helper.seats.lease_dir()?, name)?;
                }
                results::Check(decide::advance(helper, check.seat, check.request, &check.state)?)
            }
            Call::Adopt(call) => results::Adopt(adopt::run(helper, &call)?),
            Call::Abandon(abandon) => results::Abandon(worktree::abandon(helper, abandon.seat, abandon.request)),
            Call::Prepare(prepare) => results::Prepare(moves.prepare(helper, closing, prepare)?),
            Call::CatchUp(step) => results::CatchUp(moves.catch_up(helper, &step)?),
            Call::HandOver(step) => results::HandOver(moves.hand_over(helper, &step)?),
            Call::Commit(commit) => {
                let warnings = moves.commit(helper, closing, &commit.step)?;
                let mut notices =
                    arrival::notices(helper, &helper.seats.get(commit.step.seat)?.session.cwd, &commit.arrival);
                notices.extend(warnings);
                results::Commit(notices)
            }
            Call::Abort(step) => results::Abort(moves.abort(helper, &step)?),
            Call::Follow(call) => results::Follow(follow::follow(helper, &call)),
            Call::Note(note) => results::Note(arrival::note_for_model(&note)),
            Call::Edit(edit) => results::Edit(self.edit_guard.stop(&edit)),
            Call::Vanished(call) => {
                results::Vanished(whereabouts::vanished(helper, helper.seats.get(call.seat)?, &call.history))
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
        let Self { helper, closing, moves, .. } = self;
        helper.seats.set(open.session.clone());
        let opened = match &open.moving {
            Some(step) => moves
                .take_up(helper, step)
                .and_then(|()| helper.seats.ensure_published(&helper.store))
                .map(|()| Vec::new()),
            None => opening::open(helper, closing, &open),
        };
        let mut notices = opened.unwrap_or_else(|error| vec![Notice::of_error(&error)]);
        if open.is_new && open.moving.is_none() && helper.launch.approves() {
            notices.extend(pull_request::notice(helper, None, &open.session.cwd));
        }
        let settings = helper.settings().inspect_err(|error| notices.push(Notice::of_error(error)));
        let lease = helper.seats.get(open.session.seat).map_or(&open.session, |seat| &seat.session).clone();
        self.opened.push(open);
        Opened { lease, agent_tool: settings.is_ok_and(|settings| settings.agent_tool), notices }
    }

    /// Telling the shell that its move is queued accepts the request, so that fails if it was withdrawn.
    fn reply(&mut self, ReplyTo { name, reply }: &ReplyTo) -> Result<()> {
        self.helper.seats.ensure_published(&self.helper.store)?;
        let lease_dir = self.helper.seats.lease_dir()?;
        match reply {
            Reply::Queued => inbox::accept(lease_dir, name)?,
            _ => inbox::ensure_wanted(lease_dir, name)?,
        }
        inbox::answer(lease_dir, name, reply)
    }

    /// The work that pi need not wait for, done after each answer.
    pub fn tidy(&mut self) {
        // A failure is reported where the lease is needed.
        let _ = self.helper.seats.ensure_published(&self.helper.store);
        for (seat, warnings) in self.closing.advance(&self.helper.store) {
            pipe::tell(seat, warnings);
        }
        // During a move, the next call follows at once.
        if !self.moves.is_any_under_way() {
            for open in self.opened.drain(..) {
                opening::after_answer(&mut self.helper, &open);
            }
        }
    }

    fn leave_seat(&mut self, seat: u32) {
        self.moves.leave(&self.helper, &mut self.closing, seat);
    }

    /// pi is gone.
    pub fn leave(mut self) {
        interrupt::set_requested(false);
        for seat in self.helper.seats.numbers() {
            self.leave_seat(seat);
        }
        self.helper.seats.close_all(&self.helper.store);
        self.closing.finish(&self.helper.store);
    }
}
