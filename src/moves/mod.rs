//! What users ask for: moving sessions or a project, adopting what was left behind, and undoing that.
//! All of it goes through [`runner`], which runs plans in batches and repoints the forks.

pub(crate) mod adopt;
pub(crate) mod departures;
pub(crate) mod forks;
pub(crate) mod mover;
mod open_session;
pub(crate) mod recover;
pub(crate) mod rename;
pub(crate) mod report;
pub(crate) mod runner;
pub(crate) mod several;
mod shorter;
pub(crate) mod sidecars;
pub(crate) mod trust_changes;
pub(crate) mod undo;
