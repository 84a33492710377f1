//! A Python virtualenv is deactivated when the session leaves its project, and activated again on return.
//! No other is ever activated: the target's own could be anybody's code.

use std::path::{Path, PathBuf};

use crate::git::checkout::Checkout;
use crate::system::paths::{self, folder_of};
use crate::system::text::show;
use crate::system::variables::{self, Variables};

pub const ACTIVE: &str = "VIRTUAL_ENV";

/// `deactivated` lists the virtualenvs that we have deactivated. Returns what to tell the user.
pub fn follow(variables: &mut Variables, from: &Path, to: &Path, deactivated: &mut Vec<PathBuf>) -> Vec<String> {
    let mut said = Vec::new();
    let active = variables.get(ACTIVE).map(PathBuf::from).filter(|active| active.is_absolute());
    if let Some(active) = active.filter(|active| belongs_to(active, from) && !belongs_to(active, to)) {
        variables.remove(ACTIVE);
        variables.remove("VIRTUAL_ENV_PROMPT");
        said.push(format!("Deactivated the virtualenv {}.", show(&active)));
        if !deactivated.contains(&active) {
            deactivated.push(active);
        }
    }
    // Unloading an `.envrc` brings back the `PATH` from before it, so all of them are taken out each time.
    if !deactivated.is_empty() {
        edit_path(variables, |folders| {
            folders.retain(|folder| !deactivated.iter().any(|env| *folder == programs_of(env)))
        });
    }

    let returned = deactivated.iter().position(|env| belongs_to(env, to) && env.is_dir());
    if let Some(index) = returned.filter(|_| !variables.contains_key(ACTIVE)) {
        let env = deactivated.remove(index);
        variables.insert(ACTIVE.to_owned(), env.to_string_lossy().into_owned());
        edit_path(variables, |folders| folders.insert(0, programs_of(&env)));
        said.push(format!("Activated the virtualenv {} again.", show(&env)));
    }
    said
}

/// The active virtualenv, unless it is that of `dir`'s project, or the one for everything in the home directory.
pub fn foreign(variables: &Variables, dir: &Path) -> Option<PathBuf> {
    let active = PathBuf::from(variables.get(ACTIVE)?);
    let is_nobodys = paths::real(folder_of(&active)).is_ok_and(|folder| is_above_projects(&folder));
    (active.is_absolute() && !is_nobodys && !belongs_to(&active, dir)).then_some(active)
}

/// The home directory and those above it hold projects, and are none.
pub fn is_above_projects(dir: &Path) -> bool {
    paths::home().and_then(|home| paths::real(&home).ok()).is_some_and(|home| home.starts_with(dir))
}

/// Whether the virtualenv is that of the project which `dir` is in. One in the home directory is nobody's.
fn belongs_to(env: &Path, dir: &Path) -> bool {
    let Ok(mut project) = paths::real(folder_of(env)) else { return false };
    // Tools such as tox keep several in a hidden folder of the project.
    if project.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
        project.pop();
    }
    let checkout_of = |dir: &Path| Checkout::around(dir).map(|checkout| checkout.root);
    let is_inside = dir.starts_with(&project) && !is_above_projects(&project);
    let is_around = project.starts_with(dir) && !is_above_projects(dir);
    // A worktree may lie inside the main checkout, and is another project all the same.
    let is_other_checkout = dir.is_dir() && checkout_of(&project).is_some_and(|own| Some(own) != checkout_of(dir));
    (is_inside || is_around) && !is_other_checkout
}

fn programs_of(env: &Path) -> PathBuf {
    env.join(if cfg!(windows) { "Scripts" } else { "bin" })
}

fn edit_path(variables: &mut Variables, edit: impl FnOnce(&mut Vec<PathBuf>)) {
    let Some(path) = variables::value_in(variables, "PATH") else { return };
    let mut folders: Vec<_> = std::env::split_paths(path).collect();
    edit(&mut folders);
    if let Ok(joined) = std::env::join_paths(folders) {
        variables::apply(variables, [("PATH".to_owned(), Some(joined.to_string_lossy().into_owned()))]);
    }
}
