//! The command line: [`args`] defines it, and one file for each subcommand goes from arguments to output.

mod adopt;
pub mod args;
mod complete;
mod completions;
mod directory;
mod dispatch;
mod doctor;
mod fs;
mod install;
mod ls;
mod mv;
mod mv_words;
mod output;
mod report;
mod resume;
mod root;
mod table;
mod tips;
mod typed_sessions;
mod undo;

pub use self::dispatch::main;
