//! What users ask for: moving sessions or a project, adopting what was left behind, and undoing that.
//! All of it goes through [`runner`], which runs plans in batches and repoints the forks.

pub mod departures;
pub mod forks;
pub mod last_command;
pub mod mover;
pub mod open_session;
pub mod recover;
pub mod report;
pub mod runner;
pub mod several;
pub mod shorter;
