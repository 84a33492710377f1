//! The helper: the process that one pi keeps beside it, and speaks to in JSON lines.
//!
//! It holds the leases, decides what `/cwd` means, words the notices and performs the moves. The
//! extension only does what needs pi's API. End of input means that pi is gone.

mod adopt;
mod answer;
mod arrival;
mod closing;
pub mod command;
mod decide;
mod follow;
pub mod launch;
mod line;
mod live;
mod names;
mod opening;
mod pipe;
mod project_trust;
mod protocol;
mod protocol_1;
mod questions;
mod seats;
mod serve;
mod state;
mod tab;
#[cfg(test)]
mod typescript;
mod whereabouts;
mod worktree;

pub use self::serve::serve;
