//! Choosing, making, listing and ending a git worktree.

pub mod changes;
pub mod chosen_branch;
pub mod compare;
pub mod copy;
pub mod discard;
pub mod fetch;
pub mod file_names;
pub mod finished;
pub mod included;
pub mod merge;
pub mod missing;
pub mod new_worktree;
pub mod outfit;
pub mod submodules;
