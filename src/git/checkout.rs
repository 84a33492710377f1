//! The git checkout around a directory, read from git's own pointer files so that no program has to run.

use std::path::{Path, PathBuf};

use crate::product::system::paths;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Checkout {
    /// The top of the working tree, or the folder of a bare repository.
    pub(crate) root: PathBuf,
    /// The git folder that all the worktrees of the repository share. It tells one repository from another.
    pub(crate) common_dir: PathBuf,
    /// It was made by `git worktree add`.
    pub(crate) is_linked: bool,
}

impl Checkout {
    pub(crate) fn around(dir: &Path) -> Option<Self> {
        let is_bare = |dir: &Path| !dir.ends_with(".git") && dir.join("HEAD").is_file() && dir.join("objects").is_dir();
        let root = dir.ancestors().find(|dir| dir.join(".git").exists() || is_bare(dir))?;
        let dot_git = if is_bare(root) { root.to_owned() } else { root.join(".git") };
        let git_dir = if dot_git.is_dir() { dot_git } else { pointer(&dot_git, "gitdir:", root)? };
        let shared = pointer(&git_dir.join("commondir"), "", &git_dir);
        let is_linked = shared.is_some();
        Some(Self { root: root.to_owned(), common_dir: paths::real(&shared.unwrap_or(git_dir)).ok()?, is_linked })
    }

    /// Where git can be run for this repository, even if the working tree has been deleted.
    pub(crate) fn place_for_git(&self) -> &Path {
        if self.root.join(".git").exists() { &self.root } else { &self.common_dir }
    }

    /// The `.git` files of the linked worktrees, as the repository knows them.
    fn registered(&self) -> impl Iterator<Item = PathBuf> {
        let folders = paths::entries(&self.common_dir.join("worktrees")).map(|entry| entry.path());
        folders.filter_map(|folder| pointer(&folder.join("gitdir"), "", &folder))
    }

    /// Any folder can have a `.git` file that claims a repository. This asks the repository.
    pub(crate) fn is_registered_worktree(&self) -> bool {
        self.is_linked && self.registered().any(|dot_git| paths::same_dir(paths::folder_of(&dot_git), &self.root))
    }

    pub(crate) fn has_deleted_worktree_at(&self, dir: &Path) -> bool {
        let mut roots = self.registered().filter_map(|dot_git| paths::real(paths::folder_of(&dot_git)).ok());
        roots.any(|root| dir.starts_with(&root) && !root.exists())
    }

    /// The working tree that the repository began with. A bare repository has none.
    pub(crate) fn main_root(&self) -> Option<PathBuf> {
        let config = std::fs::read_to_string(self.common_dir.join("config")).unwrap_or_default();
        if config.lines().any(|line| line.trim() == "bare = true") {
            return None;
        }
        if !self.is_linked {
            return Some(self.root.clone());
        }
        let root = if self.common_dir.ends_with(".git") {
            paths::folder_of(&self.common_dir).to_owned()
        } else {
            // A submodule's git folder lies elsewhere, and names its working tree in its settings.
            let named = config.lines().find_map(|line| line.trim().strip_prefix("worktree = "))?;
            paths::real(&self.common_dir.join(named.trim_matches('"'))).ok()?
        };
        Self::around(&root).filter(|main| main.root == root && main.common_dir == self.common_dir).map(|main| main.root)
    }
}

/// The path that `file` holds after `label`. A relative one starts from `base`.
fn pointer(file: &Path, label: &str, base: &Path) -> Option<PathBuf> {
    let text = std::fs::read_to_string(file).ok()?;
    Some(base.join(text.strip_prefix(label)?.trim_start_matches(' ').trim_end_matches(['\n', '\r'])))
}
