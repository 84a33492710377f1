//! Moving a list of sessions, which `mv`, `adopt` and `undo` all come down to. Start at [`mover`]. It hands batches of
//! plans to [`runner`], which runs them and repoints the forks.

pub mod departures;
mod exposure;
pub mod forks;
pub mod last_command;
pub mod mover;
pub mod open_session;
pub mod recover;
pub mod report;
pub mod runner;
