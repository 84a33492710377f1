//! Running git, and reading checkouts.

pub mod branches;
pub mod checkout;
pub mod command;
pub mod commits;
pub mod config;
pub mod head;
pub mod listing;
pub mod nested;
mod programs;
pub mod pull_request_commit;
pub mod pull_request_mark;
pub mod reflog;
pub mod tracked;
pub mod worktrees;
