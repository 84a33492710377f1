//! The earlier name of what is now in `command`.

pub use super::command::set_user_present;
