//! What git is started with, whatever it is asked.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::checkout;
use crate::product::system::program;

/// For a question that only makes a suggestion or a notice better.
pub(crate) const QUICK: Duration = Duration::from_secs(2);
/// For work that the user asked for. Checking out a large repository takes minutes, and Esc stops it.
pub(crate) const SLOW: Duration = Duration::from_secs(600);

pub(super) fn git_in(dir: &Path) -> Command {
    let mut git = program::command("git");
    git.current_dir(dir).env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0");
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
        git.env_remove(variable);
    }
    // `--git-dir` would do as well, but it also turns off git's check of who owns the repository.
    if dir.join("HEAD").is_file() && checkout::is_bare(dir) {
        git.args(["-c", "safe.bareRepository=all"]);
    }
    git
}
