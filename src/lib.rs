//! Moves a session of the pi coding agent to another working directory.
//!
//! This library is the inside of the `pi-cwd` binary; `docs/architecture.md` is the map. What is
//! public keeps its path and signature from one release to the next, and new items are not public.

pub mod atomic;
mod busy;
pub mod cli;
pub mod cmd;
mod doctor;
mod durable;
mod environment;
pub mod error;
pub mod host;
pub mod install;
mod interrupt;
mod lease;
mod moves;
mod own_command;
mod owner;
mod parallel;
pub mod paths;
mod process;
mod program;
mod released;
pub mod roots;
pub mod session;
pub mod settings;
pub mod target;
pub mod text;
mod transaction;
mod trust;
mod waiting;

pub use released::relocate;
