//! The steps, in the order in which a shell's user would take them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::keep::Keep;
use super::leftovers::{self, NamedLeftovers};
use super::mise::Mise;
use super::names::{is_bookkeeping, list};
use super::{direnv, virtualenv};
use crate::system::notice::Notice;
use crate::system::variables::{self, Variables};

/// What one move has to know of the earlier ones. pi holds it, in memory only, so that it outlives a helper.
#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct EnvironmentMemory {
    withheld: BTreeMap<String, WithheldChange>,
    named: NamedLeftovers,
}

/// A change that was not made, because the variable was needed as it was.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct WithheldChange {
    kept: Option<String>,
    wanted: Option<String>,
}

#[derive(Default)]
pub struct EnvironmentChange {
    /// `None` removes a variable.
    pub variables: BTreeMap<String, Option<String>>,
    /// The virtualenvs to activate again when the session returns to their projects.
    pub deactivated: Vec<PathBuf>,
    pub memory: EnvironmentMemory,
    pub notices: Vec<Notice>,
}

#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
    /// Where direnv and mise look for files: `to`, or a directory above it if its own files must not run.
    pub load_in: &'a Path,
}

/// Never fails: what cannot be done is left out, with a warning. If it is not known what to `keep`, everything is kept.
pub fn change(
    before: &Variables,
    route: Route,
    deactivated: &[PathBuf],
    memory: &EnvironmentMemory,
    keep: Result<Keep, Notice>,
) -> EnvironmentChange {
    let mut change = EnvironmentChange { deactivated: deactivated.to_vec(), ..EnvironmentChange::default() };
    // The steps start from what a shell would have, which keeps nothing. What somebody else has set since then stands.
    let mut in_shell = before.clone();
    let withheld = memory.withheld.iter().filter(|(name, change)| before.get(*name) == change.kept.as_ref());
    variables::apply(&mut in_shell, withheld.map(|(name, change)| (name.clone(), change.wanted.clone())));
    let wanted = change.take_steps(&in_shell, route);
    let keep = match keep {
        Err(warning) if differing(before, &wanted).any(|name| !is_bookkeeping(name)) => {
            let (deactivated, memory) = (deactivated.to_vec(), memory.clone());
            return EnvironmentChange { variables: BTreeMap::new(), deactivated, memory, notices: vec![warning] };
        }
        keep => keep.unwrap_or_default(),
    };

    let (mut set, mut removed, mut kept) = (Vec::new(), Vec::new(), Vec::new());
    for name in differing(before, &wanted) {
        let value = wanted.get(name).cloned();
        if keep.covers(name) {
            kept.extend((in_shell.get(name) != value.as_ref()).then_some(name));
            change
                .memory
                .withheld
                .insert(name.clone(), WithheldChange { kept: before.get(name).cloned(), wanted: value });
            continue;
        }
        if !is_bookkeeping(name) {
            if value.is_some() { set.push(name) } else { removed.push(name) }
        }
        change.variables.insert(name.clone(), value);
    }
    let parts = [("set", set), ("removed", removed)].map(|(verb, names)| Some(format!("{verb} {}", list(&names)?)));
    let parts: Vec<_> = parts.into_iter().flatten().collect();

    change.memory.named = memory.named.clone();
    let lines = [
        (!parts.is_empty()).then(|| format!("Environment: {}.", parts.join("; "))),
        list(&kept).map(|names| format!("Left as they were, because pi or the model in use needs them: {names}.")),
        leftovers::tell_once(&in_shell, &wanted, (route.from, route.to), &mut change.memory.named),
    ];
    change.notices.extend(lines.into_iter().flatten().map(Notice::info));
    if !keep.covers("PATH") {
        change.notices.extend(keep.warnings_about_path(before, &wanted, &leftovers::project_of(route.to)));
    }
    change
}

impl EnvironmentChange {
    /// Unloads the old project, and loads the new one in the reverse order.
    fn take_steps(&mut self, before: &Variables, Route { from, to, load_in }: Route) -> Variables {
        let mut variables = before.clone();
        self.or_warn(direnv::unload(&mut variables));
        let under_direnv = variables.clone();
        let mise = self.or_warn(Mise::unload(&mut variables, to));
        let said = virtualenv::follow(&mut variables, from, to, &mut self.deactivated);
        self.notices.extend(said.into_iter().map(Notice::info));
        if let Some(mise) = mise {
            self.or_warn(mise.load(&mut variables, load_in));
        }
        let is_as_it_was = differing(&under_direnv, &variables).all(|name| is_bookkeeping(name));
        self.or_warn(direnv::load(&variables, load_in, is_as_it_was.then_some(before))).unwrap_or(variables)
    }

    fn or_warn<T: Default>(&mut self, result: Result<T, Notice>) -> T {
        result.map_err(|warning| self.notices.push(warning)).unwrap_or_default()
    }
}

fn differing<'a>(one: &'a Variables, other: &'a Variables) -> impl Iterator<Item = &'a String> {
    let names: BTreeSet<_> = one.keys().chain(other.keys()).collect();
    names.into_iter().filter(|name| one.get(*name) != other.get(*name))
}
