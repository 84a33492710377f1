//! The user's settings, `<agent dir>/pi-cwd.json`. A project has none, so it cannot grant itself anything.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::system::error::Code;
use crate::system::text::show;
use crate::system::{paths, whole_file};

pub const FILE_NAME: &str = "pi-cwd.json";
const MAX_MIB: u64 = 1;

#[derive(Debug, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    pub keep_cache: bool,
    pub chdir: bool,
    pub environment: bool,
    pub agent_tool: bool,
    pub allow: Vec<PathBuf>,
    pub trust_worktrees: Option<bool>,
    pub worktree_dir: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            keep_cache: false,
            chdir: true,
            environment: true,
            agent_tool: false,
            allow: Vec::new(),
            trust_worktrees: None,
            worktree_dir: "../{repo}-{branch}".to_owned(),
        }
    }
}

impl Settings {
    pub fn load(agent_dir: &Path) -> Result<Self> {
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
    let bytes = whole_file::read_up_to(MAX_MIB, fs_err::File::open(file)?, file)?;
    let text = whole_file::decode(&bytes);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_every_setting() {
        let page = include_str!("../../docs/commands.md");
        let refusal = serde_json::from_str::<Settings>(r#"{"?": 0}"#).unwrap_err().to_string();
        let settings: Vec<_> = refusal.split('`').skip(3).step_by(2).collect();
        assert!(
            !settings.is_empty() && settings.iter().all(|name| page.contains(&format!("| `{name}` |"))),
            "{settings:?}"
        );
    }

    #[test]
    fn settings_as_editors_save_them() {
        let dir = tempfile::tempdir().unwrap();
        let allowed = dir.path().join("项目");
        let typed = serde_json::json!({ "keepCache": true, "chdir": false, "agentTool": true, "allow": [allowed] });
        let text = &*format!("{typed:#}").replace('\n', "\r\n");
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let load = |bytes: Vec<u8>| {
            std::fs::write(dir.path().join("pi-cwd.json"), bytes).unwrap();
            Settings::load(dir.path())
        };
        for bytes in [text.into(), format!("\u{feff}{text}").into(), utf16] {
            let settings = load(bytes).unwrap();
            assert_eq!(
                (settings.keep_cache, settings.chdir, settings.agent_tool, settings.allow),
                (true, false, true, vec![allowed.clone()])
            );
        }
        assert!(load(b"\n".into()).unwrap().chdir);
        for (bad, cause) in [
            (r#"{"allow": ["src"]}"#, "relative path"),
            (r#"{"chdir": "no"}"#, "expected a boolean at line 1"),
            (r#"{"chdir": true,}"#, "trailing comma"),
            ("[true]", "object"),
        ] {
            assert!(load(bad.into()).unwrap_err().to_string().contains(cause), "{bad}");
        }
    }
}
