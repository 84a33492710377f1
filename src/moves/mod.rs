//! What users ask for: moving sessions or a project, adopting what was left behind, and undoing that.
//! All of it goes through [`runner`], which runs plans in batches and repoints the forks.

pub(crate) mod adopt;
mod backups;
mod copies;
pub(crate) mod forks;
pub(crate) mod history;
mod identity;
mod members;
pub(crate) mod mover;
pub(crate) mod old_path;
mod open_session;
pub(crate) mod places;
pub(crate) mod project;
pub(crate) mod recover;
pub(crate) mod renames;
mod renaming;
pub(crate) mod report;
pub(crate) mod runner;
mod scan;
pub(crate) mod several;
pub(crate) mod trust_decisions;
mod trust_file;
pub(crate) mod undo;
