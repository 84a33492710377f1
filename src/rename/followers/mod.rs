//! What follows a rename besides the sessions themselves. Each has one file here, with its do and its undo.
//! To add one, implement [`Follower`] and name it in [`ALL`].

mod copies;
mod follower;
mod old_paths;
mod subagents;
mod trust;
mod worktrees;

pub use self::follower::{Follower, RenameCommand, UndoCommand};

/// They take their turns in this order, also in `undo`. Those that move files come first, so that the others
/// know what has moved.
pub const ALL: &[&dyn Follower] = &[
    &copies::KeepLongerCopies,
    &subagents::MoveSubagents,
    &trust::CarryTrust,
    &old_paths::RememberOldPaths,
    &worktrees::NameBrokenWorktrees,
];
