//! A session's history still names the old paths, so `/cwd -` has to know what became of them.

use anyhow::Result;

use super::follower::{Follower, RenameCommand, UndoCommand};
use crate::moves::mover::Mover;
use crate::rename::renames;
use crate::system::notice::Notice;

pub struct RememberOldPaths;

impl Follower for RememberOldPaths {
    fn after_moves(&self, mover: &mut Mover, command: &RenameCommand) -> Result<()> {
        if !mover.dry_run
            && command.has_moved_any(mover)
            && let Err(error) = renames::record(mover.store, &command.run, command.renamings)
        {
            mover.report.warnings.push(Notice::warning(format!("`/cwd -` will not know of the rename: {error:#}")));
        }
        Ok(())
    }

    fn after_undo(&self, mover: &mut Mover, command: &UndoCommand) -> Result<()> {
        if command.is_all_back(mover) { renames::forget(mover.store, &command.run) } else { Ok(()) }
    }
}
