//! `pi-cwd resume` starts pi in another directory than the shell's, so it unloads and loads as a move does.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use memchr::memmem;

use super::change::{Present, change};
use super::keep::{KeyProvider, is_pis_own};
use super::shell::{EnvironmentMemory, Route};
use crate::session::{Store, compare};
use crate::state::settings::Settings;
use crate::system::notice::Notice;
use crate::system::paths;
use crate::system::variables::Variables;

/// The extension takes its `EnvironmentState` from this variable, and removes it.
const STATE_VARIABLE: &str = "PI_CWD_ENVIRONMENT";
/// How much of the end of a session is searched for the providers that answered in it.
const REACH: u64 = 4 << 20;

/// Gives `pi`, which is to open the session `file` in `to`, the variables of that directory. Returns what to tell the user.
pub fn prepare_pi(pi: &mut Command, store: &Store, to: &Path, file: &Path) -> Result<Vec<Notice>> {
    let from = paths::real(&store.launch_dir)?;
    let route = Route { store, settings: &Settings::load(&store.agent_dir)?, from: &from, to, process_dir: &from };
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    let shell: Variables = std::env::vars_os().filter_map(text).collect();
    let present = Present { in_pi: &shell, in_commands: &shell };
    let mut change = change(route, present, EnvironmentMemory::default(), || providers_in(file));

    // If the target has variables of its own for the model, pi takes them all, as it would if it were started there.
    let for_model = change.state.commands_only.iter().filter(|(name, _)| !is_pis_own(store, name));
    if for_model.into_iter().any(|(_, only)| only.in_commands.is_some()) {
        let all = std::mem::take(&mut change.state.commands_only);
        change.variables.extend(all.into_iter().map(|(name, only)| (name, only.in_commands)));
    }
    if !change.variables.is_empty() || !change.state.commands_only.is_empty() {
        pi.env(STATE_VARIABLE, serde_json::to_string(&change.state)?);
    }
    for (name, value) in change.variables {
        match value {
            Some(value) => pi.env(name, value),
            None => pi.env_remove(name),
        };
    }
    Ok(change.notices)
}

fn providers_in(file: &Path) -> Vec<KeyProvider> {
    const KEY: &[u8] = b"\"provider\":";
    let start = std::fs::metadata(file).map_or(0, |file| file.len().saturating_sub(REACH));
    let mut end = Vec::new();
    let _ = compare::from(file, start).and_then(|mut rest| rest.read_to_end(&mut end));
    // Quotes inside a JSON string are escaped, so this finds keys only, and no entry has to be parsed.
    let name_at = |at: usize| serde_json::Deserializer::from_slice(&end[at + KEY.len()..]).into_iter().next()?.ok();
    let names: BTreeSet<String> = memmem::find_iter(&end, KEY).filter_map(name_at).collect();
    names.into_iter().map(|name| KeyProvider { name, key_source: None, registered_key: None, is_used: true }).collect()
}
