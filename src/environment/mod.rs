//! How the environment changes when a session goes from one directory to another. No value is shown, or written to a file.
//!
//! After a move, nothing of the old project acts on the new one unless we have named it, and nothing of the new
//! one reaches the model's credentials.

mod change;
mod direnv;
mod keep;
pub mod key_files;
mod leftovers;
mod mise;
mod names;
mod tool;
mod virtualenv;

pub use self::change::{EnvironmentMemory, Route, change};
pub use self::keep::{Keep, KeyProvider};
