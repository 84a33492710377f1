//! Which projects pi trusts, worked out as pi does it. Reads only.

use std::path::{Path, PathBuf};

use crate::product::session::Store;
use crate::product::session::store::pi_settings;
use crate::product::system::paths;

pub(crate) fn file(store: &Store) -> PathBuf {
    store.agent_dir.join("trust.json")
}

/// The saved decision that applies to the real path `dir`, and the directory that it was saved for.
pub(crate) fn saved(store: &Store, dir: &Path) -> Option<(PathBuf, bool)> {
    let decisions = pi_settings(&file(store))?;
    let decisions = decisions.as_object()?;
    dir.ancestors().find_map(|dir| {
        let mut own = decisions.iter().filter(|(key, _)| paths::is_spelled_alike(key, &dir.to_string_lossy()));
        Some((dir.to_owned(), own.find_map(|(_, decision)| decision.as_bool())?))
    })
}

/// What pi decides for `dir` without a flag. `None` if it would ask.
pub(crate) fn decision(store: &Store, dir: &Path) -> Option<bool> {
    if let Some((_, decision)) = saved(store, dir) {
        return Some(decision);
    }
    match pi_settings(&store.agent_dir.join("settings.json"))?["defaultProjectTrust"].as_str()? {
        "always" => Some(true),
        "never" => Some(false),
        _ => None,
    }
}
