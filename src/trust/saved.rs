//! Which projects pi trusts, worked out as pi does it. Reads only.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::session::Store;
use crate::session::store::pi_settings;
use crate::system::paths::{self, Spelling};
use crate::system::text::show;
use crate::system::{old_path, whole_file};

/// The content of `trust.json`: for each directory, whether pi trusts it. pi allows `null`, which is no decision.
pub type TrustEntries = BTreeMap<String, Option<bool>>;

/// What in a project's config folder pi loads only if the project is trusted.
const NEEDS_TRUST: [&str; 8] =
    ["settings.json", "mcp.json", "extensions", "skills", "prompts", "themes", "SYSTEM.md", "APPEND_SYSTEM.md"];

/// What the config folder of `dir` has for pi to load.
pub fn in_config_folder(store: &Store, dir: &Path) -> Vec<&'static str> {
    let config = dir.join(&store.brand.config_dir);
    NEEDS_TRUST.into_iter().filter(|name| config.join(name).exists()).collect()
}

/// Whether `dir` has anything that pi loads only from a trusted project. If not, pi does not ask.
pub fn is_needed(store: &Store, dir: &Path) -> bool {
    let is_home = |dir: &Path| paths::home_dir().is_some_and(|home| paths::same_dir(&home, dir));
    !in_config_folder(store, dir).is_empty()
        || dir.ancestors().any(|dir| dir.join(".agents/skills").exists() && !is_home(dir))
}

pub fn file(store: &Store) -> PathBuf {
    store.agent_dir.join("trust.json")
}

pub fn read(store: &Store) -> Result<TrustEntries> {
    let file = file(store);
    let Some(text) = whole_file::text_as_pi_reads(&file)? else { return Ok(TrustEntries::new()) };
    serde_json::from_str(&text).with_context(|| format!("cannot read {}", show(&file)))
}

/// The saved decisions, found by any spelling of their directory.
#[derive(Clone)]
pub struct SavedTrust(HashMap<Spelling, bool>);

impl SavedTrust {
    pub fn of(entries: &TrustEntries) -> Self {
        // Of two spellings of one directory, the first counts.
        Self(entries.iter().rev().filter_map(|(dir, trusted)| Some((Spelling::of(dir), (*trusted)?))).collect())
    }

    pub fn insert(&mut self, dir: &str, trusted: bool) {
        self.0.insert(Spelling::of(dir), trusted);
    }

    /// The decision that was saved for `dir` itself.
    pub fn own(&self, dir: &str) -> Option<bool> {
        self.0.get(&Spelling::of(dir)).copied()
    }

    /// The decision that applies to `dir`, and the directory that it was saved for.
    pub fn nearest<'a>(&self, dir: &'a str) -> Option<(&'a str, bool)> {
        let root = Path::new(dir).ancestors().last().and_then(Path::to_str);
        old_path::ancestors(dir).chain(root).find_map(|above| Some((above, self.own(above)?)))
    }
}

/// What pi decides where no saved decision applies. `None` if it would ask.
pub fn by_default(store: &Store) -> Option<bool> {
    match pi_settings(&store.agent_dir.join("settings.json"))?["defaultProjectTrust"].as_str()? {
        "always" => Some(true),
        "never" => Some(false),
        _ => None,
    }
}

/// The saved decision that applies to the real path `dir`, and the directory that it was saved for.
/// Unlike in pi, one that was saved under a short name of Windows counts too.
pub fn saved(store: &Store, dir: &Path) -> Option<(PathBuf, bool)> {
    let entries = read(store).ok()?;
    let mut saved = SavedTrust::of(&entries);
    for (key, trusted) in entries.iter().filter(|(key, _)| cfg!(windows) && key.contains('~')) {
        let (Some(trusted), Ok(long)) = (*trusted, paths::real_on_drive(Path::new(key))) else { continue };
        let long = long.to_string_lossy();
        // Of two names that disagree, the refusal counts.
        saved.insert(&long, trusted && saved.own(&long) != Some(false));
    }
    saved.nearest(&dir.to_string_lossy()).map(|(above, trusted)| (above.into(), trusted))
}

/// What pi decides for `dir` without a flag. `None` if it would ask, or if its file is damaged and may hold a refusal.
pub fn decision(store: &Store, dir: &Path) -> Option<bool> {
    let saved = SavedTrust::of(&read(store).ok()?);
    let key = paths::as_trust_key(dir).unwrap_or_else(|_| dir.to_owned());
    saved.nearest(&key.to_string_lossy()).map(|(_, trusted)| trusted).or_else(|| by_default(store))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_decision_is_found_by_any_spelling() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::locate(Some(home.path()), None, home.path().to_owned()).unwrap();
        let entries = serde_json::json!({ "/": false, "/a/": true, "/a/b": null, "/a/b/c": false, r"C:\Code": true });
        std::fs::write(file(&store), format!("\u{feff}{entries:#}\n").replace('\n', "\r\n")).unwrap();
        let saved = SavedTrust::of(&read(&store).unwrap());
        let cases = [
            ("/a/b", Some(("/a", true))),
            ("/a/b/c/d", Some(("/a/b/c", false))),
            ("/ab", Some(("/", false))),
            ("c:/code/app", Some(("c:/code", true))),
            (r"D:\Code", None),
        ];
        for (dir, nearest) in cases {
            assert_eq!(saved.nearest(dir), nearest, "{dir}");
        }
    }
}
