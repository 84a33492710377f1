//! A fork of pi has another name, and with it another config folder and other variables.

use std::path::Path;

use serde_json::Value;

use crate::system::whole_file;

#[derive(Clone, Debug)]
pub struct Brand {
    /// Also the name of its command.
    pub name: String,
    /// The folder that holds its settings, in a project and in the home directory.
    pub config_dir: String,
}

impl Brand {
    /// What the `package.json` in `dir` says, and pi's own names where it says nothing.
    pub fn of_package(dir: &Path) -> Self {
        let manifest = whole_file::text(&dir.join("package.json")).ok().flatten().unwrap_or_default();
        Self::of_manifest(&serde_json::from_str(&manifest).unwrap_or_default())
    }

    /// For a shell command, which has no pi to ask.
    pub fn from_environment() -> Self {
        match std::env::var_os("PI_PACKAGE_DIR").filter(|dir| !dir.is_empty()) {
            Some(dir) => Self::of_package(Path::new(&dir)),
            None => Self::of_manifest(&Value::Null),
        }
    }

    fn of_manifest(manifest: &Value) -> Self {
        let text = |key: &str, default: &str| manifest["piConfig"][key].as_str().unwrap_or(default).to_owned();
        Self { name: text("name", "pi"), config_dir: text("configDir", ".pi") }
    }

    pub fn agent_dir_variable(&self) -> String {
        format!("{}_CODING_AGENT_DIR", self.name.to_uppercase())
    }

    pub fn session_dir_variable(&self) -> String {
        format!("{}_CODING_AGENT_SESSION_DIR", self.name.to_uppercase())
    }
}
