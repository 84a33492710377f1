//! The branch that a worktree is for: choosing it, and fetching it.

pub mod chosen;
pub mod fetch;
