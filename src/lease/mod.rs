//! Which pi has a session open, and requests from the shell to that pi.
//!
//! This is the writing side of the leases. [`crate::session::open`] reads them.

pub mod ask;
pub mod holder;
pub mod inbox;
pub mod request;
pub mod stale;
pub mod unleased;
pub mod working;
