//! From typed text to a directory: reading it, checking it, completing it, and guessing what was meant.
//! Reads only.

mod checked;
pub mod complete;
pub(crate) mod repository;
pub mod suggest;
pub mod typed;
pub mod worktrees;

pub use self::checked::{Target, creatable};
