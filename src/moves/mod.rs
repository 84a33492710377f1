//! What users ask for: moving sessions or a project, adopting what was left behind, and undoing that.
//! All of it goes through [`runner`], which runs plans in batches and repoints the forks.

pub mod adopt;
pub mod departures;
pub mod forks;
pub mod mover;
mod open_session;
pub mod recover;
pub mod rename;
pub mod report;
pub mod runner;
pub mod several;
mod shorter;
pub mod sidecars;
pub mod trust_changes;
pub mod undo;
