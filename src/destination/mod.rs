//! From typed text to a directory: reading it, checking it, completing it, and guessing what was meant.
//! It changes nothing but a cache of its own.

mod checked;
pub mod complete;
mod fit;
mod lookalike;
pub mod places;
mod recent;
pub mod renaming;
pub mod suggest;
mod tracked;
pub mod typed;

pub use self::checked::{Target, creatable};
