//! What `/cwd` means, and what to ask before a move.

pub(crate) mod adopt;
pub(crate) mod completion;
pub(crate) mod decide;
pub(crate) mod line;
mod names;
pub(crate) mod options;
pub(crate) mod project_trust;
pub(crate) mod pull_request;
pub(crate) mod questions;
pub(crate) mod tab;
pub(crate) mod words;
pub(crate) mod worktree;
