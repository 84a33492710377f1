//! The shorter copies that gave way to longer ones, which are kept in the command's folder until `undo`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::history::{self, NoteKind};
use crate::product::moves::mover::Mover;
use crate::product::moves::shorter::Shorter;
use crate::product::session::{Store, nested};
use crate::product::system::error::Code;
use crate::product::system::notice::Notice;
use crate::product::system::paths;
use crate::product::system::text::count;
use crate::product::transaction::backup;
use crate::product::transaction::journal::{self, Run};
use crate::product::transaction::plan::Move;

/// What `undo` needs to bring a shorter copy back.
#[derive(Serialize, Deserialize)]
pub(crate) struct Backup {
    shorter: Shorter,
    /// Each file, and the name of its backup in the command's folder. The session comes first, then the sidecars.
    files: Vec<(PathBuf, String)>,
}

impl Backup {
    /// The sidecars of the two are going to be merged, so both are kept as well.
    pub(crate) fn make(mv: &Move, shorter: Shorter, folder: &Path) -> Result<Self> {
        let Move { source, dest, id, .. } = mv;
        let session = if shorter == Shorter::Source { source } else { dest };
        let sidecars = nested::sidecar_files(source, id).chain(nested::sidecar_files(dest, id));
        let keep = |file: PathBuf| {
            let name = format!("{}.kept", journal::unique_name());
            backup::keep(&file, &folder.join(&name)).map(|()| (file, name))
        };
        let files = [session.clone()].into_iter().chain(sidecars).map(keep).collect::<Result<_>>()?;
        Ok(Self { shorter, files })
    }

    /// Those that `run` made, latest first.
    pub(crate) fn all_of(store: &Store, run: &Run) -> Result<Vec<Self>> {
        let notes = history::notes::<Vec<Self>>(store, run, NoteKind::Copies)?;
        Ok(notes.into_iter().flat_map(|(_, backups)| backups).rev().collect())
    }

    /// Where the shorter copy was.
    pub(crate) fn session(&self) -> &Path {
        self.files.first().map_or(Path::new(""), |(file, _)| file)
    }

    /// Makes each file again that is missing. `folder` is the command's.
    pub(crate) fn restore(&self, folder: &Path) -> Result<()> {
        self.files.iter().try_for_each(|(file, name)| backup::restore(&folder.join(name), file))
    }
}

/// Brings back the copies that gave way on one side. Fails only when interrupted.
pub(crate) fn restore_all(mover: &mut Mover, run: &Run, backups: &[Backup], side: Shorter) -> Result<()> {
    let (store, mut restored) = (mover.store, HashSet::new());
    let records = journal::names(store).into_iter().filter_map(|name| journal::peek(store, &name));
    let being_left: HashSet<_> = records.flat_map(|record| record.moves).map(|mv| mv.source).collect();
    for backup in backups.iter().filter(|backup| backup.shorter == side) {
        let file = backup.session();
        // In a dry run, the longer copy has not left this name.
        let is_missing = !paths::is_taken(file) || (mover.dry_run && side == Shorter::Dest);
        let result = if mover.dry_run {
            Ok(())
        } else if being_left.contains(file) {
            // Finishing that move would delete the file again.
            let failure = Code::Conflict.because("the shorter copy cannot come back while a move is unfinished");
            Err(failure.hint("run `pi-cwd undo` again").into())
        } else {
            backup.restore(&history::folder(store, run))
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
