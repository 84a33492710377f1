//! The released public API, used as a dependent crate uses it. This stops compiling if a path or a shape changes.
//!
//! The functions whose names start with `_` are never run: it is enough that they compile.

#![allow(clippy::type_complexity)]

#[macro_use]
#[allow(dead_code, reason = "only functions that are never run use it")]
mod shapes;

mod cli;
mod host;
mod plumbing;
mod relocate;
mod roots_and_install;
mod scratch;
mod session;
mod target;
mod transaction;
