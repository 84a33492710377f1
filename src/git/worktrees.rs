//! The worktrees of a repository, read from git's records. This is the one reader of those, and starts no program.

use std::path::{Path, PathBuf};

use super::checkout::{self, Checkout};
use super::head;
use crate::system::{paths, presence};

/// A worktree as git lists it. It may have been deleted or renamed since, or be on a drive that is away.
#[derive(Clone, Debug)]
pub struct ListedWorktree {
    /// The real path at which git expects it.
    pub dir: PathBuf,
    /// The folder with its `HEAD` and index: `worktrees/NAME` in `common_dir`, or `common_dir` for the main checkout.
    pub record: PathBuf,
    pub common_dir: PathBuf,
}

impl ListedWorktree {
    /// The branch that it holds, even in the middle of a rebase or a bisection.
    pub fn branch(&self) -> Option<String> {
        head::branch(&self.record)
    }

    /// `git worktree lock` was run, as people do for one on a drive that comes and goes.
    pub fn is_locked(&self) -> bool {
        self.record.join("locked").exists()
    }

    /// It gets its index with its files.
    pub fn has_index(&self) -> bool {
        self.record.join("index").exists()
    }

    /// `None` unless it is where git expects it.
    pub fn checkout(&self) -> Option<Checkout> {
        Checkout::around(&self.dir).filter(|_| self.is_at(&self.dir))
    }

    fn main(dir: PathBuf, common_dir: &Path) -> Self {
        Self { dir, record: common_dir.to_owned(), common_dir: common_dir.to_owned() }
    }

    /// Whether `dir` is the top of a checkout that names this record as its own.
    pub fn is_at(&self, dir: &Path) -> bool {
        checkout::git_dir_of(dir).is_some_and(|named| paths::same_file(&named, &self.record))
    }
}

/// The main checkout if there is one, and then the linked worktrees.
pub fn listed(checkout: &Checkout) -> Vec<ListedWorktree> {
    let main = checkout.main_root().and_then(|root| paths::real(&root).ok());
    let main = main.map(|dir| ListedWorktree::main(dir, &checkout.common_dir));
    main.into_iter().chain(linked(&checkout.common_dir)).collect()
}

/// The one that git expects at the real path `dir`.
pub fn listed_at(common_dir: &Path, dir: &Path) -> Option<ListedWorktree> {
    let main = Checkout::at(dir).filter(|main| !main.is_linked && main.common_dir == common_dir);
    let main = main.map(|main| ListedWorktree::main(main.root, common_dir));
    main.or_else(|| linked(common_dir).into_iter().find(|tree| tree.dir == dir))
}

/// The one that holds `branch`. Of several, one that exists is preferred.
pub fn with_branch(checkout: &Checkout, branch: &str) -> Option<ListedWorktree> {
    let holders = listed(checkout).into_iter().filter(|tree| tree.branch().as_deref() == Some(branch));
    holders.min_by_key(|tree| !tree.is_at(&tree.dir))
}

/// Those that `git worktree add` made, in the order of their paths.
pub fn linked(common_dir: &Path) -> Vec<ListedWorktree> {
    let read = |record: PathBuf| {
        let dot_git = checkout::read_path_file(&record.join("gitdir"), "", &record)?;
        let dir = paths::real(paths::folder_of(&dot_git)).ok()?;
        Some(ListedWorktree { dir, record, common_dir: common_dir.to_owned() })
    };
    let mut trees: Vec<_> =
        paths::entries(&common_dir.join("worktrees")).filter_map(|entry| read(entry.path())).collect();
    trees.sort_by(|a, b| a.dir.cmp(&b.dir));
    trees
}

/// The worktrees that exist. Empty outside a repository.
pub fn existing(cwd: &Path) -> Vec<ListedWorktree> {
    Checkout::around(cwd).iter().flat_map(listed).filter(|tree| presence::is_there(&tree.dir)).collect()
}

/// Any folder can have a `.git` file that claims a repository. This asks the repository.
pub fn is_registered(checkout: &Checkout) -> bool {
    checkout.is_linked && linked(&checkout.common_dir).iter().any(|tree| paths::same_dir(&tree.dir, &checkout.root))
}

/// The missing worktree that the real path `dir` is or lies in: one of `checkout`'s repository, or of the one around `dir`.
pub fn deleted_at(dir: &Path, checkout: Option<&Checkout>) -> Option<ListedWorktree> {
    if dir.exists() {
        return None;
    }
    let around = Checkout::around(dir);
    let mut trees = checkout.into_iter().chain(&around).flat_map(|checkout| linked(&checkout.common_dir));
    trees.find(|tree| dir.starts_with(&tree.dir) && presence::is_gone(&tree.dir))
}

/// [`deleted_at`] for the repositories around any of `places`.
pub fn deleted_near<'a>(dir: &Path, mut places: impl Iterator<Item = &'a Path>) -> Option<ListedWorktree> {
    places.find_map(|place| deleted_at(dir, Checkout::around(place).as_ref()))
}
