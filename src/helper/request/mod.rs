//! What `/cwd` means, and what to ask before a move. [`line`] parses it, and [`decide`] takes it to a question or a move.

pub mod adopt;
pub mod completion;
pub mod decide;
mod done;
mod kept;
pub mod line;
mod move_changes;
mod names;
pub mod options;
pub mod project_trust;
pub mod pull_request;
pub mod questions;
pub mod tab;
pub mod words;
pub mod worktree;
mod worktree_list;
