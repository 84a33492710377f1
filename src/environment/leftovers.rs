//! Warns once of the remaining variables that point into the old project. They stay, since they may be meant for every
//! project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::names::{is_bookkeeping, list};
use super::old_project::OldProject;
use super::virtualenv;
use crate::system::variables::Variables;

/// A shell's and pi's records of where they were, which act on nothing.
const HARMLESS: [&str; 7] = ["PWD", "OLDPWD", "_", "INIT_CWD", "PI_CWD_BIN", "PI_SESSION_FILE", "PI_PACKAGE_DIR"];

/// The variables that have been named, each with the project or virtualenv that it was named for.
pub type NamedLeftovers = BTreeSet<(String, PathBuf)>;

/// The line to tell the user, with only what is not in `named` yet.
pub fn notice_once(
    (before, after): (&Variables, &Variables),
    old: &OldProject,
    to: &Path,
    named: &mut NamedLeftovers,
) -> Option<String> {
    // What the target's own files have just set is meant, wherever it points. `PATH` is only ever added to.
    let is_inherited = |name: &str| before.get(name) == after.get(name) || name.to_uppercase().ends_with("PATH");
    let untold: Vec<_> = after
        .iter()
        .filter(|(name, _)| is_inherited(name) && !is_bookkeeping(name) && !HARMLESS.contains(&name.as_str()))
        .filter(|(name, value)| points_into(old, value) && named.insert((name.to_string(), old.root.clone())))
        .map(|(name, _)| name)
        .collect();
    let about_names = list(&untold).map(|names| format!("Still pointing into the old project: {names}."));
    let about_env = virtualenv::foreign(after, to)
        .filter(|env| is_inherited(virtualenv::ACTIVE) && old.relative_path(env).is_none())
        .is_some_and(|env| named.insert((virtualenv::ACTIVE.to_owned(), env)))
        .then(|| format!("A virtualenv is still active ({}).", virtualenv::ACTIVE));
    about_names.into_iter().chain(about_env).reduce(|first, second| format!("{first} {second}"))
}

/// Looks at the entries of a list such as `PATH`, through links, and for paths in a text such as `-I/dir/include`.
fn points_into(old: &OldProject, value: &str) -> bool {
    const SEPARATORS: [char; 8] = [':', ';', ',', '=', ' ', '"', '\'', '?'];
    let mentions = old.root.to_str().into_iter().flat_map(|top| value.match_indices(top));
    let mut in_text = mentions.filter_map(|(start, top)| {
        let lead = value[..start].rsplit(SEPARATORS).next()?;
        let rest = value[start + top.len()..].split(SEPARATORS).next()?;
        // After the slashes of a URL the path is whole. After any other, it is the end of another path.
        (!lead.trim_end_matches('/').contains('/')).then(|| path_clean::clean(format!("{top}{rest}")))
    });
    // A link in the project that leads out of it, such as a virtualenv's `python`, is found by its text.
    in_text.any(|path| old.contains(&path))
        || std::env::split_paths(value).any(|entry| old.relative_path(&entry).is_some())
}
