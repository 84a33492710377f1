//! From typed text to a directory: reading it, checking it, completing it, and guessing what was meant.
//! It changes nothing but a cache of its own.

mod checked;
pub(crate) mod complete;
mod fit;
mod lookalike;
pub(crate) mod places;
mod recent;
pub(crate) mod suggest;
mod tracked;
pub(crate) mod typed;

pub use self::checked::{Target, creatable};
