//! Of two copies of a session, a rename keeps the longer. `undo` brings both back, each with its own sidecars.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::moves::last_command;
use crate::moves::mover::Mover;
use crate::rename::backups::{Backup, Shorter};
use crate::session::header::{CWD, PARENT, with_field};
use crate::session::{Header, Session, compare};
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::paths;
use crate::system::text::count;
use crate::transaction::journal::{self, Run};
use crate::transaction::plan::{Move, Plan};

/// Call this before the `moves` of `run` are reversed. It takes out those that the backups stand in for.
pub fn restore_in_old_place(mover: &mut Mover, run: &Run, backups: &[Backup], moves: &mut Vec<Move>) -> Result<()> {
    let replaced: HashSet<_> = backups.iter().map(Backup::session).collect();
    moves.retain(|mv| !(replaced.contains(&*mv.dest) && are_both_restored(mv)));
    // A copy that was to move comes back first, since it may be a fork whose old header is among the moves.
    restore_all(mover, run, backups, Shorter::Source)?;
    if mover.dry_run {
        moves.retain(|mv| mv.dest.exists() || !replaced.contains(&*mv.dest));
    } else {
        // The records of subagents do not say which side's copy they changed. The backups do.
        let subagents: HashSet<_> = backups.iter().flat_map(Backup::sidecar_files_on_both_sides).collect();
        moves.retain(|mv| !subagents.contains(&mv.dest));
    }
    // The parent of these forks is going to be in both places again.
    replaced.iter().for_each(|file| mover.forks.get_or_insert_default().forget_parent(file));
    Ok(())
}

/// Call this after the longer copies have gone back.
pub fn restore_in_new_place(mover: &mut Mover, run: &Run, backups: &[Backup]) -> Result<()> {
    restore_all(mover, run, backups, Shorter::Dest)?;
    if mover.dry_run {
        return Ok(());
    }
    let folder = last_command::folder(mover.store, run);
    // The earliest backup of a file comes last, and counts.
    let subagents: BTreeMap<PathBuf, Header> = backups.iter().flat_map(|backup| backup.subagents(&folder)).collect();
    for (file, before) in subagents {
        mover.add(&file, old_header_plan(&file, &before))?;
    }
    mover.flush()
}

/// Whether both copies exist again. That looks like a conflict, but only means that an earlier `undo` got this far.
fn are_both_restored(mv: &Move) -> bool {
    let covers = || compare::covers(&Session::read(&mv.source)?, &Session::read(&mv.dest)?);
    !mv.in_place() && covers().unwrap_or(false)
}

/// Gives the session in `file` the directory and the parent that it had `before`, unless it has them.
fn old_header_plan(file: &Path, before: &Header) -> Result<Option<Plan>> {
    let Some(session) = Session::read_if_any(file)?.filter(|now| now.header.id == before.id) else { return Ok(None) };
    let mut line = session.header.line.clone();
    for (key, value) in [(CWD, &before.cwd), (PARENT, &before.parent)] {
        if let Some(value) = value {
            line = with_field(&line, key, value);
        }
    }
    (line != session.header.line).then(|| Plan::rewrite(&session, file.to_owned(), line)).transpose()
}

/// Brings back the deleted copies of one side. Fails only when interrupted.
fn restore_all(mover: &mut Mover, run: &Run, backups: &[Backup], side: Shorter) -> Result<()> {
    let (store, mut restored) = (mover.store, HashSet::new());
    let being_left: HashSet<_> = journal::records(store).flat_map(|record| record.moves).map(|mv| mv.source).collect();
    for backup in backups.iter().filter(|backup| backup.shorter == side) {
        let file = backup.session();
        // In a dry run, the longer copy has not left this name.
        let is_missing = !paths::exists_no_follow(file) || (mover.dry_run && side == Shorter::Dest);
        let result = if mover.dry_run {
            Ok(())
        } else if being_left.contains(file) {
            // Finishing that move would delete the file again.
            let failure = Code::Conflict.because("the shorter copy cannot come back while a move is unfinished");
            Err(failure.hint(format!("run `{PI_CWD} undo` again")).into())
        } else {
            backup.restore(store, &last_command::folder(store, run))
        };
        match result {
            Ok(()) => restored.extend(is_missing.then_some(file)),
            Err(error) => mover.fail_unless_interrupted(file, error)?,
        }
    }
    if !restored.is_empty() {
        let verb = if mover.dry_run { "would bring" } else { "brought" };
        let (sessions, place) = (count(restored.len(), "session"), if side == Shorter::Source { "old" } else { "new" });
        mover
            .report
            .warnings
            .push(Notice::info(format!("{verb} back the other copy of {sessions} in the {place} place")));
    }
    Ok(())
}
