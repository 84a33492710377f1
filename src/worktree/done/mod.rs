//! Ending a task with `/cwd --done`: its worktree is removed, and its branch deleted.
//!
//! [`check`] looks for unfinished work in a worktree, and [`branch`] says whether its branch may go. Neither
//! changes anything. [`removal`] then removes the worktree, in steps that any later run can finish, and leaves
//! its files to `kept`.

pub mod branch;
pub mod check;
pub mod finished;
mod remote_listing;
pub mod removal;
pub mod side_effects;
pub mod task;
mod unfinished;
pub mod unlisted;
