use std::process::ExitCode;

use anyhow::Result;

use super::{Output, report};
use crate::cli::Change;
use crate::moves::undo;
use crate::session::Store;

pub fn run(store: &Store, change: &Change, out: Output) -> Result<ExitCode> {
    report::print(undo::undo(report::start(store, change, out)?)?, out)
}
