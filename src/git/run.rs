//! Running git.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::product::system::error::Code;
use crate::product::system::program;

/// For a question that only makes a suggestion or a notice better.
pub(crate) const QUICK: Duration = Duration::from_secs(2);
/// For work that the user asked for. Checking out a large repository takes minutes, and Esc stops it.
pub(crate) const SLOW: Duration = Duration::from_secs(600);

/// What git printed. `None` if it failed, is not installed, or was slow.
pub(crate) fn ask(dir: &Path, args: &[&str]) -> Option<String> {
    run_within(dir, args, QUICK).ok()
}

/// What git printed. If git refuses, the error is in its words.
pub(crate) fn git(dir: &Path, args: &[&str]) -> Result<String> {
    run_within(dir, args, SLOW)
}

pub(crate) fn run_within(dir: &Path, args: &[&str], deadline: Duration) -> Result<String> {
    let mut git = program::command("git");
    git.args(args).current_dir(dir).env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0");
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
        git.env_remove(variable);
    }
    let finished = program::run(&mut git, deadline).context("cannot run git")?;
    if !finished.succeeded {
        bail!(Code::Refused.because(format!("git: {}", finished.stderr.trim())));
    }
    Ok(finished.stdout)
}
