//! Commands get what a shell in the target would have. So does pi, except for what it and its model depend on.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::keep::{Keep, KeyProvider, is_pis_own, locates_pi};
use super::mcp::ForServers;
use super::names::{differing, is_bookkeeping, list};
use super::shell::{EnvironmentMemory, Route, TargetShell};
use super::{credential_files, shims};
use crate::pull_request::trust::untrusted_code_at;
use crate::session::Store;
use crate::system::notice::Notice;
use crate::system::variables::{self, Variables};

/// A change that only commands get. `None` stands for a variable that is not set.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct CommandsOnly {
    pub in_pi: Option<String>,
    pub in_commands: Option<String>,
}

/// What pi holds from one move to the next, and gives to a pi that it starts.
#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct EnvironmentState {
    pub commands_only: BTreeMap<String, CommandsOnly>,
    pub servers: Option<ForServers>,
    pub memory: EnvironmentMemory,
}

pub struct EnvironmentChange {
    /// The changes to pi's own variables. `None` removes one.
    pub variables: BTreeMap<String, Option<String>>,
    pub state: EnvironmentState,
    /// The commands for the model's keys, which must not get these changes. `None` leaves them as they were.
    pub key_commands: Option<Vec<String>>,
    pub notices: Vec<Notice>,
}

/// The variables before a move.
#[derive(Clone, Copy)]
pub struct Present<'a> {
    pub in_pi: &'a Variables,
    pub in_commands: &'a Variables,
}

/// Never fails. `providers` is called only if a variable would change.
pub fn change(
    route: Route,
    present: Present,
    memory: EnvironmentMemory,
    providers: impl FnOnce() -> Vec<KeyProvider>,
) -> EnvironmentChange {
    let Route { store, settings, process_dir, to, .. } = route;
    let TargetShell { variables: wanted, memory, mut notices, leftovers } =
        TargetShell::after(route, present.in_commands, memory);
    let mut in_pi = present.in_pi.clone();
    if settings.environment && process_dir != to {
        credential_files::make_absolute(&mut in_pi, process_dir);
    }
    let names: Vec<_> = differing(&in_pi, &wanted).cloned().collect();
    let keep = if names.iter().all(|name| is_bookkeeping(name)) {
        Keep::default()
    } else {
        Keep::for_providers(store, &providers(), (&in_pi, &wanted)).unwrap_or_else(|warning| {
            notices.push(warning);
            Keep::everything()
        })
    };

    let (mut commands_only, mut unchanged) = (BTreeMap::new(), Vec::new());
    for name in &names {
        let in_commands = wanted.get(name).cloned();
        if locates_pi(store, name) {
            unchanged.push(name);
        } else if keep.covers(name) || is_pis_own(store, name) {
            commands_only.insert(name.clone(), CommandsOnly { in_pi: in_pi.get(name).cloned(), in_commands });
        } else {
            variables::apply(&mut in_pi, [(name.clone(), in_commands)]);
        }
    }
    let variables = differing(present.in_pi, &in_pi).map(|name| (name.clone(), in_pi.get(name).cloned())).collect();
    let is_news = |name: &&String| !is_bookkeeping(name) && present.in_commands.get(*name) != wanted.get(*name);
    let lines = [
        summary(&variables),
        list(&Vec::from_iter(commands_only.keys().filter(is_news)))
            .map(|names| format!("Changed for commands only, because pi or the model in use needs them: {names}.")),
        list(&unchanged).map(|names| format!("Left as they were, because pi finds its files by them: {names}.")),
    ];
    notices.extend(lines.into_iter().flatten().chain(leftovers).map(Notice::info));
    let servers = (!commands_only.is_empty()).then(|| ForServers::read(store, to, &in_pi, &wanted));
    let state = EnvironmentState { commands_only, servers, memory };
    EnvironmentChange { variables, state, key_commands: keep.commands, notices }
}

fn summary(changes: &BTreeMap<String, Option<String>>) -> Option<String> {
    let part = |(verb, is_set): (&str, bool)| {
        let changed = changes.iter().filter(|(name, value)| value.is_some() == is_set && !is_bookkeeping(name));
        Some(format!("{verb} {}", list(&Vec::from_iter(changed.map(|(name, _)| name)))?))
    };
    let parts: Vec<_> = [("set", true), ("removed", false)].into_iter().filter_map(part).collect();
    (!parts.is_empty()).then(|| format!("Environment: {}.", parts.join("; ")))
}

/// The variables to set in a pi that starts in `dir`. There are none unless that is an untrusted pull request.
pub fn guard_at_start(store: &Store, dir: &Path) -> Variables {
    let Some(pull_request) = untrusted_code_at(store, dir) else { return Variables::new() };
    let mut guards = Variables::from_iter(variables::get(shims::IGNORED).map(|list| (shims::IGNORED.to_owned(), list)));
    shims::ignore(&mut guards, Some(&pull_request.root));
    guards
}
