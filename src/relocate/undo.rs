//! Taking back the last shell command. Its journal records are kept instead of deleted, and undoing
//! is one more batch of moves.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::batch::Mover;
use super::erase;
use super::forks::Forks;
use super::journal::{Record, Run, StoreLock};
use super::plan::{Body, Move, Plan, in_folder};
use super::report::Report;
use crate::error::{Code, Failure};
use crate::paths;
use crate::session::header::BOM;
use crate::session::open::OpenSessions;
use crate::session::{Session, Store};
use crate::target::Target;
use crate::text::show;

const FINISHED: &str = "finished";

/// What the last shell command did.
pub struct Last {
    pub run: Run,
    pub moves: Vec<Move>,
    created: BTreeSet<PathBuf>,
    /// `mv --from` got to its end, and nothing failed.
    pub finished: bool,
}

fn undo_dir(store: &Store) -> PathBuf {
    store.state_dir().join("undo")
}

fn sorted_entries(dir: &Path) -> Vec<PathBuf> {
    paths::entries(dir).map(|entry| entry.path()).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Moves a closed record out of the journal, and forgets the commands before the last.
pub(super) fn keep(lock: &StoreLock, run: &Run, record: &Path) -> Result<()> {
    let dir = undo_dir(lock.store).join(&run.id);
    fs_err::create_dir_all(&dir)?;
    for older in sorted_entries(&undo_dir(lock.store)).iter().filter(|other| **other < dir) {
        erase::scratch(older)?;
    }
    Ok(fs_err::rename(record, in_folder(&dir, record))?)
}

/// Without the mark, repeating the command merely finds nothing left to do.
pub(super) fn mark_finished(store: &Store, run: &Run) {
    let _ = std::fs::write(undo_dir(store).join(&run.id).join(FINISHED), "");
}

pub(super) fn last(store: &Store) -> Result<Option<Last>> {
    let Some(dir) = sorted_entries(&undo_dir(store)).pop() else { return Ok(None) };
    let (mut run, mut moves, mut created) = (None, Vec::new(), BTreeSet::new());
    for path in sorted_entries(&dir).iter().filter(|path| !path.ends_with(FINISHED)) {
        if let Some(record) = Record::parse(&fs_err::read(path)?, path)? {
            run = record.run;
            moves.extend(record.moves);
            created.extend(record.created);
        }
    }
    Ok(run.map(|run| Last { run, moves, created, finished: dir.join(FINISHED).exists() }))
}

pub fn undo(mut mover: Mover) -> Result<Report> {
    let store = mover.store;
    let Some(last) = last(store)? else {
        bail!(
            Code::NotFound
                .because("there is nothing to undo")
                .hint("undo takes back the last `pi-cwd mv`; inside pi, use /cwd -")
        );
    };
    let moves = net_moves(last.moves);
    // Forks that the command rewrote get their own old headers back. Newer ones are repointed.
    let restored: HashSet<&Path> = moves.iter().flat_map(|mv| [&*mv.source, &*mv.dest]).collect();
    let mut forks = Forks::scan(store, &moves);
    forks.forget(|fork| restored.contains(fork));
    (mover.run, mover.forks) = (None, Some(forks));
    mover.expect(
        moves.len(),
        moves.iter().filter_map(|mv| mv.dest.metadata().ok()).map(|metadata| metadata.len()).sum(),
    );

    for mv in &moves {
        match take_back(&mut mover, mv) {
            Ok(Some(plan)) => mover.add(&mv.dest, Ok(plan))?,
            Ok(None) => {}
            Err(error) => mover.fail(&mv.dest, Failure::of(&error)),
        }
    }
    mover.flush()?;
    if !mover.dry_run && mover.report.failed.is_empty() {
        let open = OpenSessions::read(store)?;
        let in_use = |dir: &Path| {
            open.iter().any(|held| {
                held.session.cwd.starts_with(dir)
                    || held.session.file.as_ref().is_some_and(|file| file.starts_with(dir))
            })
        };
        erase::empty_dirs(last.created.iter().filter(|dir| !in_use(dir)))?;
        erase::scratch(&undo_dir(store).join(&last.run.id))?;
    }
    mover.finish()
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
fn take_back(mover: &mut Mover, mv: &Move) -> Result<Option<Plan>> {
    let elsewhere = || Code::NotFound.because(format!("session {} has been moved or deleted since", show(&mv.id)));
    if mv.source.exists() && !mv.dest.exists() {
        return Ok(None);
    }
    if !mv.dest.exists() {
        return if mv.unwritten { Ok(None) } else { Err(elsewhere().into()) };
    }
    let session = Session::read(&mv.dest)?;
    let cwd = session.cwd().map(Path::to_owned);
    if session.header.id != mv.id || (!mv.in_place() && mv.source.exists() && cwd != mv.new_cwd()) {
        // The move had been refused because of this very file.
        return Ok(None);
    }
    if cwd != mv.new_cwd() && cwd != mv.old_cwd() {
        bail!(elsewhere());
    }
    if let Some(old_cwd) = mv.old_cwd().filter(|old| Some(old) != cwd.as_ref())
        && mover.open.holders(&mv.dest, &mv.id).next().is_some()
        && mover.hand_to_pi(&session.clone().into(), &Target::existing(&old_cwd)?.dir)?
    {
        return Ok(None);
    }
    let mut plan = Plan::rewrite(&session, mv.source.clone(), mv.reverted(&session.header))?;
    // The mark hides a file from pi, so it comes back only if nothing was said since.
    let length_as_before = session.size + (BOM.len() + mv.old_header.len()) as u64 - session.header.line.len() as u64;
    plan.body = Body::OldFile { with_bom: mv.length_with_bom == Some(length_as_before) };
    Ok((!(mv.in_place() && plan.mv.old_header == plan.mv.new_header)).then_some(plan))
}
