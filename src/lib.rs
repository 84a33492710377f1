//! Moves a session of the pi coding agent to another working directory.
//!
//! This library is the inside of the `pi-cwd` binary and makes no promise of stability. The
//! command line and its JSON output do. `docs/architecture.md` is the map.

pub mod atomic;
pub mod cli;
pub mod cmd;
pub mod error;
pub mod host;
pub mod install;
pub mod paths;
pub mod relocate;
pub mod roots;
pub mod session;
pub mod settings;
pub mod target;
pub mod text;
