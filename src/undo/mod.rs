//! Reversing the last shell command.

mod copies;
pub mod reverse;
