//! Remembering the last shell command, and reversing it.

pub mod history;
pub mod reverse;
