//! The user's settings, `<agent dir>/pi-cwd.json`. A project has none, so it cannot grant itself anything.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::product::system::error::Code;
use crate::product::system::paths;
use crate::product::system::text::show;

pub const FILE_NAME: &str = "pi-cwd.json";

#[derive(Debug, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Settings {
    pub(crate) keep_cache: bool,
    pub(crate) chdir: bool,
    pub(crate) environment: bool,
    pub(crate) agent_tool: bool,
    pub(crate) allow: Vec<PathBuf>,
    pub(crate) trust_worktrees: bool,
    pub(crate) worktree_dir: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            keep_cache: false,
            chdir: true,
            environment: true,
            agent_tool: false,
            allow: Vec::new(),
            trust_worktrees: false,
            worktree_dir: "../{repo}-{branch}".to_owned(),
        }
    }
}

impl Settings {
    pub(crate) fn load(agent_dir: &Path) -> Result<Self> {
        let file = agent_dir.join(FILE_NAME);
        let mut settings: Self = if file.exists() { read_json(&file)? } else { Self::default() };
        let unknown = settings.worktree_dir.replace("{repo}", "").replace("{branch}", "").contains('{');
        if unknown || !settings.worktree_dir.contains("{branch}") {
            let cause = format!("{}: \"worktreeDir\" must have {{branch}} in it, and may have {{repo}}", show(&file));
            bail!(Code::InvalidInput.because(cause).hint("for example: \"~/worktrees/{repo}/{branch}\""));
        }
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
