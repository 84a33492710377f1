//! How pi was started, and whether its process can follow the session to another directory.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::paths::expand_home;
use crate::session::store::AGENT_DIR_VAR;
use crate::text::quote;

/// pi reads these again for each session, against the process's directory. Paths given to
/// `--extension`, `--skill` and the like it resolves once, at its start.
const LATE_FLAGS: [&str; 2] = ["--system-prompt", "--append-system-prompt"];
const LATE_VARIABLES: [&str; 2] = [AGENT_DIR_VAR, "PI_PACKAGE_DIR"];

/// The first line of input. Not arguments, which anyone can list: pi's may hold an API key.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Launch {
    pub dir: PathBuf,
    pub pid: u32,
    /// pi's arguments. `None` in a program that embeds pi, and may run several sessions at once.
    pub args: Option<Vec<String>>,
}

impl Launch {
    pub fn is_cli(&self) -> bool {
        self.args.is_some()
    }

    pub fn session_dir_flag(&self) -> Option<&Path> {
        self.values_of("--session-dir").last().map(Path::new)
    }

    pub fn agent_dir_flag(&self) -> Option<&Path> {
        self.values_of("--agent-dir").last().map(Path::new)
    }

    fn values_of(&self, flag: &str) -> impl Iterator<Item = &str> {
        let args = self.args.as_deref().unwrap_or_default().split(|arg| arg == "--").next().unwrap_or_default();
        args.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str())
    }

    /// A flag or variable that would mean something else in `to` than it does in `from`.
    pub fn tied_to_directory(&self, from: &Path, to: &Path) -> Option<String> {
        let is_relative = |value: &str| !value.is_empty() && expand_home(Path::new(value)).is_relative();
        // These flags take a file's name or the text itself, whichever exists.
        let names_a_file = |value: &str| is_relative(value) && (from.join(value).exists() || to.join(value).exists());
        let flag = |flag: &str| {
            self.values_of(flag).find(|value| names_a_file(value)).map(|value| format!("{flag} {}", quote(value)))
        };
        let variable = |name: &str| {
            std::env::var(name).ok().filter(|value| is_relative(value)).map(|value| format!("{name}={}", quote(value)))
        };
        LATE_FLAGS
            .into_iter()
            .find_map(flag)
            .or_else(|| LATE_VARIABLES.into_iter().find_map(variable))
            .filter(|_| from != to)
    }
}
