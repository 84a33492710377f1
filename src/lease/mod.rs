//! Which pi has a session open, and requests from the shell to that pi.
//!
//! This is the writing side of the leases. [`crate::product::session::open`] reads them.

pub(crate) mod ask;
pub(crate) mod holder;
pub(crate) mod inbox;
pub(crate) mod request;
pub(crate) mod stale;
