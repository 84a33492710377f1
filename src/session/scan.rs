//! Reading the headers of all the sessions in a store, on several threads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::thread;

use super::file::SessionReader;
use super::nested::Nested;
use super::own_folders::OwnFolders;
use super::{Session, Store, store};
use crate::system::error::Failure;
use crate::system::notice::Notice;
use crate::system::parallel;
use crate::system::paths::{self, folder_of};

/// Each thread has one file open at a time.
const MAX_THREADS: usize = 4;
/// So many files are read at a time, which bounds the memory of a caller that keeps few of them.
const BATCH: usize = 4096;

/// A file that could not be read as a session, or a folder that could not be listed.
#[derive(Clone)]
pub struct Unreadable {
    pub folder: PathBuf,
    /// The same as `folder` if it is the folder that could not be listed.
    pub path: PathBuf,
    /// Its code is `NotASession` if the file could be read, and has no header.
    pub failure: Failure,
}

impl Unreadable {
    fn new(folder: &Path, path: &Path, error: &anyhow::Error) -> Box<Self> {
        Box::new(Self { folder: folder.to_owned(), path: path.to_owned(), failure: Failure::of(error) })
    }
}

/// What `take` makes of each session in `folders`, folder by folder and oldest name first.
pub fn read<T: Send>(
    folders: Vec<PathBuf>,
    take: impl Fn(SessionReader) -> T + Sync,
) -> impl Iterator<Item = Result<T, Box<Unreadable>>> {
    batches(folders, take).flatten()
}

fn batches<T: Send>(
    folders: Vec<PathBuf>,
    take: impl Fn(SessionReader) -> T + Sync,
) -> impl Iterator<Item = Vec<Result<T, Box<Unreadable>>>> {
    let mut files = folders.into_iter().flat_map(|folder| {
        let (files, unlisted) = match store::try_files_in(&folder) {
            Ok(files) => (files, None),
            Err(error) => (Vec::new(), Some(Unreadable::new(&folder, &folder, &error.into()))),
        };
        files.into_iter().map(Ok).chain(unlisted.map(Err))
    });
    let read_file = move |file: &Result<PathBuf, Box<Unreadable>>| match file {
        Ok(file) => {
            SessionReader::open(file).map(&take).map_err(|error| Unreadable::new(folder_of(file), file, &error))
        }
        Err(unlisted) => Err(unlisted.clone()),
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let next_batch = move || {
        let batch: Vec<_> = files.by_ref().take(BATCH).collect();
        (!batch.is_empty()).then(|| parallel::map(&batch, threads, &read_file))
    };
    std::iter::from_fn(next_batch)
}

/// The sessions in `folders`, by their headers alone. Files that are no sessions are passed over.
pub fn sessions(folders: Vec<PathBuf>) -> impl Iterator<Item = Session> {
    read(folders, |reader| reader.session).flatten()
}

/// Every header of some folders, for a command that must not overlook a session.
#[derive(Default)]
pub struct Scan {
    pub sessions: Vec<Session>,
    pub nested: Vec<Nested>,
    pub unreadable: Vec<Unreadable>,
    /// The session folders that the project's settings name, and those that lie inside it.
    pub own_folders: Vec<PathBuf>,
    pub warnings: Vec<Notice>,
}

impl Scan {
    /// Reads the whole store, and the session folders that the directories `projects` keep for themselves.
    pub fn take<'a>(store: &Store, projects: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut scan = Self::default();
        for root in projects.into_iter().filter(|root| root.is_absolute()).collect::<BTreeSet<_>>() {
            scan.find_own_folders(store, root);
        }
        let sessions_dir = store.sessions_dir();
        if let Err(error) = paths::try_entries(&sessions_dir) {
            scan.unreadable.push(*Unreadable::new(&sessions_dir, &sessions_dir, &error.into()));
        }
        scan.read_folders(store.folders(scan.own_folders.clone()));
        scan
    }

    fn find_own_folders(&mut self, store: &Store, root: &Path) {
        let most = if store.session_dir_for(root).relative.is_some() { usize::MAX } else { 1 };
        let OwnFolders { folders, errors, .. } = OwnFolders::search(store, root, most);
        self.own_folders.extend(folders);
        let warning = |error| Notice::warning(format!("sessions kept inside the project may be missed: {error}"));
        self.warnings.extend(errors.into_iter().map(warning));
    }

    pub fn of_folders(folders: Vec<PathBuf>) -> Self {
        let mut scan = Self::default();
        scan.read_folders(folders);
        scan
    }

    fn read_folders(&mut self, folders: Vec<PathBuf>) {
        for batch in batches(folders, |reader| reader.session) {
            // These are copied, because a large move cannot use again what another thread has allocated.
            for result in &batch {
                match result {
                    Ok(session) => self.sessions.push(session.clone()),
                    Err(unreadable) => self.unreadable.push(*unreadable.clone()),
                }
            }
        }
        let by_folder = self.sessions.chunk_by(|a, b| folder_of(&a.path) == folder_of(&b.path));
        self.nested = by_folder.flat_map(Nested::of_folder).collect();
    }

    /// The sessions that pi lists, and then their subagents'.
    pub fn all(&self) -> impl Iterator<Item = &Session> {
        self.sessions.iter().chain(self.nested.iter().map(|nested| &nested.session))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::system::error::Code;

    #[test]
    fn sessions_keep_their_order_across_batches_and_what_cannot_be_read_is_named() {
        let temp = tempfile::tempdir().unwrap();
        let store = Store::locate(Some(temp.path()), None, temp.path().to_owned()).unwrap();
        let path = |name: &str| store.sessions_dir().join(name);
        std::fs::create_dir_all(path("--a--")).unwrap();
        let ids: Vec<_> = (0..BATCH + 50).map(|number| format!("{number:05}")).collect();
        for id in &ids {
            std::fs::write(path(&format!("--a--/{id}.jsonl")), format!(r#"{{"type":"session","id":"{id}"}}"#)).unwrap();
        }
        std::fs::write(path("--a--/empty.jsonl"), "").unwrap();
        std::os::unix::fs::symlink("--loop--", path("--loop--")).unwrap();

        let scan = Scan::take(&store, []);
        assert_eq!(Vec::from_iter(scan.sessions.into_iter().map(|session| session.header.id)), ids);
        let unreadable = Vec::from_iter(scan.unreadable.into_iter().map(|own| (own.path, own.failure.code)));
        assert_eq!(unreadable, [(path("--a--/empty.jsonl"), Code::NotASession), (path("--loop--"), Code::Io)]);
    }
}
