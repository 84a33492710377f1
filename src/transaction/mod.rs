//! The one place that changes session files. It knows nothing of forks, undo or batches.
//!
//! Every change is a [`plan::Plan`] run through a [`Transaction`]. The rule behind the transaction is
//! that two copies of a session never both grow, so whoever finds two can always tell which one
//! holds everything. Nothing is deleted outside [`erase`].

mod assess;
pub(crate) mod backup;
mod deferred_close;
pub(crate) mod disk;
pub(crate) mod erase;
pub(crate) mod journal;
pub(crate) mod left_behind;
pub(crate) mod live;
pub(crate) mod lock;
mod outcome;
pub(crate) mod plan;
mod replace;
mod sequence;
pub(crate) mod sidecars;
pub(crate) mod step;
mod tail;
mod writeback;

pub(crate) use self::outcome::Outcome;
pub(crate) use self::sequence::{Settled, Transaction};
pub use self::sequence::{Way, ensure_closed};
