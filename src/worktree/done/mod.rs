//! The end of a task.

pub mod finished;
