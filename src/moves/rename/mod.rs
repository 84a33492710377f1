//! Moving the sessions of a directory that was renamed, and what follows them.

mod attempt;
mod backups;
mod copies;
pub(crate) mod followers;
mod members;
pub(crate) mod project;
pub(crate) mod renames;
pub(crate) mod renaming;
pub(crate) mod trust_decisions;
mod trust_file;
