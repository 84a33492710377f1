//! Moving the sessions of a directory that was renamed, and what follows them.

mod attempt;
mod backups;
mod copies;
pub mod followers;
mod members;
pub mod project;
pub mod renames;
pub mod renaming;
pub mod sidecars;
pub mod trust_decisions;
