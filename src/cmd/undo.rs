use std::process::ExitCode;

use anyhow::Result;

use super::output::Output;
use super::report::{self, Ending};
use crate::cli::Change;
use crate::moves::undo;
use crate::session::Store;

pub fn run(store: &Store, change: &Change, out: Output) -> Result<ExitCode> {
    report::print(undo::undo(report::start(store, change, out)?)?, Ending::TotalOnly, out)
}
