//! Changes to variables that we make ourselves, recorded so that they can be taken back when the session returns.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::old_project::project_root;
use crate::system::variables::{self, Variables};

/// mise builds `PATH` afresh from this copy of it.
const MISE_ORIGINAL_PATH: &str = "__MISE_ORIG_PATH";

/// One thing that was changed on leaving a directory, such as a virtualenv. It is put back whole, or not at all.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SetAside {
    dir: PathBuf,
    project: PathBuf,
    values: Vec<ChangedValue>,
    entries: Vec<ChangedEntry>,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ChangedValue {
    name: String,
    was: Option<String>,
    now: Option<String>,
}

/// One entry of a list such as `PATH`, whose other entries may change meanwhile.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ChangedEntry {
    name: String,
    index: usize,
    was: PathBuf,
    now: Option<PathBuf>,
}

impl SetAside {
    pub fn new(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), project: project_root(dir), values: Vec::new(), entries: Vec::new() }
    }

    /// The directory that was left, or what is left of it. `None` if its whole project is gone.
    pub fn dir(&self) -> Option<&Path> {
        self.dir.ancestors().take_while(|dir| dir.starts_with(&self.project)).find(|dir| dir.is_dir())
    }

    /// Sets a variable, or removes it if `now` is `None`.
    pub fn change_value(&mut self, variables: &mut Variables, name: &str, now: Option<String>) {
        let was = variables::value_in(variables, name).map(str::to_owned);
        if was != now {
            variables::apply(variables, [(name.to_owned(), now.clone())]);
            self.values.push(ChangedValue { name: name.to_owned(), was, now });
        }
    }

    /// Replaces an entry, or removes it if `now` is `None`. One that is not in the list will be put back at its start.
    pub fn change_entry(&mut self, variables: &mut Variables, name: &str, was: PathBuf, now: Option<PathBuf>) {
        if name == "PATH" && variables::list_in(variables, MISE_ORIGINAL_PATH).contains(&was) {
            self.change_entry(variables, MISE_ORIGINAL_PATH, was.clone(), now.clone());
        }
        let mut list = variables::list_in(variables, name);
        let index = list.iter().position(|entry| *entry == was).unwrap_or(0);
        list.retain(|entry| *entry != was);
        list.splice(index..index, now.clone());
        variables::set_list(variables, name, &list);
        self.entries.push(ChangedEntry { name: name.to_owned(), index, was, now });
    }

    /// Does nothing and returns `false` if somebody else has set one of the variables since.
    pub fn restore(&self, variables: &mut Variables) -> bool {
        if self.values.iter().any(|value| variables::value_in(variables, &value.name) != value.now.as_deref()) {
            return false;
        }
        variables::apply(variables, self.values.iter().map(|value| (value.name.clone(), value.was.clone())));
        for ChangedEntry { name, index, was, now } in self.entries.iter().rev() {
            let mut list = variables::list_in(variables, name);
            let stand_in = list.iter().position(|entry| Some(entry) == now.as_ref());
            stand_in.map(|index| list.remove(index));
            if !list.contains(was) {
                list.insert(stand_in.unwrap_or(*index).min(list.len()), was.clone());
            }
            variables::set_list(variables, name, &list);
        }
        true
    }
}
