//! The headers of a store, read once for a command that moves whole directories.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::nested::Nested;
use super::{Session, Store, store};
use crate::product::system::error::Failure;
use crate::product::system::notice::Notice;
use crate::product::system::paths;

#[derive(Default)]
pub(crate) struct Scan {
    pub(crate) sessions: Vec<Session>,
    pub(crate) nested: Vec<Nested>,
    pub(crate) unreadable: Vec<Unreadable>,
    /// The session folders that the project's settings name, and those that lie inside it.
    pub(crate) own_folders: Vec<PathBuf>,
    pub(crate) warnings: Vec<Notice>,
}

/// A file that could not be read as a session, or a folder that could not be listed.
pub(crate) struct Unreadable {
    pub(crate) folder: PathBuf,
    pub(crate) path: PathBuf,
    pub(crate) failure: Failure,
}

impl Scan {
    /// Reads the whole store, and the session folders that the directories `projects` keep for themselves.
    pub(crate) fn take<'a>(store: &Store, projects: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut scan = Self::default();
        for root in projects.into_iter().filter(|root| root.is_absolute()).collect::<BTreeSet<_>>() {
            scan.find_own_folders(store, root);
        }
        scan.own_folders.retain(|folder| !store.is_default_folder(folder));
        store.folders(scan.own_folders.clone()).iter().for_each(|folder| scan.read_folder(folder));
        scan
    }

    fn find_own_folders(&mut self, store: &Store, root: &Path) {
        let depth = if store.home(root).relative.is_some() { usize::MAX } else { 0 };
        let dirs = WalkDir::new(root).max_depth(depth).into_iter().filter_entry(|entry| {
            entry.path().is_dir() && entry.file_name() != ".git" && entry.file_name() != "node_modules"
        });
        for dir in dirs {
            match dir {
                Ok(dir) => self.own_folders.extend(Some(store.home(dir.path()).dir).filter(|folder| folder.is_dir())),
                Err(error) if error.depth() == 0 && !root.exists() => {}
                Err(error) => self
                    .warnings
                    .push(Notice::warning(format!("sessions kept inside the project may be missed: {error}"))),
            }
        }
    }

    pub(crate) fn read_folder(&mut self, folder: &Path) {
        let unreadable = |path: &Path, error: anyhow::Error| Unreadable {
            folder: folder.to_owned(),
            path: path.to_owned(),
            failure: Failure::of(&error),
        };
        let files = store::files_in(folder);
        if files.is_empty()
            && let Err(error) = paths::try_entries(folder)
        {
            self.unreadable.push(unreadable(folder, error.into()));
        }
        let first = self.sessions.len();
        for file in files {
            match Session::read(&file) {
                Ok(session) => self.sessions.push(session),
                Err(error) => self.unreadable.push(unreadable(&file, error)),
            }
        }
        self.nested.extend(Nested::of_folder(&self.sessions[first..]));
    }

    /// The sessions that pi lists, and then their subagents'.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Session> {
        self.sessions.iter().chain(self.nested.iter().map(|nested| &nested.session))
    }
}
