//! Which directories `mv --from` and `adopt` have seen renamed, for whatever still knows an old path.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::destination::renaming::Renaming;
use crate::session::Store;
use crate::state::{self, record};
use crate::system::old_path;
use crate::transaction::erase;
use crate::transaction::journal::{self, Run};

/// The renames of one command. The file is named after the command, so the names sort by age.
#[derive(Serialize, Deserialize)]
struct RenamesFile {
    version: u32,
    renames: Vec<Rename>,
}

#[derive(PartialEq, Eq, Serialize, Deserialize)]
struct Rename {
    old: String,
    new: PathBuf,
}

fn folder(store: &Store) -> PathBuf {
    store.state_dir().join("renames")
}

fn file(store: &Store, run_id: &str) -> PathBuf {
    folder(store).join(format!("{run_id}.json"))
}

fn read(store: &Store, run_id: &str) -> Vec<Rename> {
    record::find::<RenamesFile>(&file(store, run_id)).map(|file| file.renames).unwrap_or_default()
}

pub fn record(store: &Store, run: &Run, renamings: &[Renaming]) -> Result<()> {
    let mut renames = read(store, &run.id);
    let known = renames.len();
    for renaming in renamings {
        for rename in renaming.old.iter().map(|old| Rename { old: old.clone(), new: renaming.new.clone() }) {
            if !renames.contains(&rename) {
                renames.push(rename);
            }
        }
    }
    if renames.len() == known {
        return Ok(());
    }
    state::folder::create(&store.agent_dir, &folder(store))?;
    record::write(&file(store, &run.id), &RenamesFile { version: record::VERSION, renames })
}

pub fn forget(store: &Store, run: &Run) -> Result<()> {
    Ok(erase::scratch(&file(store, &run.id))?)
}

/// The existing directory that the vanished `dir` has become, through one rename of it or a parent, or several.
pub fn renamed_to(store: &Store, dir: &Path) -> Option<PathBuf> {
    if dir.is_dir() {
        return None;
    }
    let renames: Vec<_> = journal::names_in(&folder(store)).iter().flat_map(|run_id| read(store, run_id)).collect();
    follow(dir, &renames, &mut HashMap::new())
}

/// A path may have been used and left more than once. The latest rename that leads somewhere counts.
///
/// `tried` has, for each path that led nowhere, how many of the latest renames were tried on it. None is tried twice.
fn follow(dir: &Path, renames: &[Rename], tried: &mut HashMap<PathBuf, usize>) -> Option<PathBuf> {
    let known = tried.entry(dir.to_owned()).or_default();
    let untried = renames.len().saturating_sub(*known);
    *known += untried;
    renames[..untried].iter().enumerate().rev().find_map(|(index, rename)| {
        let next = old_path::translate(&dir.to_string_lossy(), &rename.old, &rename.new)?;
        if next.is_dir() { Some(next) } else { follow(&next, &renames[index + 1..], tried) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renames_of_a_parent_are_followed_to_a_directory_that_exists() {
        let temp = tempfile::tempdir().unwrap();
        let path = |name: &str| temp.path().join(name);
        let store = Store::locate(Some(&path("agent")), None, path("")).unwrap();
        let rename = |id: &str, old, new| {
            let run = Run { id: id.to_owned(), project: None };
            let renaming = Renaming { old: vec![path(old).to_string_lossy().into_owned()], new: path(new) };
            record(&store, &run, &[renaming]).map(|()| run).unwrap()
        };
        rename("1", "a", "b");
        let last = rename("2", "b/app", "c");
        std::fs::create_dir_all(path("c/web")).unwrap();
        assert_eq!(renamed_to(&store, &path("a/app/web")), Some(path("c/web")));
        assert_eq!(renamed_to(&store, &path("a/app/deleted")), None);
        forget(&store, &last).unwrap();
        assert_eq!(renamed_to(&store, &path("a/app/web")), None);
    }

    #[test]
    fn renames_back_and_forth_come_to_an_end() {
        let temp = tempfile::tempdir().unwrap();
        let path = |name: &str| temp.path().join(name);
        let rename = |(old, new)| Rename { old: path(old).to_string_lossy().into_owned(), new: path(new) };
        // Trying every route through these would never end.
        let steps = [("a", "c")].into_iter().chain([("a", "b"), ("b", "a")].repeat(100));
        let renames: Vec<_> = steps.map(rename).collect();
        std::fs::create_dir_all(path("c/web")).unwrap();
        assert_eq!(follow(&path("a/web"), &renames, &mut HashMap::new()), Some(path("c/web")));
        assert_eq!(follow(&path("a/deleted"), &renames, &mut HashMap::new()), None);
    }
}
