//! Reversing the last shell command.

pub mod reverse;
