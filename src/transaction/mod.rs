//! The one place that changes session files. It knows nothing of forks, undo or batches.
//!
//! Every change is a [`plan::Plan`] run through a [`Transaction`]. The rule behind the transaction is
//! that two copies of a session never both grow, so whoever finds two can always tell which one
//! holds everything. Nothing is deleted outside [`erase`].

mod assess;
pub mod backup;
mod deferred_close;
pub mod disk;
pub mod erase;
pub mod journal;
pub mod live;
pub mod lock;
mod outcome;
pub mod plan;
mod replace;
mod sequence;
pub mod sidecars;
pub mod step;
mod tail;
pub mod waiting_sidecars;

pub use self::outcome::Outcome;
pub use self::sequence::{Action, Settled, Transaction, ensure_closed};
