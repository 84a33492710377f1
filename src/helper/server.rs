//! Dispatches each call to the part of the helper that answers it.

use anyhow::Result;
use serde_json::Value;

use super::edit_guard::EditGuard;
use super::notices::{arrival, moved_away, whereabouts};
use super::pipe;
use super::protocol::{
    Call, Close, Closed, Decide, HandOver, HandedOverMove, Hold, Open, Opened, ReplyTo, Typed, results,
};
use super::request::{decide, project_trust, pull_request, tab};
use super::state::Helper;
use super::steps::closing::Closing;
use super::steps::live::Moves;
use super::steps::{follow, opening};
use crate::git::answers;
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
    pub fn new(helper: Helper) -> Self {
        let (moves, edit_guard) = Default::default();
        Self { closing: Closing::new(helper.inputs.clone()), helper, moves, edit_guard, opened: Vec::new() }
    }

    pub fn answer(&mut self, call: Call) -> Result<Value> {
        let Self { helper, closing, moves, .. } = self;
        // These calls go on with what an earlier one has begun, as Tab does at each letter that is typed.
        if !moves.is_any_under_way() && !matches!(call, Call::Prepare(_) | Call::Open(_) | Call::Complete(_)) {
            answers::forget();
        }
        match call {
            Call::Open(open) => results::Open(self.open(open)),
            Call::Close(Close { seat, next }) => {
                moves.leave(helper, closing, seat);
                // A session that cannot be held is leased a moment later, when pi has opened it.
                let _ = opening::hold(helper, seat, next.filter(|next| next.exists()).as_slice());
                let next_dir = helper.seats.held_for(seat).map(|next| next.cwd.clone()).find(|dir| dir.is_absolute());
                let way_out = helper.seats.get(seat).ok().and_then(|here| whereabouts::for_shell(helper, here));
                results::Close(Closed { resume: helper.seats.close(&helper.store, seat)?, way_out, next_dir })
            }
            Call::Hold(Hold { seat, files }) => results::Hold(opening::hold(helper, seat, &files)?),
            Call::Asking(asking) => {
                helper.seats.set_asking(asking.is_asking);
                results::Asking(())
            }
            Call::Trust(trust) => results::Trust(project_trust::answer(helper, &trust)),
            Call::Complete(Typed { seat, text, history }) => {
                results::Complete(tab::complete(helper, seat, &text, &history)?)
            }
            Call::Decide(Decide { seat, request, state, owed_reply }) => {
                if let Some(name) = &owed_reply {
                    inbox::ensure_wanted(helper.seats.lease_dir()?, name)?;
                }
                results::Decide(decide::decide(helper, seat, request, &state)?)
            }
            Call::Prepare(prepare) => results::Prepare(moves.prepare(helper, closing, prepare)?),
            Call::CatchUp(step) => results::CatchUp(moves.catch_up(helper, &step)?),
            Call::HandOver(HandOver { step, follow }) => {
                let notices = Vec::from_iter(moves.hand_over(helper, &step)?);
                let followed = follow.map(|call| follow::follow(helper, &call));
                let lease = helper.seats.get(step.seat)?.session.clone();
                results::HandOver(HandedOverMove { lease, followed, notices })
            }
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
            Call::Guard(call) => results::Guard(self.edit_guard.stop(&call)),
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
                .resume(helper, step)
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
        let is_cli = helper.launch.is_cli();
        let meant = (is_cli && open.continues).then(|| moved_away::session_to_continue(helper, &open)).flatten();
        let (agent_tool, variables) = (settings.is_ok_and(|it| it.agent_tool), follow::on_opening(helper, &open));
        self.opened.push(open);
        Opened { lease, is_cli, meant, agent_tool, variables, notices }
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
    pub fn run_deferred_work(&mut self) {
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

    /// Settles the moves and releases the leases after pi has exited.
    pub fn shut_down(mut self) {
        interrupt::set_requested(false);
        for seat in self.helper.seats.numbers() {
            self.moves.leave(&self.helper, &mut self.closing, seat);
        }
        self.helper.seats.close_all(&self.helper.store);
        self.closing.finish(&self.helper.store);
    }
}
