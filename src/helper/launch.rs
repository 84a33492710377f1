//! The directory and the flags with which pi was started.

use std::path::{Path, PathBuf};

use crate::environment::credential_files::is_relative;
use crate::system::text::quote;
use crate::trust;

/// pi reads these again for each session, against the process's directory. Paths given to
/// `--extension`, `--skill` and the like it resolves once, at its start.
const REREAD_PATH_FLAGS: [&str; 2] = ["--system-prompt", "--append-system-prompt"];
/// pi repeats these as they were typed in the command by which a terminal restores it.
const REPEATED_PATH_FLAGS: [&str; 5] = ["--extension", "-e", "--skill", "--prompt-template", "--theme"];

pub struct Launch {
    pub dir: PathBuf,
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

    fn flags(&self) -> &[String] {
        self.args.as_deref().unwrap_or_default().split(|arg| arg == "--").next().unwrap_or_default()
    }

    fn values_of(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.flags().windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str())
    }

    /// Whether pi was told to continue the latest session.
    pub fn continues(&self) -> bool {
        self.flags().iter().any(|flag| flag == "--continue" || flag == "-c")
    }

    /// Whether pi trusts every project that it enters.
    pub fn approves(&self) -> bool {
        self.trust_flag() == Some(true)
    }

    pub fn trust_flag(&self) -> Option<bool> {
        trust::flag::decision(self.flags().iter().map(String::as_str))
    }

    /// Whether pi's flags would mean something else if it were started with them in another directory.
    pub fn has_cwd_dependent_flag(&self) -> bool {
        // `npm:` and the like name a package.
        let is_path = |value: &str| is_relative(value) && !value.contains(':');
        self.approves()
            || REPEATED_PATH_FLAGS.iter().any(|flag| self.values_of(flag).any(is_path))
            || REREAD_PATH_FLAGS
                .iter()
                .any(|flag| self.values_of(flag).any(|value| is_relative(value) && self.dir.join(value).exists()))
    }

    pub fn relative_file_flag(&self, from: &Path, to: &Path) -> Option<String> {
        // These flags take a file's name or the text itself, whichever exists.
        let names_a_file = |value: &str| is_relative(value) && (from.join(value).exists() || to.join(value).exists());
        let flag = |flag: &str| {
            self.values_of(flag).find(|value| names_a_file(value)).map(|value| format!("{flag} {}", quote(value)))
        };
        REREAD_PATH_FLAGS.into_iter().find_map(flag)
    }
}
