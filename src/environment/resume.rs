//! `pi-cwd resume` starts pi in another directory than the shell's, so it unloads and loads as a move does.

use std::collections::BTreeSet;

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use memchr::memmem;

use super::change::{EnvironmentState, NewEnvironment, change};
use super::model_names::KeyProvider;
use super::names::Changes;
use super::shell::Route;
use crate::session::Store;
use crate::state::settings::Settings;
use crate::system::notice::Notice;
use crate::system::variables::Variables;
use crate::system::{paths, whole_file};
use crate::trust;

/// The extension takes the rest of the `EnvironmentChange` from this variable, and removes it.
const STATE_VARIABLE: &str = "PI_CWD_ENVIRONMENT";
/// How much of the end of a session is searched for the providers that answered in it.
const MAX_SEARCH_BYTES: u64 = 4 << 20;

/// Gives `pi`, which is to open the session `file` in `to`, the variables of that directory. Returns what to tell the user.
pub fn prepare_pi(pi: &mut Command, store: &Store, to: &Path, file: &Path) -> Result<Vec<Notice>> {
    let from = paths::real(&store.launch_dir)?;
    let settings = &Settings::load(&store.agent_dir)?;
    let trust_flag = trust::flag::decision(pi.get_args().filter_map(|word| word.to_str()));
    let route = Route { store, settings, from: &from, to, process_dir: &from, trust_flag };
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    let shell: Variables = std::env::vars_os().filter_map(text).collect();
    let mut planned = change(route, &shell, EnvironmentState::default(), &providers_in(file));
    for (name, value) in take_starting_changes(&mut planned) {
        match value {
            Some(value) => pi.env(name, value),
            None => pi.env_remove(name),
        };
    }
    let (rest, notices) = planned.finish();
    if rest.is_significant || !notices.is_empty() {
        pi.env(STATE_VARIABLE, serde_json::to_string(&rest)?);
    }
    Ok(notices)
}

/// Takes out the changes to make before pi starts. pi looks for keys and sets up its proxy before extensions load, so
/// the variables that the model keeps are left for the extension to change.
fn take_starting_changes(planned: &mut NewEnvironment) -> Changes {
    let kept: Vec<_> = planned.names_kept_by_model().into_iter().cloned().collect();
    let NewEnvironment { change, model_names, .. } = planned;
    let mut all = std::mem::take(&mut change.changes);
    // If the target has variables of its own for the model, pi takes them all, as it would if it were started there.
    if kept.iter().any(|name| matches!(all.get(name), Some(Some(_)))) {
        change.state.accounts.clear();
        all.append(&mut change.network_changes);
        return all;
    }
    // A key's command may read any variable, and gets the old value of one that the target lacks.
    let is_needed = |name: &String| kept.contains(name) || (model_names.has_command && all.get(name) == Some(&None));
    for account in change.state.accounts.values_mut() {
        account.overrides.retain(|name, _| is_needed(name));
    }
    change.changes = kept.iter().filter_map(|name| all.remove_entry(name)).collect();
    all
}

fn providers_in(file: &Path) -> Vec<KeyProvider> {
    const KEY: &[u8] = b"\"provider\":";
    let end = whole_file::tail(file, MAX_SEARCH_BYTES);
    // Quotes inside a JSON string are escaped, so this finds keys only, and no entry has to be parsed.
    let name_at = |at: usize| serde_json::Deserializer::from_slice(&end[at + KEY.len()..]).into_iter().next()?.ok();
    let names: BTreeSet<String> = memmem::find_iter(&end, KEY).filter_map(name_at).collect();
    names.into_iter().map(|name| KeyProvider { name, key_source: None, registration: None, is_used: true }).collect()
}
