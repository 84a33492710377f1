//! The branch that a worktree is for: choosing it, fetching it, and bringing it up to date.

mod base;
pub mod catch_up;
pub mod choice;
pub mod fetch;
pub mod plan;
mod remotes;
mod spelling;
pub mod update;
