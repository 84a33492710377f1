//! The end of a task.
//!
//! [`check`] looks for work that exists only in a worktree, and [`branch`] says whether its branch may go. Neither
//! changes anything. [`removal`] then removes the worktree, in steps that any later run can finish.

pub mod branch;
pub mod check;
pub mod finished;
mod history;
pub mod ignored;
pub mod merged;
mod remote_listing;
pub mod removal;
mod repository;
mod squash_search;
pub mod stash;
pub mod task;
