//! The variables that a provider's requests keep through moves, so that the model goes on using the same account.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::credential_files;
use super::model_names::ModelNames;
use super::names::{Changes, changes_between, is_bookkeeping, is_for_network};
use super::shell::Route;
use crate::git::checkout::Checkout;
use crate::pull_request;
use crate::session::store::texts_in;
use crate::system::variables::{self, Variables};

/// By the name of their provider.
pub type Accounts = BTreeMap<String, Account>;

#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Account {
    /// What the provider's calls see in place of the process's variables.
    pub overrides: Changes,
    /// The key, address and headers to use in place of those that an extension registers.
    #[cfg_attr(test, ts(type = "object | null"))]
    registration: Option<Value>,
    /// The checkouts whose own variables gave this account, each as its repository's git folder and its top.
    sources: BTreeSet<(PathBuf, PathBuf)>,
}

impl Account {
    /// The overrides that are known to choose the account.
    pub fn keys<'a>(&'a self, names: &'a ModelNames) -> impl Iterator<Item = (&'a String, &'a Option<String>)> {
        self.overrides.iter().filter(|(name, _)| names.contains(name))
    }

    /// Sets the overrides so that the account's requests see the same values after the process goes from `present` to
    /// `after`.
    pub fn update_overrides(&mut self, route: Route, present: &Variables, after: &Variables) {
        let mut seen = present.clone();
        variables::apply(&mut seen, self.overrides.clone());
        if route.settings.environment && route.process_dir != route.to {
            credential_files::make_absolute(&mut seen, route.process_dir);
        }
        self.overrides = changes_between(after, &seen);
        self.overrides.retain(|name, _| !is_bookkeeping(name) && !is_for_network(name));
    }

    /// Keeps the provider's registration if it holds the value of an overridden variable. Otherwise its extension would
    /// copy the target's value when it loads again.
    pub fn keep_registration_if_copied(&mut self, registration: Option<Value>) {
        let is_copy = |text: &str| {
            self.overrides.values().flatten().any(|value| text.strip_prefix("Bearer ").unwrap_or(text) == value)
        };
        self.registration =
            registration.or(self.registration.take()).filter(|it| texts_in(it).into_iter().any(is_copy));
    }

    pub fn add_source(&mut self, dir: &Path) {
        self.sources.extend(Checkout::around(dir).map(|checkout| (checkout.common_dir, checkout.root)));
    }

    fn is_from_another_checkout(&self, dir: &Path) -> bool {
        Checkout::around(dir).is_some_and(|Checkout { common_dir, root, .. }| {
            self.sources.iter().any(|source| source.0 == common_dir && source.1 != root)
        })
    }
}

/// Takes out of the overrides the keys that the whole process is to have. A worktree lacks an `.envrc` that git ignores,
/// and a subagent that runs there as a program of its own needs them.
pub fn share_keys(route: Route, accounts: &mut Accounts, names: &ModelNames) -> Changes {
    let may_share =
        || matches!(pull_request::checkout::around(route.to), Ok(None)) && route.is_trusted(route.trust_flag);
    let related = accounts.values().filter(|account| account.is_from_another_checkout(route.to));
    let keys: Changes =
        related.flat_map(|it| it.keys(names)).map(|(name, value)| (name.clone(), value.clone())).collect();
    if keys.is_empty() || !may_share() {
        return Changes::new();
    }
    for account in accounts.values_mut() {
        account.overrides.retain(|name, value| keys.get(name) != Some(value));
    }
    keys
}
