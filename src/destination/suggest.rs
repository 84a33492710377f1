//! "Did you mean" suggestions for a directory that does not exist.

use std::path::{Path, PathBuf};

use super::places::Origin;
use super::{Target, complete, tracked};
use crate::system::paths::{self, folder_of};

/// An existing directory that a missing target is probably a typo of: a sibling with nearly that name, the worktree of
/// the branch with that name, or a directory of that name elsewhere in the repository.
pub fn near_match(target: &Target, cwd: &Path) -> Option<PathBuf> {
    let origin = Origin::at(cwd);
    typo_of(target, &origin).or_else(|| {
        let typed = target.dir.strip_prefix(cwd).ok().filter(|_| !target.missing.is_empty())?;
        let names: Vec<_> = typed.iter().map(|name| name.to_string_lossy()).collect();
        tracked::named(&origin.checkout.as_ref()?.root, cwd, &names.join("/"))
    })
}

pub fn typo_of(target: &Target, origin: &Origin) -> Option<PathBuf> {
    let first_missing = target.missing.first()?;
    if let Ok(typed) = target.dir.strip_prefix(&origin.cwd)
        && let Some(worktree) =
            origin.other_worktrees().find(|tree| tree.branch().is_some_and(|branch| Path::new(&branch) == typed))
    {
        return Some(origin.same_subdirectory_in(&worktree.dir));
    }
    let (parent, typed) = (folder_of(first_missing), first_missing.file_name()?.to_str()?);
    let siblings = complete::subdirectories(parent, |_| true).into_iter();
    let (_, nearest) = siblings.filter_map(|name| Some((typo_distance(typed, &name)?, name))).min()?;
    let corrected = paths::absolute(target.dir.strip_prefix(first_missing).ok()?, &parent.join(&nearest));
    Some(if corrected.is_dir() { corrected } else { parent.join(nearest) })
}

/// The edit distance between two names, if it is small enough to be a typo.
fn typo_distance(typed: &str, name: &str) -> Option<usize> {
    let (typed, name) = (typed.to_lowercase(), name.to_lowercase());
    // `run2` beside `run1` is the next of a series.
    if typed != name && typed.replace(char::is_numeric, "") == name.replace(char::is_numeric, "") {
        return None;
    }
    let allowed = match typed.chars().count().max(name.chars().count()) {
        0..=2 => 0,
        3..=7 => 1,
        _ => 2,
    };
    Some(strsim::damerau_levenshtein(&typed, &name)).filter(|&distance| distance <= allowed)
}

/// The `most` of `dirs` that are spelled most like `wanted`, nearest first.
pub fn nearest<'a>(wanted: &str, dirs: impl Iterator<Item = &'a str>, most: usize) -> Vec<&'a str> {
    let mut dirs: Vec<_> = dirs.collect();
    dirs.sort_by_cached_key(|dir| {
        (paths::last_component(dir) != paths::last_component(wanted), strsim::levenshtein(wanted, dir))
    });
    dirs.truncate(most);
    dirs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_matches() {
        let dir = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(dir.path()).unwrap();
        for name in ["frontend/src", "docs", "run1", "ui"] {
            std::fs::create_dir_all(root.join(name)).unwrap();
        }
        let near = |typed| near_match(&Target::check(&root.join(typed)).unwrap(), &root);
        for (typed, meant) in [
            ("fronted", "frontend"),
            ("forntend/src", "frontend/src"),
            ("doc", "docs"),
            ("frontend/scr", "frontend/src"),
        ] {
            assert_eq!(near(typed), Some(root.join(meant)));
        }
        assert_eq!(["backend", "run2", "us", "docs"].map(near), [None, None, None, None]);
    }
}
