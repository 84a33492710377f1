//! What any program needs: errors and notices, paths and text, atomic writes, signals, processes and waiting.

pub mod atomic;
pub mod busy;
pub mod durable;
pub mod error;
pub mod exec;
pub mod interrupt;
pub mod notice;
pub mod old_path;
pub mod own_command;
pub mod owner;
pub mod parallel;
pub mod paths;
pub mod presence;
pub mod process;
pub mod processes;
pub mod program;
pub mod readers;
pub mod text;
pub mod unsupported;
pub mod variables;
pub mod waiting;
pub mod whole_file;
