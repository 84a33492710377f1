//! The steps of opening a session and of moving it, which pi takes part in.

pub(crate) mod closing;
pub(crate) mod follow;
pub(crate) mod live;
pub(crate) mod opening;
