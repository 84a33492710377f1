//! What the rules let go, and the order in which it is deleted.

use std::fs::Metadata;
use std::path::PathBuf;

use super::caches;
use crate::system::parallel;
use crate::worktree::discard;

/// The paths are absolute.
#[derive(Default)]
pub struct Disposable {
    /// Each with what was seen of it before it was judged.
    pub files: Vec<(PathBuf, Metadata)>,
    /// The git folders of the repositories that go.
    pub repositories: Vec<PathBuf>,
    /// These go if they are empty by then. Each comes before those inside it.
    pub folders: Vec<PathBuf>,
    /// Each checkout among the files with its git folder, whether it goes or not.
    pub checkouts: Vec<(PathBuf, PathBuf)>,
    pub keeps_something: bool,
}

impl Disposable {
    /// Returns what could not be deleted. What the rules go by is deleted last, so after a kill they decide the same.
    pub fn delete(&self) -> Vec<PathBuf> {
        const THREADS: usize = 4;
        let last: [&[&str]; 3] = [&caches::MARKS, &[".gitignore"], &[".git"]];
        let mut rounds: [Vec<_>; 4] = Default::default();
        for file in &self.files {
            let name = file.0.file_name().and_then(|name| name.to_str()).unwrap_or_default();
            let is_named = |names: &&[&str]| names.contains(&name);
            rounds[last.iter().position(is_named).map_or(0, |round| round + 1)].push(file);
        }
        let mut undeletable = Vec::new();
        for round in rounds {
            let failed = parallel::map(&round, THREADS, &|(file, seen)| discard::sorted_file(file, seen).is_err());
            undeletable
                .extend(round.iter().zip(failed).filter(|(_, failed)| *failed).map(|((file, _), _)| file.clone()));
        }
        undeletable.extend(self.repositories.iter().filter_map(|git_dir| discard::sorted_repository(git_dir).err()));
        for folder in self.folders.iter().rev() {
            let _ = discard::sorted_folder(folder);
        }
        undeletable
    }
}
