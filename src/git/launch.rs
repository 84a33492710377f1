//! What git is started with, whatever it is asked.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::checkout;
use crate::system::program;

/// For a question that only makes a suggestion or a notice better.
pub const QUICK: Duration = Duration::from_secs(2);
/// For work that the user asked for. Checking out a large repository takes minutes, and Esc stops it.
pub const SLOW: Duration = Duration::from_secs(600);

static IS_USER_PRESENT: AtomicBool = AtomicBool::new(false);

/// git has no terminal to ask for a password on. It may open a window for that only if somebody is there to see it.
pub fn set_user_present(is_present: bool) {
    IS_USER_PRESENT.store(is_present, Relaxed);
}

pub fn git_in(dir: &Path) -> Command {
    let mut git = program::command("git");
    git.current_dir(dir).env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0");
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
        git.env_remove(variable);
    }
    if !IS_USER_PRESENT.load(Relaxed) {
        git.envs([("GIT_ASKPASS", ""), ("SSH_ASKPASS", "false"), ("GCM_INTERACTIVE", "never")]);
    }
    // On Windows, ssh would ask on a console that is hidden.
    if !IS_USER_PRESENT.load(Relaxed) || cfg!(windows) {
        git.env("SSH_ASKPASS_REQUIRE", "force");
    }
    // `--git-dir` would do as well, but it also turns off git's check of who owns the repository.
    if dir.join("HEAD").is_file() && checkout::is_bare(dir) {
        git.args(["-c", "safe.bareRepository=all"]);
    }
    git
}
