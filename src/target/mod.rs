//! From typed text to a directory: reading it, checking it, completing it, and guessing what was meant.
//! It changes nothing, except that `new_worktree` has git make a worktree.

mod checked;
pub mod complete;
mod git;
mod lookalike;
pub(crate) mod new_worktree;
pub(crate) mod places;
mod recent;
pub(crate) mod repository;
pub mod suggest;
pub mod typed;
pub mod worktrees;

pub use self::checked::{Target, creatable};
