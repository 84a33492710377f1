//! Running git, and reading checkouts.

pub mod branches;
pub mod checkout;
#[allow(dead_code)]
pub mod command;
pub mod commits;
pub mod config;
pub mod head;
#[allow(unused)]
pub mod launch;
pub mod listing;
pub mod nested;
#[allow(unused)]
pub mod plumbing;
mod programs;
pub mod pull_request_commit;
pub mod pull_request_mark;
#[allow(unused)]
pub mod run;
pub mod tracked;
pub mod worktrees;
