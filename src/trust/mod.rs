//! Which projects pi trusts, and what a move, a worktree or a rename means for that.

pub mod carry;
pub mod changes;
pub mod file;
#[allow(dead_code)]
pub mod pull_request;
pub mod saved;
#[allow(dead_code)]
pub mod worktree;
