//! The helper: the process that one pi keeps beside it, and speaks to in JSON lines.
//!
//! It holds the leases, decides what `/cwd` means, words the notices and performs the moves. The
//! extension only does what needs pi's API. End of input means that pi is gone.

mod answer;
mod edit_guard;
pub mod launch;
mod notices;
pub mod request;
mod seats;
mod serve;
mod state;
mod steps;
mod ties;
mod wire;

pub use self::serve::serve;
