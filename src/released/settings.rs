//! The settings that the first release had.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::product::config::settings as today;
pub use crate::product::config::settings::{FILE_NAME, parse_json, read_json};

#[derive(Debug, Deserialize)]
#[serde(from = "today::Settings")]
pub struct Settings {
    pub keep_cache: bool,
    pub chdir: bool,
    pub agent_tool: bool,
    pub allow: Vec<PathBuf>,
}

impl From<today::Settings> for Settings {
    fn from(today::Settings { keep_cache, chdir, agent_tool, allow, .. }: today::Settings) -> Self {
        Self { keep_cache, chdir, agent_tool, allow }
    }
}

impl Default for Settings {
    fn default() -> Self {
        today::Settings::default().into()
    }
}

impl Settings {
    pub fn load(agent_dir: &Path) -> anyhow::Result<Self> {
        today::Settings::load(agent_dir).map(Self::from)
    }

    pub(super) fn to_todays(&self) -> today::Settings {
        let Self { keep_cache, chdir, agent_tool, .. } = *self;
        today::Settings { keep_cache, chdir, agent_tool, allow: self.allow.clone(), ..Default::default() }
    }
}
