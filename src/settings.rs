//! The user's settings, `<agent dir>/pi-cwd.json`. A project has none, so it cannot grant itself anything.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::Code;
use crate::paths;
use crate::text::show;

pub const FILE_NAME: &str = "pi-cwd.json";

#[derive(Debug, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    pub keep_cache: bool,
    pub chdir: bool,
    pub agent_tool: bool,
    pub allow: Vec<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { keep_cache: false, chdir: true, agent_tool: false, allow: Vec::new() }
    }
}

impl Settings {
    pub fn load(agent_dir: &Path) -> Result<Self> {
        let file = agent_dir.join(FILE_NAME);
        let mut settings: Self = if file.exists() { read_json(&file)? } else { Self::default() };
        for dir in &mut settings.allow {
            *dir = paths::expand_home(dir);
            if !dir.is_absolute() {
                let cause = format!("{}: \"{}\" in \"allow\" is a relative path", show(&file), show(&dir));
                bail!(Code::InvalidInput.because(cause).hint("start it with / or ~/"));
            }
        }
        Ok(settings)
    }
}

/// Reads a JSON object that a person wrote. An empty file is an empty object.
pub fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let bytes = fs_err::read(file)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    parse_json(if text.trim().is_empty() { "{}" } else { &text }, &show(file))
}

pub fn parse_json<T: DeserializeOwned>(text: &str, origin: &str) -> Result<T> {
    // serde would take a list for the fields in their order.
    if !text.trim_start().starts_with('{') {
        bail!(
            Code::InvalidInput
                .because(format!("{origin}: expected a JSON object, with no comment or other text before its {{"))
        );
    }
    serde_json::from_str(text).map_err(|cause| Code::InvalidInput.because(format!("{origin}: {cause}")).into())
}
