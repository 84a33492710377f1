//! Works out a move's changes to the environment. pi's process gets what a shell in the target would have, while
//! requests to the model keep their old values.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::account::{self, Accounts};
use super::model_names::{KeyProvider, ModelNames};
use super::names::{Changes, changes_between, is_bookkeeping, is_for_network, is_pi_variable, list};
use super::shell::{EnvironmentMemory, Route, TargetShell};
use super::shims;
use crate::pull_request;
use crate::session::Store;
use crate::system::notice::Notice;
use crate::system::variables::{self, Variables};

/// What pi holds from one move to the next, in memory only.
#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct EnvironmentState {
    pub accounts: Accounts,
    /// The directory's own values of the variables in whose place the process has the model's.
    under_shared: Changes,
    memory: EnvironmentMemory,
}

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct EnvironmentChange {
    pub changes: Changes,
    /// Changes to proxy and TLS settings, which commands get and pi's own connections do not.
    pub network_changes: Changes,
    /// More changes than the bookkeeping of direnv and mise.
    pub is_significant: bool,
    pub state: EnvironmentState,
}

pub struct NewEnvironment {
    pub change: EnvironmentChange,
    pub model_names: ModelNames,
    pub notices: Vec<Notice>,
}

impl NewEnvironment {
    /// The changed variables that the model is known to use, and goes on seeing as they were.
    pub fn names_kept_by_model(&self) -> Vec<&String> {
        let EnvironmentChange { changes, network_changes, state, .. } = &self.change;
        let is_kept = |name: &&String| state.accounts.values().any(|account| account.overrides.contains_key(*name));
        let keys = changes.keys().filter(|name| self.model_names.contains(name)).filter(is_kept);
        keys.chain(network_changes.keys()).collect()
    }

    pub fn finish(mut self) -> (EnvironmentChange, Vec<Notice>) {
        self.notices.extend(line("The model keeps its own", &self.names_kept_by_model()).map(Notice::info));
        (self.change, self.notices)
    }
}

/// The changes for one move. `providers` are those that keep their variables; the accounts of any others are dropped.
pub fn change(
    route: Route,
    present: &Variables,
    mut state: EnvironmentState,
    providers: &[KeyProvider],
) -> NewEnvironment {
    let mut before = present.clone();
    variables::apply(&mut before, state.under_shared.clone());
    let shell = TargetShell::after(route, &before, state.memory);
    let mut after = shell.variables;
    let mut pi_variables = changes_between(&after, present);
    pi_variables.retain(|name, _| is_pi_variable(route.store, name));
    variables::apply(&mut after, pi_variables.clone());

    let names = ModelNames::of(route.store, providers);
    let mut accounts = Accounts::new();
    for KeyProvider { name, registration, .. } in providers {
        let mut account = state.accounts.remove(name).unwrap_or_default();
        if state.under_shared.is_empty() && account.keys(&names).next().is_none() {
            account.add_source(route.from);
        }
        account.update_overrides(route, present, &after);
        account.keep_registration_if_copied(registration.clone());
        accounts.insert(name.clone(), account);
    }
    let sets_a_key = shell.loaded.iter().any(|name| names.contains(name));
    let shared = if sets_a_key { Changes::new() } else { account::share_keys(route, &mut accounts, &names) };
    let under_shared = shared.keys().map(|name| (name.clone(), after.get(name).cloned())).collect();
    variables::apply(&mut after, shared.clone());

    let changes = changes_between(present, &after);
    let newly_shared = shared.keys().filter(|name| !state.under_shared.contains_key(*name));
    let lines = [
        summary(&changes),
        line("Kept from the other checkout, for subagents and commands too", &Vec::from_iter(newly_shared)),
        line("Left as they were, because they are pi's own", &Vec::from_iter(pi_variables.keys())),
    ];
    let lines = lines.into_iter().flatten().chain(shell.leftovers).map(Notice::info);
    let is_significant = changes.keys().any(|name| !is_bookkeeping(name));
    let (network_changes, changes) = changes.into_iter().partition(|(name, _)| is_for_network(name));
    let state = EnvironmentState { accounts, under_shared, memory: shell.memory };
    let change = EnvironmentChange { changes, network_changes, is_significant, state };
    NewEnvironment { change, model_names: names, notices: shell.notices.into_iter().chain(lines).collect() }
}

fn line(start: &str, names: &[&String]) -> Option<String> {
    list(names).map(|names| format!("{start}: {names}."))
}

fn summary(changes: &Changes) -> Option<String> {
    let part = |(verb, is_set): (&str, bool)| {
        let changed = changes.iter().filter(|(name, value)| value.is_some() == is_set && !is_bookkeeping(name));
        Some(format!("{verb} {}", list(&Vec::from_iter(changed.map(|(name, _)| name)))?))
    };
    let parts: Vec<_> = [("set", true), ("removed", false)].into_iter().filter_map(part).collect();
    (!parts.is_empty()).then(|| format!("Environment: {}.", parts.join("; ")))
}

/// The variables to set in a pi that starts in `dir`. There are none unless that is an untrusted pull request.
pub fn variables_at_start(store: &Store, dir: &Path) -> Variables {
    let Some(pull_request) = pull_request::trust::untrusted_code_at(store, dir) else { return Variables::new() };
    let mut guards = Variables::from_iter(variables::get(shims::IGNORED).map(|list| (shims::IGNORED.to_owned(), list)));
    shims::ignore(&mut guards, Some(&pull_request.root));
    guards
}
