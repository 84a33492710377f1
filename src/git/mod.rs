//! Running git, and reading checkouts.

pub mod branches;
pub mod checkout;
pub mod config;
pub mod head;
pub mod launch;
pub mod listing;
pub mod nested;
pub mod plumbing;
pub mod pull_request_mark;
pub mod run;
pub mod tracked;
pub mod worktrees;
