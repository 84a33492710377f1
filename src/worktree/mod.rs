//! Choosing, making, listing and ending a git worktree.

pub mod branch;
pub mod changes;
pub mod compare;
pub mod copy;
pub mod discard;
pub mod done;
pub mod file_names;
pub mod included;
pub mod merge;
pub mod missing;
pub mod new_worktree;
pub mod outfit;
pub mod submodules;
