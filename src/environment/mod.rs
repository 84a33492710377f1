//! How the environment changes when a session goes from one directory to another. No value is shown, or written to a file.
//!
//! After a move, pi's process has what a shell in the target would: `shell.rs` has the steps. The model's own calls
//! keep the variables that they had: `change.rs` works out both.

mod account;
mod change;
mod conda;
pub mod credential_files;
mod direnv;
mod git_dir;
pub mod key_files;
mod leftovers;
mod mise;
mod model_names;
mod names;
mod old_project;
pub mod resume;
mod search_paths;
mod set_aside;
mod shell;
mod shims;
mod tool;
mod virtualenv;

pub use self::change::{EnvironmentChange, EnvironmentState, change, variables_at_start};
pub use self::model_names::KeyProvider;
pub use self::shell::Route;
