//! How the environment changes when a session goes from one directory to another. No value is shown, or written to a file.
//!
//! After a move, commands get what a shell in the target would: `shell.rs` has the steps. Nothing of the new project
//! reaches the model's credentials, which pi keeps for itself: `change.rs` divides the two.

mod change;
mod conda;
pub mod credential_files;
mod direnv;
mod git_dir;
mod keep;
pub mod key_files;
mod leftovers;
mod mcp;
mod mise;
mod names;
mod old_project;
pub mod resume;
mod search_paths;
mod set_aside;
mod shell;
mod shims;
mod tool;
mod virtualenv;

pub use self::change::{EnvironmentState, Present, change, guard_at_start};
pub use self::keep::KeyProvider;
pub use self::shell::Route;
