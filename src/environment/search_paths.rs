//! Removes the entries of `PYTHONPATH` and similar lists that lead into the old project, or tests would run the old
//! code.

use std::path::Path;

use super::old_project::{OldProject, project_root};
use super::set_aside::SetAside;
use crate::system::variables::{self, Variables};

/// Where languages look for the code that they import.
const FOR_CODE: [&str; 6] = ["PYTHONPATH", "MYPYPATH", "NODE_PATH", "PERL5LIB", "RUBYLIB", "CLASSPATH"];
/// An entry of these, such as `~/dotfiles/bin`, may serve every project. It changes only between checkouts.
const FOR_PROGRAMS: [&str; 3] = ["PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"];

/// Between checkouts of one repository, an entry points to the same place in the new one, if that `is_trusted`.
pub fn leave(
    variables: &mut Variables,
    dir: &Path,
    old: &OldProject,
    launch_dir: &Path,
    is_trusted: impl Fn() -> bool,
) -> Option<SetAside> {
    let is_other_checkout = old.is_same_repository();
    // The project where pi started was meant to have these entries, such as that of a library which the session visited.
    let is_meant = || !is_other_checkout && old.new_root == project_root(launch_dir);
    let mut set_aside = None;
    for name in FOR_CODE.into_iter().chain(FOR_PROGRAMS.into_iter().filter(|_| is_other_checkout)) {
        for entry in variables::list_in(variables, name) {
            let Some(place) = old.relative_path(&entry).filter(|_| !is_meant()) else { continue };
            let here = (is_other_checkout && is_trusted()).then(|| old.new_root.iter().chain(&place).collect());
            set_aside.get_or_insert_with(|| SetAside::new(dir)).change_entry(variables, name, entry, here);
        }
    }
    set_aside
}
