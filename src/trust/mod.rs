//! Which projects pi trusts, and what a move, a worktree or a rename means for that.

pub mod changes;
pub mod file;
pub mod saved;
