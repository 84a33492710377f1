//! Remembering the last shell command, and reversing it.

pub(crate) mod backups;
pub(crate) mod history;
pub(crate) mod reverse;
