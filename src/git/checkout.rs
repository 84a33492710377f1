//! The git checkout around a directory, read from git's own pointer files so that no program has to run.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::config::GitConfig;
use crate::system::{paths, whole_file};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout {
    /// The top of the working tree, or the folder of a bare repository.
    pub root: PathBuf,
    /// The git folder that all the worktrees of the repository share. It tells one repository from another.
    pub common_dir: PathBuf,
    /// It was made by `git worktree add`.
    pub is_linked: bool,
}

impl Checkout {
    pub fn around(dir: &Path) -> Option<Self> {
        let root = dir.ancestors().find(|dir| dir.join(".git").exists() || looks_bare(dir))?;
        let git_dir = git_dir_of(root)?;
        let shared = read_path_file(&git_dir.join("commondir"), "", &git_dir);
        let is_linked = shared.is_some();
        Some(Self { root: root.to_owned(), common_dir: paths::real(&shared.unwrap_or(git_dir)).ok()?, is_linked })
    }

    /// The checkout whose top is `root`.
    pub fn at(root: &Path) -> Option<Self> {
        Self::around(root).filter(|checkout| checkout.root == root)
    }

    /// For a submodule, the outermost checkout that it is a part of. For any other, itself.
    pub fn outside_submodules(self) -> Self {
        let is_submodule = !self.is_linked && self.root.join(".git").is_file();
        self.root.parent().filter(|_| is_submodule).and_then(Self::around).map_or(self, Self::outside_submodules)
    }

    /// The folder with the checkout's own `HEAD` and index. For a linked worktree, this is its record.
    pub fn git_dir(&self) -> PathBuf {
        git_dir_of(&self.root).unwrap_or_else(|| self.common_dir.clone())
    }

    /// The directory to run git in for this repository, even if the working tree has been deleted.
    pub fn git_cwd(&self) -> &Path {
        if self.root.join(".git").exists() { &self.root } else { &self.common_dir }
    }

    pub fn config(&self) -> Result<GitConfig> {
        GitConfig::in_checkout(self.git_cwd(), &self.common_dir)
    }

    /// The working tree that the repository began with. A bare repository has none. This asks git.
    pub fn main_root(&self) -> Option<PathBuf> {
        if is_bare(&self.common_dir) {
            return None;
        }
        if self.is_linked { main_root_of(&self.common_dir) } else { Some(self.root.clone()) }
    }
}

/// The main checkout, as far as the repository's git folder tells.
pub fn main_root_of(common_dir: &Path) -> Option<PathBuf> {
    let root = if common_dir.ends_with(".git") {
        paths::folder_of(common_dir).to_owned()
    } else {
        // A submodule's git folder lies elsewhere, and names its working tree in its settings.
        paths::real(&common_dir.join(GitConfig::of(common_dir).ok()?.get("core.worktree")?)).ok()?
    };
    Checkout::at(&root).filter(|main| main.common_dir == common_dir && !is_bare(common_dir)).map(|main| main.root)
}

fn looks_bare(dir: &Path) -> bool {
    !dir.ends_with(".git") && dir.join("HEAD").is_file() && dir.join("objects").is_dir()
}

pub fn is_bare(common_dir: &Path) -> bool {
    GitConfig::of(common_dir).is_ok_and(|config| config.is_true("core.bare"))
}

/// The git folder that the checkout at `root` names as its own. It need not exist.
pub fn git_dir_of(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.is_dir() {
        return Some(dot_git);
    }
    read_path_file(&dot_git, "gitdir:", root).or_else(|| looks_bare(root).then(|| root.to_owned()))
}

/// The text of a file in a git folder. `None` if it cannot be read.
pub fn text_of(file: &Path) -> Option<String> {
    whole_file::text(file).ok()?
}

/// The path that `file` holds after `label`. A relative one starts from `base`.
pub fn read_path_file(file: &Path, label: &str, base: &Path) -> Option<PathBuf> {
    let text = text_of(file)?;
    Some(base.join(text.strip_prefix(label)?.trim_start_matches(' ').trim_end_matches(['\n', '\r'])))
}
