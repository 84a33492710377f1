//! How a hint spells the command `pi-cwd`, so that it runs as printed. After `pi install` the shell has no such
//! command, and `--agent-dir` or `--session-dir` has to be repeated.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::text::quote;

const NAME: &str = "pi-cwd";

static STORE: OnceLock<(PathBuf, String)> = OnceLock::new();
static COMMAND: OnceLock<String> = OnceLock::new();

/// Names the store that this process works on: its agent dir, and the flags that lead to it.
pub fn set_store(agent_dir: &Path, flags: &str) {
    STORE.get_or_init(|| (agent_dir.to_owned(), flags.to_owned()));
}

/// The start of a command in a hint, as the user has to type it: `format!("{PI_CWD} undo")`.
pub const PI_CWD: OwnCommand = OwnCommand;

pub struct OwnCommand;

impl fmt::Display for OwnCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((agent_dir, flags)) = STORE.get() else { return f.write_str(NAME) };
        f.write_str(COMMAND.get_or_init(|| format!("{} {flags}", program(agent_dir)).trim_end().to_owned()))
    }
}

fn program(agent_dir: &Path) -> String {
    // Our extension and npx add such folders to `PATH`, but only for the processes that they start.
    let is_on_temporary_path =
        |file: &Path| file.starts_with(agent_dir) || file.iter().any(|name| name == "node_modules");
    let is_on_path = which::which_all(NAME).is_ok_and(|mut found| found.any(|file| !is_on_temporary_path(&file)));
    match std::env::current_exe() {
        Ok(program) if !is_on_path => quote(program),
        _ => NAME.to_owned(),
    }
}
