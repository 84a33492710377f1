use std::process::ExitCode;

use anyhow::Result;

use super::args::Change;
use super::output::Output;
use super::report::{self, Ending};
use crate::session::Store;
use crate::undo::reverse;

pub fn run(store: &Store, change: &Change, out: Output) -> Result<ExitCode> {
    report::print(&reverse::undo(report::start(store, change, out)?)?, Ending::TotalOnly, out)
}
