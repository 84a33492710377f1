//! `/cwd --done`: [`ask`] checks and asks, and [`end`] moves the sessions and removes.
//! [`stash`] is the last step of `--move-changes`.

pub mod ask;
pub mod end;
