//! The moments at which something can follow a rename, and what it is told.

use std::path::Path;

use anyhow::Result;

use crate::moves::mover::Mover;
use crate::moves::report::Status;
use crate::rename::copies::Copies;
use crate::rename::renaming::Renaming;
use crate::rename::trust_decisions::Grants;
use crate::session::nested::Nested;
use crate::transaction::journal::Run;
use crate::transaction::plan::Move;

/// Each method is also called in a dry run, and again when a command that was cut short is repeated. Trouble with
/// one file goes into the mover's report. An error, such as Ctrl-C, ends the command.
pub trait Follower {
    /// Before any session of `mv --from` or `adopt` moves.
    fn before_moves(&self, _: &mut Mover, _: &RenameCommand) {}

    /// After they have moved. This is called even after Ctrl-C, since some may have moved by then.
    fn after_moves(&self, mover: &mut Mover, command: &RenameCommand) -> Result<()>;

    /// Before any session goes back. The command that is undone may be any, not only a rename.
    fn before_undo(&self, _: &mut Mover, _: &mut UndoCommand) -> Result<()> {
        Ok(())
    }

    /// After the sessions have gone back, as far as they could.
    fn after_undo(&self, _: &mut Mover, _: &UndoCommand) -> Result<()> {
        Ok(())
    }
}

pub struct RenameCommand<'a> {
    pub run: Run,
    /// It goes on where an earlier attempt stopped.
    pub is_resumed: bool,
    pub renamings: &'a [Renaming],
    pub grants: Grants,
    /// The subagents' sessions as they were before the moves, each with its new directory.
    pub subagents: Vec<(Nested, &'a Path)>,
    /// The sessions that found a copy of themselves in their new place.
    pub copies: Vec<Copies>,
}

impl RenameCommand<'_> {
    /// Whether any session has moved or is going to, in this attempt or an earlier one.
    pub fn has_moved_any(&self, mover: &Mover) -> bool {
        self.is_resumed || mover.report.sessions.iter().any(|session| session.status != Status::Unchanged)
    }
}

pub struct UndoCommand {
    /// The command that is undone.
    pub run: Run,
    /// The moves to reverse, one for each file. A follower may correct them, or take out those that it sees to.
    pub moves: Vec<Move>,
}

impl UndoCommand {
    /// Whether everything has gone back so far. While a pi has yet to move back, it has not, in case that pi never does.
    pub fn is_all_back(&self, mover: &Mover) -> bool {
        let is_queued = mover.report.sessions.iter().any(|session| session.status == Status::Queued);
        !is_queued && !mover.dry_run && mover.report.failed.is_empty()
    }
}
