//! The steps of a move that pi takes part in. None takes the store's lock, so pi never waits for another
//! command. Each step names its phase, so a new helper can take the move up from the journal.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::closing::Closing;
use super::opening;
use crate::helper::notices::arrival;
use crate::helper::protocol::{MoveStep, Prepare, PreparedMove, Question, StepPhase};
use crate::helper::request::questions;
use crate::helper::state::Helper;
use crate::lease::inbox;
use crate::moves::recover;
use crate::pull_request;
use crate::session::open::OpenSession;
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::paths;
use crate::transaction::live::{HandedOver, Prepared};

enum LiveMove {
    Prepared(Prepared),
    HandedOver(HandedOver),
}

#[derive(Default)]
pub struct Moves {
    by_seat: BTreeMap<u32, LiveMove>,
}

impl Moves {
    pub fn prepare(&mut self, helper: &mut Helper, closing: &mut Closing, call: Prepare) -> Result<PreparedMove> {
        let Prepare { seat, request, state, entries, owed_reply } = call;
        helper.seats.ensure_published(&helper.store)?;
        self.leave(helper, closing, seat);
        let warnings = opening::recover_own(helper, closing, seat)?;
        let (target, plan) = questions::plan(helper, seat, &request, &state)?;
        recover::ensure_no_other_move(&helper.store, &plan.mv.source, &plan.mv.id)?;
        let keep_cache = request.keep_cache || helper.settings()?.keep_cache;
        let mut notices = arrival::announcement(helper, seat, &request, &target)?;
        notices.extend(warnings);

        pull_request::trust::update_refusal_on_move(&helper.store, &target.dir)?;
        if let Some(name) = &owed_reply {
            inbox::accept(helper.seats.lease_dir()?, name)?;
        }
        let (file, unwritten) = (plan.mv.dest.clone(), plan.mv.unwritten);
        let prepared =
            Prepared::new(&helper.store, plan.with_entries(entries), request.run, &helper.seats.held(seat)?)?;
        let ticket = prepared.name().to_owned();
        self.by_seat.insert(seat, LiveMove::Prepared(prepared));
        if request.agreed.contains(&Question::Trust) {
            helper.approved.insert(target.dir.clone());
        }
        let follows_rename = helper.seats.get(seat)?.renamed_to().is_some_and(|now| paths::same_dir(&now, &target.dir));
        let session_dir = helper.launch.is_cli().then(|| helper.store.session_dir_for(&target.dir).dir);
        Ok(PreparedMove { ticket, file, cwd: target.dir, session_dir, unwritten, keep_cache, follows_rename, notices })
    }

    pub fn is_any_under_way(&self) -> bool {
        !self.by_seat.is_empty()
    }

    /// Makes sure that this helper has the move, in the phase that pi says it is in.
    pub fn resume(&mut self, helper: &mut Helper, step: &MoveStep) -> Result<()> {
        let live = self.take(helper, step)?;
        self.by_seat.insert(step.seat, live);
        Ok(())
    }

    pub fn catch_up(&mut self, helper: &mut Helper, step: &MoveStep) -> Result<()> {
        let live = self.take(helper, step)?;
        match self.by_seat.entry(step.seat).or_insert(live) {
            LiveMove::Prepared(prepared) => {
                prepared.catch_up(&helper.store, &helper.seats.held(step.seat)?, &step.entries)
            }
            LiveMove::HandedOver(handed_over) => handed_over.catch_up(&step.entries),
        }
    }

    /// Returns a warning, if the old name could not be made to lead to the new file.
    pub fn hand_over(&mut self, helper: &mut Helper, step: &MoveStep) -> Result<Option<Notice>> {
        let (live, trouble) = hand_over(self.take_in_any_phase(helper, step)?, helper, step)?;
        self.by_seat.insert(step.seat, LiveMove::HandedOver(live));
        Ok(trouble)
    }

    /// Returns warnings.
    pub fn commit(&mut self, helper: &mut Helper, closing: &mut Closing, step: &MoveStep) -> Result<Vec<Notice>> {
        let (mut live, _) = hand_over(self.take_in_any_phase(helper, step)?, helper, step)?;
        // If this fails, finishing tries the same again, and reports it.
        let _ = live.catch_up(&step.entries);
        Ok(finish(helper, closing, step.seat, live))
    }

    /// Returns warnings.
    pub fn abort(&mut self, helper: &mut Helper, step: &MoveStep) -> Result<Vec<Notice>> {
        Ok(match self.take_in_any_phase(helper, step)? {
            LiveMove::Prepared(prepared) => prepared.roll_back(),
            LiveMove::HandedOver(handed_over) => handed_over.roll_back(),
        })
    }

    /// pi has left the session. A move that it had followed is finished, and any other is rolled back.
    pub fn leave(&mut self, helper: &Helper, closing: &mut Closing, seat: u32) {
        match self.by_seat.remove(&seat) {
            Some(LiveMove::Prepared(prepared)) => drop(prepared.roll_back()),
            Some(LiveMove::HandedOver(handed_over)) => drop(finish(helper, closing, seat, handed_over)),
            None => {}
        }
    }

    fn take(&mut self, helper: &mut Helper, step: &MoveStep) -> Result<LiveMove> {
        let live = self.take_in_any_phase(helper, step)?;
        match step.phase {
            StepPhase::Prepared | StepPhase::Aborting => Ok(live),
            StepPhase::HandedOver | StepPhase::Arrived => Ok(LiveMove::HandedOver(hand_over(live, helper, step)?.0)),
        }
    }

    fn take_in_any_phase(&mut self, helper: &Helper, step: &MoveStep) -> Result<LiveMove> {
        let is_it = |live: &LiveMove| match live {
            LiveMove::Prepared(prepared) => prepared.name() == step.ticket,
            LiveMove::HandedOver(handed_over) => handed_over.name() == step.ticket,
        };
        if let Some(live) = self.by_seat.remove(&step.seat).filter(is_it) {
            return Ok(live);
        }
        match Prepared::resume(&helper.store, &step.ticket)? {
            Some(prepared) => Ok(LiveMove::Prepared(prepared)),
            None => bail!(
                Code::Conflict
                    .because("the helper was restarted, and found that the move had ended already")
                    .hint("/cwd shows where the session is")
            ),
        }
    }
}

/// Does nothing to a move that is handed over already.
fn hand_over(live: LiveMove, helper: &mut Helper, step: &MoveStep) -> Result<(HandedOver, Option<Notice>)> {
    let (live, trouble) = match live {
        LiveMove::Prepared(prepared) => prepared.hand_over(&step.entries),
        LiveMove::HandedOver(handed_over) => (handed_over, None),
    };
    // pi may not load this extension again, so the lease cannot wait for the next `open`.
    let (mv, seat) = (live.mv(), helper.seats.get_mut(step.seat)?);
    seat.made_worktree = None;
    let old = seat.session.clone();
    let (file, cwd) = (Some(mv.dest.clone()), mv.new_cwd().unwrap_or_default());
    helper.seats.set(OpenSession { file, cwd, draft: old.draft || mv.unwritten, ..old });
    Ok((live, trouble))
}

fn finish(helper: &Helper, closing: &mut Closing, seat: u32, live: HandedOver) -> Vec<Notice> {
    match helper.seats.held(seat).and_then(|held| live.finish(&helper.store, &held)) {
        Ok(settled) => closing.add(&helper.store, seat, settled),
        // The other pi writes by the old name, which leads to the new file for as long as it stays.
        Err(error) => vec![Notice::warning(format!("{error:#}, so its old file name stays until that pi has quit"))],
    }
}
