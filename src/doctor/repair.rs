//! `doctor --fix`. Repairs run in batches, and the store is unlocked between them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::ProgressBar;

use super::checks::CHECKS;
use super::problem::{Problem, Repair};
use super::survey::Survey;
use crate::destination::Target;
use crate::lease::stale;
use crate::moves::forks::Forks;
use crate::moves::recover;
use crate::moves::runner::{self, BatchLimit};
use crate::rename::sidecars;
use crate::session::{Session, Store};
use crate::system::notice::Notice;
use crate::system::{interrupt, presence};
use crate::transaction::erase::{self, Piece};
use crate::transaction::lock::StoreLock;
use crate::transaction::plan::Plan;
use crate::transaction::{Outcome, Transaction};

/// Returns the problems that were fixed, and warnings.
pub fn fix(store: &Store) -> Result<(Vec<Problem>, Vec<Notice>)> {
    let (mut fixed, mut warnings) = (Vec::<Problem>::new(), Vec::new());
    stale::sweep(store);
    interrupt::install()?;
    let mut survey = Survey::take(store)?;
    for check in CHECKS {
        let mut problems = check(&survey)?;
        problems.retain(Problem::is_fixable);
        if problems.is_empty() {
            continue;
        }
        let mut forks = Forks::default();
        survey.sessions.iter().for_each(|session| forks.note(session));
        let survivor_moves: Vec<_> = problems.iter().filter_map(Problem::survivor_move).collect();
        for mut batch in BatchLimit::split(problems, Problem::bytes_to_copy) {
            let done =
                interrupt::deferred(|| repair(&StoreLock::acquire(store)?, &mut batch, &mut forks, &mut warnings));
            match done {
                Ok(done) => fixed.extend(batch.into_iter().filter(|problem| done.contains(&problem.path))),
                Err(error) => warnings.push(Notice::of_error(&error)),
            }
            interrupt::check()?;
        }
        for (dropped, survivor, dir) in survivor_moves {
            if fixed.iter().any(|problem| problem.path == dropped) {
                let moved = interrupt::deferred(|| move_survivor(store, &survivor, &dir, &mut forks));
                warnings.extend(moved.unwrap_or_else(|error| vec![Notice::of_error(&error)]));
                interrupt::check()?;
            }
        }
        survey = Survey::take(store)?;
    }
    Ok((fixed, warnings))
}

/// Returns the paths of the problems that are gone.
fn repair(
    lock: &StoreLock,
    batch: &mut [Problem],
    forks: &mut Forks,
    warnings: &mut Vec<Notice>,
) -> Result<Vec<PathBuf>> {
    let recovery = recover::all(lock)?;
    let (mut done, mut pieces, mut merges, mut rewrites) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for problem in batch {
        let repair = problem.repair.take();
        if let Some(Err(error)) = repair.as_ref().and_then(Repair::mv).map(|mv| recovery.ensure_settled(mv)) {
            warnings.push(Notice::warning(format!("{error:#}")));
            continue;
        }
        match repair {
            Some(Repair::Recover) => done.extend((!problem.path.exists()).then(|| problem.path.clone())),
            Some(Repair::Rejoin { survivor }) => pieces.push((problem.path.as_path(), survivor)),
            Some(Repair::Merge { mv, .. }) => merges.push(mv),
            Some(Repair::Rewrite(plan)) => rewrites.push(plan),
            Some(Repair::BringSidecars(waiting)) => match sidecars::bring_along(lock, &waiting, forks) {
                Ok(outcome) => {
                    done.extend(waiting.sidecars().next().is_none().then(|| problem.path.clone()));
                    warnings.extend(outcome.warnings);
                }
                Err(error) => warnings.push(Notice::of_error(&error)),
            },
            None => {}
        }
    }
    for warning in recovery.warnings {
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    done.extend(rejoin(&pieces, warnings)?);

    let mut outcome = Outcome::default();
    if !merges.is_empty() {
        outcome.absorb(runner::close(lock, Transaction::merge(lock, merges, None)?, forks));
    }
    if !rewrites.is_empty() {
        outcome.absorb(runner::run_batch(lock, rewrites, None, forks, &ProgressBar::hidden())?);
    }
    warnings.extend(outcome.warnings);
    for (mv, result) in outcome.moves {
        match result {
            Ok(()) => done.extend((!outcome.unfinished).then_some(mv.source)),
            Err(error) => warnings.push(Notice::of_error(&error)),
        }
    }
    Ok(done)
}

/// Moves the copy that was kept to `dir`, unless it has gone to another copy's directory. Returns warnings.
fn move_survivor(store: &Store, survivor: &Path, dir: &Path, forks: &mut Forks) -> Result<Vec<Notice>> {
    let lock = StoreLock::acquire(store)?;
    let lacks_directory =
        |session: &Session| session.cwd().is_none_or(|cwd| cwd.is_relative() || presence::is_gone(cwd));
    let Some(session) = Session::read_if_any(survivor)?.filter(lacks_directory) else { return Ok(Vec::new()) };
    let plan = Plan::to_target(store, &session, &Target::existing(dir)?, &[])?;
    recover::all(&lock)?.ensure_settled(&plan.mv)?;
    let outcome = runner::run_batch(&lock, vec![plan], None, forks, &ProgressBar::hidden())?;
    let failures = outcome.moves.into_iter().filter_map(|(_, result)| result.err());
    Ok(failures.map(|error| Notice::of_error(&error)).chain(outcome.warnings).collect())
}

fn rejoin(fragments: &[(&Path, PathBuf)], warnings: &mut Vec<Notice>) -> Result<Vec<PathBuf>> {
    let pieces: Vec<_> = fragments.iter().map(|(path, survivor)| Piece { path, known: 0, survivor }).collect();
    let mut done = Vec::new();
    for (piece, result) in pieces.iter().zip(erase::rejoined(&pieces)?) {
        match result {
            Ok(()) => done.push(piece.path.to_owned()),
            Err(error) => warnings.push(Notice::of_error(&error)),
        }
    }
    Ok(done)
}
