//! From typed text to a directory: reading it, checking it, completing it, and guessing what was meant.
//! It changes nothing.

mod checked;
pub(crate) mod complete;
mod lookalike;
pub(crate) mod places;
mod recent;
pub(crate) mod suggest;
pub(crate) mod typed;

pub use self::checked::{Target, creatable};
