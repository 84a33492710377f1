//! The steps of a move that pi takes part in. The store is unlocked between them, because pi may
//! spend hours at a trust prompt. Any step can be taken up by a new helper, from the journal.

use std::collections::BTreeMap;
use std::thread::{self, JoinHandle};

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use serde_json::json;

use super::protocol::{Arrival, Notice, Order, Prepared, Question, Situation, StepOf, send};
use super::{Host, decide, notices};
use crate::error::Code;
use crate::relocate::forks::Forks;
use crate::relocate::journal::{OwnedRecord, StoreLock};
use crate::relocate::recover;
use crate::relocate::transaction::{Transaction, Way, ensure_closed};
use crate::session::open::{OpenSession, OpenSessions};
use crate::settings::Settings;
use crate::target::suggest;

/// So many headers are read in a millisecond or two.
const QUICK_SCAN: usize = 200;

struct LiveMove {
    transaction: Transaction,
    /// pi has left the old file for the new one.
    handed_over: bool,
}

#[derive(Default)]
pub(super) struct Moves {
    by_seat: BTreeMap<u32, LiveMove>,
    closing: Vec<JoinHandle<()>>,
}

impl Moves {
    pub fn prepare(
        &mut self,
        host: &mut Host,
        seat: u32,
        order: &Order,
        situation: &Situation,
        entries: Vec<String>,
    ) -> Result<Prepared> {
        host.seats.ensure_published(&host.store)?;
        let (lock, held) = (StoreLock::acquire(&host.store)?, host.seats.held(seat)?);
        let recovery = recover::all(&lock, Some(&held))?;
        let (target, plan) = decide::plan(host, seat, order, situation)?;
        recovery.ensure_settled(plan.mv())?;

        let settings = Settings::load(&host.store.agent_dir)?;
        let near =
            suggest::near_match(&target, &held.session.cwd).filter(|_| !order.agreed.contains(&Question::Spelling));
        let mut notices = vec![notices::moved(&target, near.as_deref())];
        let may_chdir = settings.chdir && host.launch.is_cli();
        let tie = host.launch.tied_to_directory(&situation.process_dir, &target.dir).filter(|_| may_chdir);
        notices.extend(tie.as_ref().map(|cause| notices::process_stays(&situation.process_dir, cause)));
        notices.extend(recovery.warnings.iter().map(Notice::warning));

        let (file, unwritten) = (plan.mv().dest.clone(), plan.mv().unwritten);
        let transaction = Transaction::prepare(
            &lock,
            vec![plan.with_entries(entries)],
            order.run.clone(),
            Some(&held),
            &ProgressBar::hidden(),
        )?;
        if let Some(failure) = transaction.failure() {
            take_back(&lock, transaction);
            bail!(failure);
        }
        let ticket = transaction.name().to_owned();
        self.by_seat.insert(seat, LiveMove { transaction, handed_over: false });
        let (keep_cache, chdir) = (order.keep_cache || settings.keep_cache, may_chdir && tie.is_none());
        Ok(Prepared { ticket, file, cwd: target.dir, unwritten, keep_cache, chdir, notices })
    }

    /// Before pi reads the new file, this is also the last moment at which the move can be refused.
    pub fn catch_up(&mut self, host: &Host, step: &StepOf) -> Result<()> {
        let lock = StoreLock::acquire(&host.store)?;
        let live = self.find(&lock, step)?;
        live.transaction.catch_up(&lock, &step.entries)?;
        if live.handed_over { Ok(()) } else { ensure_alone(host, step.seat, &live.transaction) }
    }

    pub fn hand_over(&mut self, host: &mut Host, step: &StepOf) -> Result<()> {
        let lock = StoreLock::acquire(&host.store)?;
        let live = self.find(&lock, step)?;
        live.handed_over = true;
        let result = live.transaction.hand_over(&lock, &step.entries);
        // pi goes on with the new file whatever happened here, and may not load this extension again.
        let (mv, old) = (&live.transaction.moves()[0], host.seats.get(step.seat)?.session.clone());
        let session = OpenSession {
            file: Some(mv.dest.clone()),
            cwd: mv.new_cwd().unwrap_or_default(),
            draft: old.draft || mv.unwritten,
            ..old
        };
        host.seats.set(session);
        result
    }

    pub fn commit(&mut self, host: &Host, step: &StepOf, arrival: &Arrival) -> Result<Vec<Notice>> {
        let lock = StoreLock::acquire(&host.store)?;
        let mut live = self.take(&lock, step)?;
        // If this fails, settling tries the same again, and reports it.
        let _ = live.transaction.catch_up(&lock, &step.entries);
        let mut notices = notices::arrived(host, &host.seats.get(step.seat)?.session.cwd, arrival);
        notices.extend(self.complete(host, &lock, step.seat, live).iter().map(Notice::warning));
        Ok(notices)
    }

    pub fn abort(&mut self, host: &Host, step: &StepOf) -> Result<Vec<Notice>> {
        let lock = StoreLock::acquire(&host.store)?;
        Ok(take_back(&lock, self.take(&lock, step)?.transaction).iter().map(Notice::warning).collect())
    }

    /// pi has left the session. A move that it had followed is completed, and any other taken back.
    pub fn settle(&mut self, host: &Host, seat: u32) -> Result<()> {
        let Some(live) = self.by_seat.remove(&seat) else { return Ok(()) };
        let lock = StoreLock::acquire(&host.store)?;
        if live.handed_over {
            self.complete(host, &lock, seat, live);
        } else {
            take_back(&lock, live.transaction);
        }
        Ok(())
    }

    pub fn settle_all(&mut self, host: &Host) -> Result<()> {
        while let Some(&seat) = self.by_seat.keys().next() {
            self.settle(host, seat)?;
        }
        Ok(())
    }

    pub fn wait_until_closed(self) {
        self.closing.into_iter().for_each(|thread| drop(thread.join()));
    }

    /// Returns warnings. The record is closed, and a large store searched for forks, after the answer has gone out.
    fn complete(&mut self, host: &Host, lock: &StoreLock, seat: u32, live: LiveMove) -> Vec<String> {
        if let Err(error) = ensure_alone(host, seat, &live.transaction) {
            // The other pi writes by the old name, which leads to the new file for as long as it stays.
            return vec![format!("{error}, so its old file name stays until that pi has quit")];
        }
        let from_shell = live.transaction.is_undoable();
        let mut settled = live.transaction.settle(|_| Way::Forward);
        let mut scanned = None;
        if from_shell || host.store.has_fewer_files_than(QUICK_SCAN) {
            let forks = scanned.insert(Forks::scan(&host.store, settled.moved()));
            // The shell waits for all of it, so that an `undo` can follow at once.
            if from_shell || settled.moved().any(|mv| forks.any_of(mv)) {
                return settled.close(lock, forks).warnings;
            }
        }
        let (store, warnings) = (host.store.clone(), std::mem::take(&mut settled.outcome.warnings));
        self.closing.retain(|thread| !thread.is_finished());
        self.closing.push(thread::spawn(move || {
            let mut forks = scanned.unwrap_or_else(|| Forks::scan(&store, settled.moved()));
            if let Ok(lock) = StoreLock::acquire(&store) {
                let notices: Vec<_> = settled.close(&lock, &mut forks).warnings.iter().map(Notice::warning).collect();
                send(&json!({ "seat": seat, "notices": notices }));
            }
        }));
        warnings
    }

    fn find(&mut self, lock: &StoreLock, step: &StepOf) -> Result<&mut LiveMove> {
        let live = self.take(lock, step)?;
        Ok(self.by_seat.entry(step.seat).or_insert(live))
    }

    fn take(&mut self, lock: &StoreLock, step: &StepOf) -> Result<LiveMove> {
        if let Some(live) = self.by_seat.remove(&step.seat).filter(|live| live.transaction.name() == step.ticket) {
            return Ok(live);
        }
        let Some(record) = OwnedRecord::adopt(lock, &step.ticket)? else {
            bail!(
                Code::Conflict
                    .because("the move was settled elsewhere while the helper was down")
                    .hint("`pi-cwd doctor` checks the outcome")
            );
        };
        Ok(LiveMove { transaction: Transaction::resume(record)?, handed_over: false })
    }
}

/// Returns warnings.
fn take_back(lock: &StoreLock, transaction: Transaction) -> Vec<String> {
    transaction.settle(|_| Way::Back).close(lock, &mut Forks::default()).warnings
}

fn ensure_alone(host: &Host, seat: u32, transaction: &Transaction) -> Result<()> {
    let (open, held) = (OpenSessions::read(&host.store)?, host.seats.held(seat)?);
    transaction.moves().iter().try_for_each(|mv| ensure_closed(&open, mv, Some(&held)))
}
