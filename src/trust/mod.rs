//! Which projects pi trusts, and what a move, a worktree or a rename means for that.

pub mod carry;
pub mod file;
pub mod flag;
pub mod saved;
pub mod worktree;
