//! A conda environment is deactivated when the session leaves its project, and activated again on return.

use std::path::{Path, PathBuf};

use super::old_project::{OldProject, project_root};
use super::set_aside::SetAside;
use super::virtualenv::{is_part_of, project_around};
use crate::system::variables::{self, Variables};
use crate::system::whole_file;

const ACTIVE: &str = "CONDA_PREFIX";
/// How many environments have been activated, one over the other.
const DEPTH: &str = "CONDA_SHLVL";

/// As `conda deactivate` does, it goes back to the environment that was active before.
pub fn leave(variables: &mut Variables, dir: &Path, to: &Path) -> Option<SetAside> {
    let env = variables.get(ACTIVE).map(PathBuf::from).filter(|env| env.is_absolute() && !is_base(env))?;
    let lies_in_it = project_around(&env).is_some_and(|project| is_part_of(dir, &project) && !is_part_of(to, &project))
        || OldProject::between(dir, to).is_some_and(|old| old.relative_path(&env).is_some());
    if !(lies_in_it || is_named_by(dir, &env)) || is_named_by(to, &env) {
        return None;
    }
    let depth = variables.get(DEPTH).and_then(|depth| depth.parse::<u32>().ok()).map(|depth| depth.saturating_sub(1));
    let earlier_variable = format!("{ACTIVE}_{}", depth.unwrap_or(0));
    let earlier = variables.get(&earlier_variable).cloned();
    let earlier_name = earlier.as_deref().map(|env| if is_base(env.as_ref()) { "base" } else { env }.to_owned());

    let mut set_aside = SetAside::new(dir);
    for entry in variables::list_in(variables, "PATH") {
        let Ok(place) = entry.strip_prefix(&env) else { continue };
        let in_earlier = earlier.as_ref().map(|earlier| Path::new(earlier).join(place));
        set_aside.change_entry(variables, "PATH", entry, in_earlier);
    }
    set_aside.change_value(variables, ACTIVE, earlier);
    set_aside.change_value(variables, "CONDA_DEFAULT_ENV", earlier_name);
    set_aside.change_value(variables, DEPTH, depth.map(|depth| depth.to_string()));
    // Its packages set variables of their own, such as `GDAL_DATA`.
    let is_its_own = |value: &str| std::env::split_paths(value).all(|path| path.starts_with(&env));
    let its_own: Vec<_> = variables.iter().filter(|(_, value)| is_its_own(value)).map(|it| it.0.clone()).collect();
    for name in its_own.iter().map(String::as_str).chain([&*earlier_variable, "CONDA_PROMPT_MODIFIER"]) {
        set_aside.change_value(variables, name, None);
    }
    Some(set_aside)
}

/// conda's own environment is no project's.
fn is_base(env: &Path) -> bool {
    env.join("condabin").is_dir()
}

/// Whether the `environment.yml` of the project around `dir` has this environment's name.
fn is_named_by(dir: &Path, env: &Path) -> bool {
    let top = project_root(dir);
    let around = dir.ancestors().take_while(|above| above.starts_with(&top));
    let files = around.flat_map(|dir| ["environment.yml", "environment.yaml"].map(|name| dir.join(name)));
    files.filter_map(|file| whole_file::text(&file).ok()?).any(|text| {
        let mut names = text.lines().filter_map(|line| line.strip_prefix("name:")?.split_whitespace().next());
        names.any(|name| env.ends_with(Path::new("envs").join(name.trim_matches(['"', '\'']))))
    })
}
