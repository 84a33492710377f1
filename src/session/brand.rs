//! The name of pi or of a rebranded fork, which decides its config folder and the names of its variables.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::system::whole_file;

pub const PACKAGE_DIR_VAR: &str = "PI_PACKAGE_DIR";
/// The scripts in its package by which pi is started.
pub const SCRIPTS: [&str; 4] = ["dist/bundle/cli.js", "dist/bundle/rpc-entry.js", "dist/cli.js", "dist/rpc-entry.js"];

/// The `piConfig` of a `package.json`.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Brand {
    /// Also the name of its command.
    pub name: String,
    /// The folder that holds its settings, in a project and in the home directory.
    pub config_dir: String,
}

impl Default for Brand {
    fn default() -> Self {
        Self { name: "pi".to_owned(), config_dir: ".pi".to_owned() }
    }
}

impl Brand {
    /// What the `package.json` in `dir` says, and pi's own names where it says nothing.
    pub fn of_package(dir: &Path) -> Self {
        Self::if_package(dir).unwrap_or_default()
    }

    /// `None` unless `dir` is the package of pi, or of a fork.
    pub fn if_package(dir: &Path) -> Option<Self> {
        let manifest: serde_json::Value =
            serde_json::from_str(&whole_file::text(&dir.join("package.json")).ok()??).ok()?;
        Self::deserialize(manifest.get("piConfig")?).ok()
    }

    /// For a shell command, which has no pi to ask.
    pub fn from_environment() -> Self {
        let dir = std::env::var_os(PACKAGE_DIR_VAR).filter(|dir| !dir.is_empty());
        dir.map(|dir| Self::of_package(Path::new(&dir))).unwrap_or_default()
    }

    /// The agent dir where no flag or variable names another.
    pub fn agent_dir_in(&self, home: &Path) -> PathBuf {
        home.join(&self.config_dir).join("agent")
    }

    pub fn agent_dir_variable(&self) -> String {
        format!("{}_CODING_AGENT_DIR", self.name.to_uppercase())
    }

    pub fn session_dir_variable(&self) -> String {
        format!("{}_CODING_AGENT_SESSION_DIR", self.name.to_uppercase())
    }
}
