//! The branch that a worktree is for: choosing it, fetching it, and bringing it up to date.
#![allow(dead_code)]

mod base;
pub mod choice;
pub mod chosen;
pub mod fetch;
pub mod plan;
mod remotes;
pub mod switch;
pub mod update;
