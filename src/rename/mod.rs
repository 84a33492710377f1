//! Moving the sessions of a directory that was renamed, and what follows them. Start at [`project`].

mod attempt;
pub mod backups;
mod copies;
mod members;
pub mod project;
pub mod renames;
pub mod sidecars;
pub mod subagents;
mod worktrees;
