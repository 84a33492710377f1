//! Hints name the command `pi-cwd`, and have to run as they are printed. After `pi install` the shell
//! has no such command, and a store that was named by a flag has to be named again.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::text::quote;

const NAME: &str = "pi-cwd";
const SUBCOMMANDS: [&str; 8] = ["adopt", "doctor", "install", "ls", "mv", "resume", "undo", "uninstall"];

static STORE: OnceLock<(PathBuf, String)> = OnceLock::new();
static COMMAND: OnceLock<String> = OnceLock::new();

/// Names the store that this process works on: its agent dir, and the flags that lead to it.
pub fn work_on(agent_dir: &Path, flags: &str) {
    STORE.get_or_init(|| (agent_dir.to_owned(), flags.to_owned()));
}

/// `text` with each `pi-cwd SUBCOMMAND` spelled as the user has to type it.
pub fn spell_out(text: &str) -> String {
    let (mut spelled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("pi-cwd ") {
        spelled += before;
        let starts_a_word = spelled.is_empty() || spelled.ends_with([' ', '`']);
        let next_word = after.split(|c: char| !c.is_ascii_lowercase()).next().unwrap_or_default();
        match STORE.get().filter(|_| starts_a_word && SUBCOMMANDS.contains(&next_word)) {
            Some((agent_dir, flags)) => spelled += COMMAND.get_or_init(|| format!("{} {flags}", program(agent_dir))),
            None => spelled += "pi-cwd ",
        }
        rest = after;
    }
    spelled + rest
}

fn program(agent_dir: &Path) -> String {
    // Our extension and npx add such folders to `PATH`, but only for the processes that they start.
    let is_borrowed = |folder: &Path| folder.starts_with(agent_dir) || folder.iter().any(|name| name == "node_modules");
    let has_command = |folder: &Path| {
        ["", std::env::consts::EXE_SUFFIX].iter().any(|end| folder.join(format!("{NAME}{end}")).is_file())
    };
    let path = std::env::var_os("PATH").unwrap_or_default();
    match std::env::current_exe() {
        Ok(program) if !std::env::split_paths(&path).any(|folder| !is_borrowed(&folder) && has_command(&folder)) => {
            quote(program)
        }
        _ => NAME.to_owned(),
    }
}
