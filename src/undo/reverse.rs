//! Undoing the last shell command, which is one more batch of moves.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::copies;
use crate::destination::Target;
use crate::lease::ask::{self, Answer};
use crate::lease::request::Reply;
use crate::moves::forks::Forks;
use crate::moves::last_command::{self, LastCommand, QueuedMove};
use crate::moves::mover::Mover;
use crate::moves::open_session;
use crate::moves::report::{Moved, Report, Status};
use crate::rename::backups::Backup;
use crate::rename::{project, subagents};
use crate::session::find::Found;
use crate::session::header::BOM;
use crate::session::open::OpenSessions;
use crate::session::{Session, Store};
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::paths;
use crate::system::text::show;
use crate::transaction::erase;
use crate::transaction::plan::{Body, Move, Plan};

pub fn undo(mover: Mover) -> Result<Report> {
    let store = mover.store;
    let asked = last_command(store)?.asked;
    mover.report_on(|mover| {
        mover.run = None;
        for asked in &asked {
            if let Err(error) = cancel(mover, asked) {
                mover.fail_unless_interrupted(&asked.file, error)?;
            }
        }
        // Read again, since a pi may have made its queued move just before it was told not to.
        let mut last = last_command(store)?;
        let mut moves = net_moves(std::mem::take(&mut last.moves));
        mover.forks = Some(Forks::scan(store, &moves));
        let backups = Backup::all_of(store, &last.run)?;
        copies::restore_in_old_place(mover, &last.run, &backups, &mut moves)?;
        subagents::relocate_moves(&mover.open, &mut moves);
        reverse_all(mover, &moves)?;
        copies::restore_in_new_place(mover, &last.run, &backups)?;
        if is_fully_undone(mover) {
            project::remove_carried_trust(mover, &last.run);
        }
        if is_fully_undone(mover) {
            project::forget_rename(store, &last.run)?;
            remove_created_dirs(store, &last)?;
            last_command::forget(store, &last.run)?;
        }
        Ok(())
    })
}

/// A move that is only queued in a pi does not count as undone, since that pi may never make it.
fn is_fully_undone(mover: &Mover) -> bool {
    let is_queued = mover.report.sessions.iter().any(|session| session.status == Status::Queued);
    !is_queued && !mover.dry_run && mover.report.failed.is_empty()
}

fn last_command(store: &Store) -> Result<LastCommand> {
    if last_command::last_is_unfinished(store) {
        bail!(Code::Conflict.because("the last move is not finished, so it cannot be undone yet").hint(format!(
            "wait for it, or answer the question in its pi; if it was interrupted, run `{PI_CWD} doctor --fix`"
        )));
    }
    let nothing = Code::NotFound.because("there is nothing to undo");
    Ok(last_command::last(store)?.ok_or(
        nothing.hint(format!("undo reverses the last `{PI_CWD} mv` or `{PI_CWD} adopt`; inside pi, use /cwd -")),
    )?)
}

/// Tells the pi in which a move may still be queued to drop it.
fn cancel(mover: &mut Mover, asked: &QueuedMove) -> Result<()> {
    let held = open_session::holder(mover.store, &asked.file, &asked.id)?;
    let Some(held) = held.filter(|held| paths::same_dir(&held.session.cwd, &asked.old_cwd)) else { return Ok(()) };
    if !mover.dry_run {
        match ask::to_cancel(&held, &asked.run)? {
            Answer::Replied(Reply::Failed { error }) => bail!(error),
            Answer::Continues(doing) => bail!(Code::SessionOpen.because(format!("pi (process {}) {doing}", held.pid))),
            Answer::Replied(_) | Answer::Gone => {}
        }
    }
    let done = if mover.dry_run { "would be" } else { "is" };
    mover.report.warnings.push(Notice::warning(format!("the queued move of {} {done} cancelled", show(&asked.id))));
    let (cwd, path) = (Some(asked.old_cwd.clone()), asked.file.clone());
    mover.report.sessions.push(Moved {
        id: asked.id.clone(),
        status: Status::Unchanged,
        old_cwd: cwd.clone(),
        old_path: path.clone(),
        cwd,
        path,
        pid: Some(held.pid),
    });
    Ok(())
}

fn reverse_all(mover: &mut Mover, moves: &[Move]) -> Result<()> {
    // Forks that the command rewrote get their own old headers back. Newer ones are repointed.
    let restored: HashSet<&Path> = moves.iter().flat_map(|mv| [&*mv.source, &*mv.dest]).collect();
    mover.forks.get_or_insert_default().forget(|fork| restored.contains(fork));

    // A subagent's session gets its old header before its sidecar goes back.
    let (in_place, others): (Vec<_>, Vec<_>) = moves.iter().partition(|mv| mv.in_place());
    let moved = |mv: &Move| Found { id: mv.id.clone(), file: Some(mv.dest.clone()), cwd: mv.new_cwd() };
    let sessions = in_place.into_iter().chain(others).map(|mv| (moved(mv), mv)).collect();
    mover.move_each(sessions, |mover, _, mv| reverse(mover, mv))
}

fn remove_created_dirs(store: &Store, last: &LastCommand) -> Result<()> {
    let open = OpenSessions::read(store)?;
    let in_use: Vec<_> = open.iter().flat_map(|held| held.session.file.iter().chain([&held.session.cwd])).collect();
    Ok(erase::empty_dirs(last.created.iter().filter(|dir| !in_use.iter().any(|path| path.starts_with(dir))))?)
}

/// One move for each file: a fork may have been repointed, and moved, and a failed move tried again.
fn net_moves(moves: Vec<Move>) -> Vec<Move> {
    let mut net: Vec<Move> = Vec::new();
    let mut by_name = HashMap::new();
    for mv in moves {
        let names = [mv.source.clone(), mv.dest.clone()];
        let index = *by_name.get(&mv.source).unwrap_or(&net.len());
        match net.get_mut(index) {
            Some(earlier) => (earlier.dest, earlier.new_header) = (mv.dest, mv.new_header),
            None => net.push(mv),
        }
        by_name.extend(names.map(|name| (name, index)));
    }
    net
}

/// The plan that reverses `mv`. `None` if there is nothing to do, or a running pi does it.
fn reverse(mover: &mut Mover, mv: &Move) -> Result<Option<Plan>> {
    let elsewhere = || Code::NotFound.because(format!("session {} has been moved or deleted since", show(&mv.id)));
    if mv.source.exists() && !mv.dest.exists() {
        return Ok(None);
    }
    if !mv.dest.exists() {
        return if mv.unwritten { Ok(None) } else { Err(elsewhere().into()) };
    }
    let session = Session::read(&mv.dest)?;
    let is_in = |dir: Option<PathBuf>| match (session.cwd(), dir) {
        (Some(cwd), Some(dir)) => paths::same_dir(cwd, &dir),
        (cwd, dir) => cwd.is_none() && dir.is_none(),
    };
    if session.header.id != mv.id || (!mv.in_place() && mv.source.exists() && !is_in(mv.new_cwd())) {
        // The move had been refused because of this very file.
        return Ok(None);
    }
    if !is_in(mv.new_cwd()) && !is_in(mv.old_cwd()) {
        bail!(elsewhere());
    }
    if let Some(old_cwd) = mv.old_cwd().filter(|_| !is_in(mv.old_cwd())) {
        let is_open = mover.open.holders(&mv.dest, &mv.id).next().is_some();
        if is_open && mover.ask_pi_to_move(&session.clone().into(), &Target::existing(&old_cwd)?)? {
            return Ok(None);
        }
        mover.ensure_no_unleased_pi(session.cwd(), &old_cwd)?;
    }
    let mut plan = Plan::rewrite(&session, mv.source.clone(), mv.reverted(&session.header))?;
    // The mark hides a file from pi, so it comes back only if nothing was said since.
    let length_as_before = session.size + (BOM.len() + mv.old_header.len()) as u64 - session.header.line.len() as u64;
    plan.body = Body::OldFile { with_bom: mv.length_with_bom == Some(length_as_before) };
    Ok((!(mv.in_place() && plan.mv.old_header == plan.mv.new_header)).then_some(plan))
}
