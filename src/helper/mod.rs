//! The helper: the process that one pi keeps beside it, and speaks to in JSON lines.
//!
//! It holds the leases, decides what `/cwd` means, words the notices and performs the moves. The
//! extension only does what needs pi's API. End of input means that pi is gone.

mod edit_guard;
pub mod launch;
mod notices;
pub mod pipe;
pub mod protocol;
pub mod request;
mod seats;
mod serve;
pub mod server;
mod sorters;
mod state;
mod steps;

pub use self::serve::serve;
