//! Remembering the last shell command, and reversing it.

pub(crate) mod history;
pub(crate) mod reverse;
