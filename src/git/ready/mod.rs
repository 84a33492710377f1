//! Making a worktree ready to work in, with what the checkout that we come from has and git does not bring: its
//! changes, its submodules and some of its ignored files. Also what there is to say about the checkout that is left.

mod changes;
pub mod compare;
mod copy;
mod discard;
mod few;
pub mod finished;
mod included;
mod listing;
mod merge;
mod nested;
pub mod outfit;
mod plumbing;
mod submodules;
