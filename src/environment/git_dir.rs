//! Unsets `GIT_DIR` and related variables, with which git would go on committing to the old project.

use std::path::{Path, PathBuf};

use super::old_project::{OldProject, is_home_or_above};
use super::set_aside::SetAside;
use crate::git::checkout::git_dir_of;
use crate::system::paths;
use crate::system::variables::Variables;

/// Together they name one repository, so they go together.
const NAMES: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

pub fn leave(variables: &mut Variables, dir: &Path, old: &OldProject) -> Option<SetAside> {
    let path_in = |name: &str| -> Option<PathBuf> {
        paths::real(variables.get(name).map(Path::new).filter(|path| path.is_absolute())?).ok()
    };
    // A linked worktree's git folder lies in the main checkout.
    let is_git_dir_of =
        |top: &Path| path_in("GIT_DIR").is_some_and(|own| git_dir_of(top).is_some_and(|it| paths::same_dir(&own, &it)));
    let leaves_work_tree = path_in("GIT_WORK_TREE").is_some_and(|tree| {
        old.root.starts_with(&tree) && !old.new_root.starts_with(&tree) && !is_home_or_above(&tree)
    });
    let lies_in_old = NAMES.into_iter().filter_map(path_in).any(|path| old.contains(&path));
    if !(lies_in_old || leaves_work_tree || is_git_dir_of(&old.root)) || is_git_dir_of(&old.new_root) {
        return None;
    }
    let mut set_aside = SetAside::new(dir);
    NAMES.into_iter().for_each(|name| set_aside.change_value(variables, name, None));
    Some(set_aside)
}
