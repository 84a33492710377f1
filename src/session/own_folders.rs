//! Searching a project for session folders that the `sessionDir` settings of its directories name.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};

use super::Store;

const NEVER_SEARCHED: [&str; 2] = [".git", "node_modules"];

#[derive(Default)]
pub struct OwnFolders {
    pub folders: Vec<PathBuf>,
    /// Why some directories could not be listed.
    pub errors: Vec<io::Error>,
    /// There were more directories than the search was to look at.
    pub is_cut_short: bool,
}

impl OwnFolders {
    /// Looks at `root` and the directories below it, the nearest first, and at `most` in all.
    /// A link to a directory is looked at, but not searched.
    pub fn search(store: &Store, root: &Path, most: usize) -> Self {
        let mut found = Self::default();
        let mut waiting = VecDeque::from_iter(root.exists().then(|| root.to_owned()));
        let mut room = most - 1;
        while let Some(dir) = waiting.pop_front() {
            let folder = store.session_dir_for(&dir).dir;
            found.folders.extend((!store.is_default_folder(&folder) && folder.is_dir()).then_some(folder));
            if most == 1 || found.is_cut_short || (dir != root && dir.is_symlink()) {
                continue;
            }
            match subdirectories(&dir) {
                Ok(mut below) => {
                    found.is_cut_short = below.len() > room;
                    below.truncate(room);
                    room -= below.len();
                    waiting.extend(below);
                }
                Err(error) => found.errors.push(error),
            }
        }
        found
    }
}

fn subdirectories(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let mut below = Vec::new();
    for entry in fs_err::read_dir(dir)? {
        let entry = entry?;
        let is_dir = entry.file_type().is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir()));
        if is_dir && !NEVER_SEARCHED.iter().any(|name| entry.file_name() == *name) {
            below.push(entry.path());
        }
    }
    Ok(below)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_that_is_cut_short_has_seen_the_nearest_directories() {
        let temp = tempfile::tempdir().unwrap();
        let path = |name: &str| temp.path().join(name);
        let store = Store::locate(Some(&path("agent")), Some("kept".as_ref()), path("")).unwrap();
        for dir in ["top/a/kept", "top/b/c/d/kept"] {
            std::fs::create_dir_all(path(dir)).unwrap();
        }
        let search =
            |most| Some(OwnFolders::search(&store, &path("top"), most)).map(|own| (own.folders, own.is_cut_short));
        assert_eq!(search(3), Some((vec![path("top/a/kept")], true)));
        assert_eq!(search(7), Some((vec![path("top/a/kept"), path("top/b/c/d/kept")], false)));
    }
}
