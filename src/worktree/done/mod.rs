//! The end of a task, and the list of those that are under way.
//!
//! [`check`] looks for work that exists only in a worktree, and [`branch`] says whether its branch may go. Neither
//! changes anything. [`removal`] then removes the worktree, in steps that any later run can finish.

pub mod branch;
pub mod check;
pub mod default_branch;
pub mod finished;
mod history;
pub mod ignored;
pub mod list;
pub mod merged;
pub mod removal;
mod repository;
pub mod stash;
pub mod task;
