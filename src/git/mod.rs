//! Running git, and asking it about checkouts, refs, settings and files. Every git process starts in [`command`].

pub mod answers;
pub mod branches;
pub mod checkout;
pub mod command;
pub mod commits;
pub mod config;
pub mod default_branch;
pub mod folder;
pub mod head;
pub mod listing;
pub mod nested;
mod programs;
pub mod reflog;
pub mod scratch;
pub mod tracked;
pub mod worktrees;
