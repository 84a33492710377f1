//! Updates the directory in the headers of subagents' sessions, which move with their parent's sidecars.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::moves::mover::Mover;
use crate::moves::report::{Moved, Status};
use crate::session::Session;
use crate::session::nested::{self, Nested};
use crate::session::open::OpenSessions;
use crate::system::interrupt;
use crate::system::paths::{self, folder_of};
use crate::transaction::plan::{Move, Plan};

/// Gives each of `subagents`, which were found before their parents moved, its new directory.
pub fn update_directories(mover: &mut Mover, subagents: &[(Nested, &Path)]) -> Result<()> {
    interrupt::check()?;
    let owners: HashSet<_> = subagents.iter().map(|(nested, _)| &nested.owner).collect();
    let is_moved_owner = |session: &&Moved| session.status == Status::Moved && owners.contains(&session.old_path);
    let moved = mover.report.sessions.iter().filter(is_moved_owner);
    let moved: HashMap<_, _> = moved.map(|session| (session.old_path.clone(), session.path.clone())).collect();
    let failed: HashSet<_> = mover.report.failed.iter().map(|failed| failed.path.clone()).collect();
    for (nested, dir) in subagents.iter().filter(|(nested, _)| !failed.contains(&nested.owner)) {
        let (Session { path, header, .. }, owner) =
            (&nested.session, moved.get(&nested.owner).unwrap_or(&nested.owner));
        let has_stayed = path.exists();
        if has_stayed && *owner != nested.owner && mover.open.has(path, &header.id) {
            // It gets its new directory when its sidecar is brought along.
            continue;
        }
        let path = if has_stayed { path.clone() } else { nested.path_beside(owner) };
        mover.add(&path, plan(nested, &path, dir))?;
    }
    mover.flush()
}

/// For `undo`: a subagent gets its old header on whichever side its sidecar is now. An earlier `undo` may have taken
/// that back, and `doctor` may have brought it along.
pub fn relocate_moves(open: &OpenSessions, moves: &mut Vec<Move>) {
    if !moves.iter().any(Move::in_place) {
        return;
    }
    let counterparts = counterparts(moves);
    moves.retain_mut(|mv| {
        let counterpart_of = |dir: &Path| Some(counterparts.get(dir)?.join(mv.dest.strip_prefix(dir).ok()?));
        let Some(other) = mv.dest.ancestors().find_map(counterpart_of).filter(|_| mv.in_place()) else {
            return true;
        };
        if !mv.dest.exists() {
            (mv.source, mv.dest) = (other.clone(), other);
        }
        // The sidecar of an open one stays, and it is repointed when that is brought along.
        mv.dest.exists() && !(mv.only_repoints() && open.has(&mv.dest, &mv.id))
    });
}

/// Gives `nested`, whose file is now at `path`, the directory `dir`.
fn plan(nested: &Nested, path: &Path, dir: &Path) -> Result<Option<Plan>> {
    let session = Session::read(path)?;
    // A longer copy, which has moved before, may have taken its place.
    let is_same = session.header.cwd == nested.session.header.cwd;
    is_same.then(|| Plan::with_cwd(&session, path.to_owned(), &paths::as_cwd(dir)?)).transpose()
}

/// For each sidecar's old path its new one, and the other way round.
fn counterparts(moves: &[Move]) -> HashMap<PathBuf, PathBuf> {
    let mut sides = HashMap::new();
    for mv in moves.iter().filter(|mv| !mv.in_place()) {
        for sidecar in nested::sidecars(&mv.dest, &mv.id) {
            let [old, new] = [&mv.source, &mv.dest].map(|file| folder_of(file).join(&sidecar));
            sides.extend([(old.clone(), new.clone()), (new, old)]);
        }
    }
    sides
}
