//! The calling session's root, and the gates over it.
//!
//! Once sessions move, the process's directory is merely the workspace that happens to be visible.
//! Nothing here is cached or stored: each call reads the leases and headers as they are.

pub mod agent;
mod deny;
pub mod files;
pub mod gates;
pub mod policy;
mod root;

pub use self::root::{Root, resolve};
