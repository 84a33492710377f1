//! pi's trust decisions go along to the new path.

use anyhow::Result;

use super::follower::{Follower, RenameCommand, UndoCommand};
use crate::moves::mover::Mover;
use crate::rename::trust_decisions;
use crate::system::interrupt;

pub struct CarryTrust;

impl Follower for CarryTrust {
    /// A refusal has to be in place before any pi opens a session in the new directory.
    fn before_moves(&self, mover: &mut Mover, command: &RenameCommand) {
        trust_decisions::carry(mover, &command.run, command.renamings, command.grants);
    }

    /// A move that did not happen carries nothing.
    fn after_moves(&self, mover: &mut Mover, command: &RenameCommand) -> Result<()> {
        let has_failed = !mover.report.failed.is_empty() || interrupt::check().is_err();
        if has_failed && !mover.dry_run && !command.has_moved_any(mover) {
            mover.report.trust = Default::default();
            trust_decisions::undo(mover, &command.run);
        }
        Ok(())
    }

    fn after_undo(&self, mover: &mut Mover, command: &UndoCommand) -> Result<()> {
        if command.is_all_back(mover) {
            trust_decisions::undo(mover, &command.run);
        }
        Ok(())
    }
}
