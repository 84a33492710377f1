//! The variables that a provider's calls keep through moves, so that the model stays with its account.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::model_names::ModelNames;
use super::names::Changes;
use crate::git::checkout::Checkout;
use crate::session::store::texts_in;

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

    /// An extension that has copied a variable into its registration would copy the target's when it loads again.
    pub fn keep_if_copied(&mut self, registration: Option<Value>) {
        let is_copy = |text: &str| {
            self.overrides.values().flatten().any(|value| text.strip_prefix("Bearer ").unwrap_or(text) == value)
        };
        self.registration =
            registration.or(self.registration.take()).filter(|it| texts_in(it).into_iter().any(is_copy));
    }

    pub fn add_source(&mut self, dir: &Path) {
        self.sources.extend(Checkout::around(dir).map(|checkout| (checkout.common_dir, checkout.root)));
    }

    pub fn is_from_another_checkout(&self, dir: &Path) -> bool {
        Checkout::around(dir).is_some_and(|Checkout { common_dir, root, .. }| {
            self.sources.iter().any(|source| source.0 == common_dir && source.1 != root)
        })
    }
}
