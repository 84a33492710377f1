//! `/cwd --done`: [`ask`] checks and asks, and [`end`] moves the sessions and removes.

pub mod ask;
pub mod end;
