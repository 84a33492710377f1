//! What any program needs: errors and notices, paths and text, atomic writes, signals, processes and waiting.

pub(crate) mod atomic;
pub(crate) mod busy;
pub(crate) mod durable;
pub(crate) mod error;
pub(crate) mod foreground;
pub(crate) mod interrupt;
pub(crate) mod notice;
pub(crate) mod old_path;
pub(crate) mod own_command;
pub(crate) mod owner;
pub(crate) mod parallel;
pub(crate) mod paths;
pub(crate) mod presence;
pub(crate) mod process;
pub(crate) mod program;
pub(crate) mod text;
pub(crate) mod unsupported;
pub(crate) mod variables;
pub(crate) mod waiting;
