//! A Python virtualenv is deactivated when the session leaves its project, and activated again on return.
//! No other is ever activated: the target's own could be anybody's code.

use std::path::{Path, PathBuf};

use super::old_project::{is_home_or_above, project_root};
use super::set_aside::SetAside;
use crate::git::checkout::Checkout;
use crate::system::paths::{self, folder_of};
use crate::system::variables::Variables;
use crate::system::whole_file;

pub const ACTIVE: &str = "VIRTUAL_ENV";
/// Poetry and Pipenv name a virtualenv for its project, and add a hash of this length.
const HASH_LENGTH: usize = 8;

pub fn leave(variables: &mut Variables, dir: &Path, to: &Path) -> Option<SetAside> {
    let env = active(variables)?;
    let project = project_in_name(&env, dir).or_else(|| project_around(&env))?;
    if !is_part_of(dir, &project) || is_part_of(to, &project) {
        return None;
    }
    let mut set_aside = SetAside::new(dir);
    for name in [ACTIVE, "VIRTUAL_ENV_PROMPT", "POETRY_ACTIVE", "PIPENV_ACTIVE"] {
        set_aside.change_value(variables, name, None);
    }
    set_aside.change_entry(variables, "PATH", env.join(if cfg!(windows) { "Scripts" } else { "bin" }), None);
    Some(set_aside)
}

pub fn active(variables: &Variables) -> Option<PathBuf> {
    variables.get(ACTIVE).map(PathBuf::from).filter(|env| env.is_absolute())
}

/// The active virtualenv, unless it is that of `dir`'s project, or the one for everything in the home directory.
pub fn foreign(variables: &Variables, dir: &Path) -> Option<PathBuf> {
    let env = active(variables)?;
    let is_user_wide = paths::real(folder_of(&env)).is_ok_and(|folder| is_home_or_above(&folder));
    let project = project_in_name(&env, dir).or_else(|| project_around(&env));
    (!is_user_wide && !project.is_some_and(|project| is_part_of(dir, &project))).then_some(env)
}

/// The project that an environment lies in, if it lies in one.
pub fn project_around(env: &Path) -> Option<PathBuf> {
    let mut project = paths::real(folder_of(env)).ok()?;
    // Tools such as tox keep several in a hidden folder of the project.
    if project.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
        project.pop();
    }
    Some(project)
}

/// The project around `dir`, if Poetry or Pipenv made `env` for it in their own folder, as in `api-x1Yz_3Ab-py3.12`.
fn project_in_name(env: &Path, dir: &Path) -> Option<PathBuf> {
    let plain = |name: &str| name.to_lowercase().replace(['_', '.', ' '], "-");
    let env_name = env.file_name().filter(|_| folder_of(env).ends_with("virtualenvs"))?.to_str()?;
    let with_hash = plain(env_name.rsplit_once("-py").map_or(env_name, |(start, _)| start));
    let is_its_name =
        |name: &str| with_hash.strip_prefix(&format!("{}-", plain(name))).is_some_and(|hash| hash.len() <= HASH_LENGTH);
    let is_its_project = |project: &&Path| {
        let manifest = whole_file::text(&project.join("pyproject.toml")).ok().flatten().unwrap_or_default();
        let mut names = manifest.lines().filter_map(|line| line.strip_prefix("name")?.split(['"', '\'']).nth(1));
        names.any(is_its_name) || project.file_name().and_then(|name| name.to_str()).is_some_and(is_its_name)
    };
    let top = project_root(dir);
    let mut around = dir.ancestors().filter(|above| above.starts_with(&top) || above.join("pyproject.toml").exists());
    around.find(is_its_project).map(Path::to_owned)
}

/// Whether a session in `dir` works on `project`. The home directory counts as no project.
pub fn is_part_of(dir: &Path, project: &Path) -> bool {
    let checkout_of = |dir: &Path| Checkout::around(dir).map(|checkout| checkout.root);
    let is_inside = dir.starts_with(project) && !is_home_or_above(project);
    let is_around = project.starts_with(dir) && !is_home_or_above(dir);
    // A worktree may lie inside the main checkout, and is another project all the same.
    let is_other_checkout = dir.is_dir() && checkout_of(project).is_some_and(|own| Some(own) != checkout_of(dir));
    (is_inside || is_around) && !is_other_checkout
}
