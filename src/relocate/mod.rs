//! The one place that changes session files.
//!
//! Every change is a [`plan::Plan`] run through a [`transaction::Transaction`]. The rule behind the
//! transaction is that two copies of a session never both grow, so whoever finds two can always
//! tell which one holds everything. Nothing is deleted outside [`erase`].

mod aside;
pub mod batch;
mod disk;
pub mod doctor;
pub mod erase;
pub mod forks;
pub mod interrupt;
pub mod journal;
pub mod lease;
pub mod plan;
pub mod project;
pub mod recover;
pub mod report;
pub mod request;
mod sidecars;
pub mod step;
mod tail;
pub mod transaction;
pub mod undo;
