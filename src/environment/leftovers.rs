//! We cannot know every tool. So we name the variables that still point into the project that was left.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::names::{is_bookkeeping, list};
use super::virtualenv::{self, is_above_projects};
use crate::git::checkout::Checkout;
use crate::system::paths::{self, folder_of};
use crate::system::variables::Variables;

/// A shell's and pi's records of where they were, which act on nothing.
const HARMLESS: [&str; 7] = ["PWD", "OLDPWD", "_", "INIT_CWD", "PI_CWD_BIN", "PI_SESSION_FILE", "PI_PACKAGE_DIR"];

/// The variables that have been named, each with the project or virtualenv that it was named for.
pub type NamedLeftovers = BTreeSet<(String, PathBuf)>;

/// The line to tell the user, with only what is not in `named` yet.
pub fn tell_once(
    before: &Variables,
    after: &Variables,
    (from, to): (&Path, &Path),
    named: &mut NamedLeftovers,
) -> Option<String> {
    let (old, new) = (project_of(from), project_of(to));
    let is_checkout = |dir: &Path| dir.join(".git").exists();
    // Without git we cannot tell a project from a folder in it. A worktree may lie inside another checkout, though.
    let is_within_one = (new.starts_with(&old) && !(is_checkout(&old) && is_checkout(&new)))
        || (old.starts_with(&new) && old.is_dir() && !is_checkout(&old) && !is_above_projects(&new));
    if old == new || is_within_one || is_above_projects(&old) {
        return None;
    }
    let own_folder = std::env::current_exe().map(|own| folder_of(&own).to_owned()).unwrap_or_default();
    let is_old = |path: &Path| {
        path.starts_with(&old) && !(new.starts_with(&old) && path.starts_with(&new)) && path != own_folder
    };
    // What the target's own files have just set is meant, wherever it points. `PATH` is only ever added to.
    let is_inherited = |name: &str| before.get(name) == after.get(name) || name.to_uppercase().ends_with("PATH");
    let pointing: Vec<_> = after
        .iter()
        .filter(|(name, _)| is_inherited(name) && !is_bookkeeping(name) && !HARMLESS.contains(&name.as_str()))
        .filter(|(_, value)| paths_in(value, &old).any(|path| is_old(&path)))
        .map(|(name, _)| name)
        .collect();
    let foreign_env = virtualenv::foreign(after, to)
        .filter(|env| is_inherited(virtualenv::ACTIVE) && !paths::real(env).is_ok_and(|env| is_old(&env)));

    let untold: Vec<_> = pointing.into_iter().filter(|name| named.insert((name.to_string(), old.clone()))).collect();
    let about_names = list(&untold).map(|names| format!("Still pointing into the old project: {names}."));
    let about_env = foreign_env
        .is_some_and(|env| named.insert((virtualenv::ACTIVE.to_owned(), env)))
        .then(|| format!("A virtualenv is still active ({}).", virtualenv::ACTIVE));
    about_names.into_iter().chain(about_env).reduce(|first, second| format!("{first} {second}"))
}

/// The top of the checkout, or the directory itself. Of a worktree that was removed, the top of what is gone.
pub fn project_of(dir: &Path) -> PathBuf {
    let top = match dir.ancestors().take_while(|dir| !dir.exists()).last() {
        Some(gone) => gone.to_owned(),
        // A home directory that is a repository holds settings, and is not the project.
        None => Checkout::around(dir)
            .map(|checkout| checkout.root)
            .filter(|root| !is_above_projects(root))
            .unwrap_or(dir.to_owned()),
    };
    paths::real(&top).unwrap_or(top)
}

/// The entries of a list such as `PATH`, through links, and the paths below `dir` in a text such as `-I/dir/include`.
fn paths_in<'a>(value: &'a str, dir: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
    const SEPARATORS: [char; 8] = [':', ';', ',', '=', ' ', '"', '\'', '?'];
    let entries = std::env::split_paths(value).filter(|entry| entry.is_absolute());
    let in_text = dir.to_str().into_iter().flat_map(|dir| value.match_indices(dir)).filter_map(|(start, dir)| {
        let lead = value[..start].rsplit(SEPARATORS).next()?;
        let rest = value[start + dir.len()..].split(SEPARATORS).next()?;
        // After the slashes of a URL the path is whole. After any other, it is the end of another path.
        (!lead.trim_end_matches('/').contains('/')).then(|| PathBuf::from(format!("{dir}{rest}")))
    });
    // A link in the project that leads out of it, such as a virtualenv's `python`, is found by its text.
    entries.filter_map(|entry| paths::real(&entry).ok()).chain(in_text.map(path_clean::clean))
}
