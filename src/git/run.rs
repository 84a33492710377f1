//! The earlier names of what is now in `command`.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use super::command;
pub use super::command::{QUICK, SLOW, ensure_success};
use crate::system::program;

pub fn command(dir: &Path) -> Command {
    command::git(dir, &[]).with_hooks().command().unwrap_or_else(|_| Command::new(""))
}

pub fn ask(dir: &Path, args: &[&str]) -> Option<String> {
    run_within(dir, args, QUICK).ok()
}

pub fn git(dir: &Path, args: &[&str]) -> Result<String> {
    run_within(dir, args, SLOW)
}

pub fn run_within(dir: &Path, args: &[&str], deadline: Duration) -> Result<String> {
    command::git(dir, args).with_hooks().within(deadline).text()
}

pub fn output(git: &mut Command, deadline: Duration) -> Result<String> {
    let finished = program::run(git, deadline).context("cannot run git")?;
    ensure_success(&finished)?;
    Ok(finished.stdout)
}
