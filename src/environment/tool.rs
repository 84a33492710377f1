//! Running direnv and mise. Their output is never shown, because a project's file may print secrets.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::system::program::{self, Finished};
use crate::system::variables::{self, Variables};

pub const RETRY: &str = "`/cwd .`";
pub const TOO_LARGE: &str = "its variables are so large that no program could start";
const DEADLINE: Duration = Duration::from_secs(10);

/// The most that one variable may take, with its name. macOS limits only the sum.
const MAX_VARIABLE_BYTES: usize = if cfg!(windows) {
    32 << 10
} else if cfg!(target_os = "linux") {
    128 << 10
} else {
    MAX_TOTAL_BYTES
};
/// macOS allows 1 MiB and Linux usually 2, for the variables and a command's arguments together.
const MAX_TOTAL_BYTES: usize = 768 << 10;

pub struct Tool(PathBuf);

impl Tool {
    /// Searches the earlier values of `PATH` too, since the tool may be only on the one that has just been unloaded.
    pub fn find(name: &str, variables: &Variables) -> Option<Self> {
        let given = variables::value_in(variables, "PATH").map(str::to_owned);
        program::find(name, [given, variables::get("PATH"), std::env::var("PATH").ok()].into_iter().flatten()).map(Self)
    }

    pub fn run(&self, args: &[&str], variables: &Variables, dir: &Path) -> Result<Finished> {
        let mut tool = program::command(&self.0);
        program::run(tool.args(args).current_dir(dir).env_clear().envs(variables).env("PWD", dir), DEADLINE)
    }
}

/// `variables` with `changes` made. Fails if no program could be started with them, not even the one that unloads them.
pub fn changed(
    variables: &Variables,
    changes: impl IntoIterator<Item = (String, Option<String>)>,
) -> Result<Variables> {
    let mut after = variables.clone();
    variables::apply(&mut after, changes);
    let sizes = after.iter().map(|(name, value)| name.len() + value.len() + "=\0".len());
    ensure!(sizes.clone().all(|size| size <= MAX_VARIABLE_BYTES) && sizes.sum::<usize>() <= MAX_TOTAL_BYTES, TOO_LARGE);
    Ok(after)
}
