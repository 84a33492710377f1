//! The steps, in the order in which a shell's user would take them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::direnv::Direnv;
use super::keep::Keep;
use super::{Variables, virtualenv};
use crate::product::system::notice::Notice;
use crate::product::system::text::show;

/// A notice names no more variables than this in one list.
const MAX_NAMES: usize = 12;

#[derive(Default)]
pub(crate) struct EnvironmentChange {
    /// `None` removes a variable.
    pub(crate) variables: BTreeMap<String, Option<String>>,
    /// The virtualenvs to activate again when the session returns to their projects.
    pub(crate) deactivated: Vec<PathBuf>,
    pub(crate) summary: Vec<String>,
    pub(crate) warnings: Vec<Notice>,
}

/// Never fails: what cannot be done is left out, with a warning.
pub(crate) fn change(
    before: &Variables,
    from: &Path,
    to: &Path,
    deactivated: &[PathBuf],
    keep: &Keep,
) -> EnvironmentChange {
    let mut change = EnvironmentChange { deactivated: deactivated.to_vec(), ..EnvironmentChange::default() };
    let mut after = before.clone();
    let direnv = Direnv::for_move(before, to).unwrap_or_else(|warning| {
        change.warnings.push(warning);
        None
    });
    if let Some(direnv) = &direnv {
        change.warnings.extend(direnv.unload(&mut after).err());
    }
    change.summary.extend(virtualenv::follow(&mut after, from, to, &mut change.deactivated));
    if let Some(direnv) = &direnv {
        change.warnings.extend(direnv.load(&mut after, to).err());
    }

    let (mut set, mut removed, mut kept) = (Vec::new(), Vec::new(), Vec::new());
    let gone = before.keys().filter(|name| !after.contains_key(*name));
    for name in after.keys().filter(|name| before.get(*name) != after.get(*name)).chain(gone) {
        if keep.covers(name) {
            kept.push(name);
            continue;
        }
        change.variables.insert(name.clone(), after.get(name).cloned());
        // direnv's notes to itself mean nothing to the user.
        if !name.starts_with("DIRENV_") {
            if after.contains_key(name) { set.push(name) } else { removed.push(name) }
        }
    }
    let parts: Vec<_> = [("set", set), ("removed", removed)]
        .iter()
        .filter_map(|(verb, names)| Some(format!("{verb} {}", list(names)?)))
        .collect();
    if !parts.is_empty() {
        change.summary.push(format!("Environment: {}.", parts.join("; ")));
    }
    change.summary.extend(
        list(&kept).map(|names| format!("Left as they were, because pi or the model in use needs them: {names}.")),
    );
    change
}

fn list(names: &[&String]) -> Option<String> {
    let shown: Vec<_> = names.iter().take(MAX_NAMES).map(show).collect();
    let more = if names.len() > MAX_NAMES { format!(" and {} more", names.len() - MAX_NAMES) } else { String::new() };
    (!names.is_empty()).then(|| shown.join(", ") + &more)
}
