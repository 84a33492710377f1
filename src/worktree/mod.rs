//! Choosing, making, listing and ending a git worktree.
//!
//! Making one starts at [`place`], which finds where it goes. [`making`] records an [`intent`], and takes its steps:
//! [`register`], [`check_out`], [`changes`], [`submodules`], [`included`] and [`hook`]. Ending one is [`done`],
//! which leaves its files to [`kept`].

pub mod branch;
pub mod changes;
mod check_out;
pub mod compare;
mod copy;
pub mod discard;
pub mod done;
mod draft;
pub mod file_names;
mod hook;
mod included;
pub mod intent;
pub mod kept;
pub mod list;
pub mod lock;
pub mod making;
pub mod merge;
pub mod missing;
pub mod moved;
pub mod place;
mod register;
mod sources;
pub mod submodules;
