//! The branch that a worktree is for: choosing it, fetching it, bringing it up to date, and telling whether it is merged.

mod base;
pub mod catch_up;
pub mod choice;
pub mod fetch;
pub mod merged;
pub mod plan;
mod remotes;
mod spelling;
mod squash_search;
pub mod update;
