//! One file for each subcommand: from arguments, through a library call, to output.

mod adopt;
mod complete;
mod completions;
mod directory;
mod dispatch;
mod doctor;
mod fs;
mod install;
mod ls;
mod mv;
mod output;
mod report;
mod root;
mod table;
mod undo;

pub use self::dispatch::{main, run};
pub use self::output::Output;
