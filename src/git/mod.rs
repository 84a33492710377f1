//! Running git, and reading checkouts.

pub mod answers;
pub mod branches;
pub mod checkout;
pub mod command;
pub mod commits;
pub mod config;
pub mod default_branch;
pub mod head;
pub mod listing;
pub mod nested;
mod programs;
pub mod reflog;
pub mod tracked;
pub mod worktrees;
