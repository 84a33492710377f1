//! Running git.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};

pub use super::launch::{QUICK, SLOW};
use super::{launch, pull_request_mark};
use crate::system::error::Code;
use crate::system::program::{self, Finished};

/// git in `dir`, for a caller that has more to set than arguments, or that streams the output.
/// In a pull request's checkout it runs no hook.
pub fn command(dir: &Path) -> Command {
    let mut git = launch::git_in(dir);
    if pull_request_mark::around(dir).is_some() {
        pull_request_mark::without_hooks(&mut git);
    }
    git
}

/// What git printed. `None` if it failed, is not installed, or was slow.
pub fn ask(dir: &Path, args: &[&str]) -> Option<String> {
    run_within(dir, args, QUICK).ok()
}

/// What git printed. If git refuses, the error is in its words.
pub fn git(dir: &Path, args: &[&str]) -> Result<String> {
    run_within(dir, args, SLOW)
}

pub fn run_within(dir: &Path, args: &[&str], deadline: Duration) -> Result<String> {
    output(command(dir).args(args), deadline)
}

/// Runs a [`command`].
pub fn output(git: &mut Command, deadline: Duration) -> Result<String> {
    let finished = program::run(git, deadline).context("cannot run git")?;
    ensure_success(&finished)?;
    Ok(finished.stdout)
}

pub fn ensure_success<T>(finished: &Finished<T>) -> Result<()> {
    if !finished.succeeded {
        bail!(Code::Refused.because(format!("git: {}", finished.stderr.trim())));
    }
    Ok(())
}
