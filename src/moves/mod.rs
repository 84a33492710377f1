//! What users ask for: moving one session or a project, and undoing that. All of it goes through
//! [`runner`], which runs plans in batches and repoints the forks.

pub(crate) mod forks;
pub(crate) mod history;
pub(crate) mod mover;
mod open_session;
pub(crate) mod project;
pub(crate) mod recover;
pub(crate) mod report;
pub(crate) mod runner;
pub(crate) mod undo;
