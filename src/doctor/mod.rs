//! Problems in a store, and fixing those that can be fixed without loss.

mod checks;
mod fragments;
mod problem;
mod repair;
mod survey;
mod unreadable;
pub mod vanished;

pub use self::checks::examine;
pub use self::problem::{Problem, ProblemKind};
pub use self::repair::fix;
