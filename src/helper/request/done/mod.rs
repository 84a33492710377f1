//! `/cwd --done`: [`ask`] checks and asks, and [`end`] moves the sessions, checks again and removes.
//! [`list`] is `/cwd --worktree` without a branch, and [`stash`] the last step of `--move-changes`.

pub mod ask;
pub mod end;
pub mod list;
pub mod stash;
