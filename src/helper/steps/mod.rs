//! The steps of opening a session and of moving it, which pi takes part in.

pub mod closing;
pub mod follow;
pub mod live;
pub mod opening;
pub mod relative_paths;
