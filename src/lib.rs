//! Moves a session of the pi coding agent to another working directory.
//!
//! This library is the inside of the `pi-cwd` binary; `docs/architecture.md` is the map. What is
//! public keeps its path and signature from one release to the next, and new items are not public.

// The released paths have names such as `cli` and `session`, and so do the product's own folders.
// This one level keeps the two apart, so that the product is free to change.
#[path = "product.rs"]
mod product;
mod released;

pub use self::released::*;
