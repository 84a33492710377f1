//! The places that a name can mean: where the session has been, the repository's worktrees,
//! directories and branches, and the directories of other sessions.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use super::fit::{Fit, fit, fit_of_dir, fold};
pub use super::recent::Effort;
use super::{recent, tracked};
use crate::git::branches::{self, Branch};
use crate::git::checkout::Checkout;
use crate::git::command::QUICK;
use crate::git::worktrees::{self, ListedWorktree};
use crate::session::Store;
use crate::system::text::show;
use crate::system::{parallel, paths};

/// Where a search starts from.
pub struct Origin {
    pub cwd: PathBuf,
    pub checkout: Option<Checkout>,
    /// The directories that the session has been in, the latest last.
    visited: Vec<PathBuf>,
    /// `None` outside a repository.
    worktrees: OnceCell<Option<Vec<ListedWorktree>>>,
}

impl Origin {
    pub fn new(cwd: PathBuf, checkout: Option<Checkout>, visited: Vec<PathBuf>) -> Self {
        Self { cwd, checkout, visited, worktrees: OnceCell::new() }
    }

    /// For a caller that has no session.
    pub fn at(cwd: &Path) -> Self {
        Self::new(cwd.to_owned(), Checkout::around(cwd), Vec::new())
    }

    fn listed(&self) -> Option<&[ListedWorktree]> {
        // Only git can tell whether a repository is bare, and a git that hangs would hold a suggestion up for 20
        // seconds. Here an index is sign enough that it is not.
        let list = |checkout @ Checkout { common_dir, .. }: &Checkout| {
            if !(common_dir.ends_with(".git") && common_dir.join("index").exists()) {
                return worktrees::listed(checkout);
            }
            let dir = paths::folder_of(common_dir).to_owned();
            let main = ListedWorktree { dir, record: common_dir.clone(), common_dir: common_dir.clone() };
            [vec![main], worktrees::linked(common_dir)].concat()
        };
        self.worktrees.get_or_init(|| self.checkout.as_ref().map(list)).as_deref()
    }

    /// The worktrees that exist, other than the one that we are in.
    pub fn other_worktrees(&self) -> impl Iterator<Item = &ListedWorktree> {
        let is_own = |tree: &ListedWorktree| self.checkout.as_ref().is_some_and(|own| own.root == tree.dir);
        self.listed().into_iter().flatten().filter(move |tree| tree.dir.is_dir() && !is_own(tree))
    }

    /// This runs git.
    fn branches(&self) -> Vec<Branch> {
        self.checkout.as_ref().and_then(|checkout| branches::all(checkout, QUICK).ok()).unwrap_or_default()
    }

    /// Those of `branches` that have no worktree, each name once.
    fn without_worktree<'a>(&self, branches: &'a [Branch]) -> Vec<&'a Branch> {
        let trees = self.listed().into_iter().flatten().filter(|tree| tree.dir.is_dir());
        let mut taken: HashSet<_> = trees.filter_map(|tree| tree.branch()).collect();
        let mut branches = Vec::from_iter(branches);
        branches.sort_by_key(|branch| branch.remote.is_some());
        branches.retain(|branch| taken.insert(branch.name.clone()));
        branches
    }

    /// In another worktree, the subdirectory that we are in here, or else its root.
    pub fn same_subdirectory_in(&self, worktree: &Path) -> PathBuf {
        let below = self.checkout.as_ref().and_then(|own| self.cwd.strip_prefix(&own.root).ok());
        below
            .map(|below| paths::absolute(below, worktree))
            .filter(|dir| dir.is_dir())
            .unwrap_or_else(|| worktree.to_owned())
    }
}

#[derive(PartialEq, Eq)]
pub enum Destination {
    Dir(PathBuf),
    /// A branch whose worktree has yet to be made.
    Branch(String),
}

impl Destination {
    pub fn is_dir(&self, dir: &Path) -> bool {
        matches!(self, Self::Dir(own) if own == dir)
    }
}

/// How we know of a place.
#[derive(PartialEq, Eq)]
pub enum PlaceSource {
    Visited,
    /// With its branch.
    Worktree(Option<String>),
    /// It holds tracked files of this checkout.
    Tracked,
    /// With what kind of branch it is.
    Branch(&'static str),
    Recent,
}

/// What kind of place it is, in a few words.
impl fmt::Display for PlaceSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Visited => f.write_str("visited"),
            Self::Worktree(branch) => write!(f, "worktree: {}", show(branch.as_deref().unwrap_or("detached"))),
            Self::Tracked => f.write_str("in this repository"),
            Self::Branch(kind) => f.write_str(kind),
            Self::Recent => f.write_str("recent"),
        }
    }
}

pub struct Place {
    pub destination: Destination,
    pub source: Option<PlaceSource>,
    /// Its whole name was typed.
    pub is_exact: bool,
}

/// The places whose name has `name` in it, the best first, and of equally good ones the most recent.
/// An empty name gives every place but the branches and the repository's directories.
pub fn matching(store: &Store, origin: &Origin, name: &str, effort: Effort) -> Vec<Place> {
    let typed = fold(name);
    let ask_git = || {
        origin.listed();
        if typed.is_empty() { Vec::new() } else { origin.branches() }
    };
    let (cwd, checkout) = (&origin.cwd, origin.checkout.as_ref().filter(|_| !typed.is_empty()));
    let read_lists = || {
        let tracked = checkout.map(|checkout| tracked::matching(store, &checkout.root, cwd, &typed, effort.limit()));
        (tracked.unwrap_or_default(), recent::directories(store, &typed, effort))
    };
    let (branches, (tracked, of_other_sessions)) = parallel::join(ask_git, read_lists);

    let mut found: Vec<(Fit, Destination, PlaceSource)> = Vec::new();
    let mut add = |fit: Option<Fit>, destination: Destination, source: PlaceSource| {
        let Some(fit) = fit.filter(|_| !destination.is_dir(&origin.cwd)) else { return };
        match found.iter_mut().find(|(_, known, _)| *known == destination) {
            Some((known_fit, _, known_source)) => {
                *known_fit = fit.min(*known_fit);
                if matches!(source, PlaceSource::Worktree(_)) || *known_source == PlaceSource::Tracked {
                    *known_source = source;
                }
            }
            None => found.push((fit, destination, source)),
        }
    };

    for dir in origin.visited.iter().rev().filter(|dir| dir.is_dir()) {
        add(fit_of_dir(&typed, dir), Destination::Dir(dir.clone()), PlaceSource::Visited);
    }
    for tree in origin.other_worktrees() {
        // `main` finds the main checkout, whatever its branch is called.
        let branch = tree.branch();
        let names = branch.as_deref().into_iter().chain((tree.record == tree.common_dir).then_some("main"));
        let best = names.filter_map(|name| fit(&typed, name)).chain(fit_of_dir(&typed, &tree.dir)).min();
        add(best, Destination::Dir(origin.same_subdirectory_in(&tree.dir)), PlaceSource::Worktree(branch));
    }
    for (fit, dir) in tracked {
        add(Some(fit), Destination::Dir(dir), PlaceSource::Tracked);
    }
    let branches = origin.without_worktree(&branches).into_iter();
    for branch in branches.filter(|branch| fit(&typed, &branch.name).is_some()).take(effort.limit()) {
        add(fit(&typed, &branch.name), Destination::Branch(branch.name.clone()), PlaceSource::Branch(kind_of(branch)));
    }
    for dir in of_other_sessions {
        add(fit_of_dir(&typed, &dir), Destination::Dir(dir), PlaceSource::Recent);
    }

    found.sort_by_key(|(fit, ..)| *fit);
    found
        .into_iter()
        .map(|(fit, destination, source)| Place { destination, source: Some(source), is_exact: fit == Fit::Whole })
        .collect()
}

/// For `--worktree`: the branches whose name has `name` in it, each with what it is. Each is offered once, under its
/// plain name, until the name of a remote is begun.
pub fn branches_matching(origin: &Origin, name: &str) -> Vec<(String, &'static str)> {
    let (typed, all) = (fold(name), origin.branches());
    let with_worktree = origin.other_worktrees().filter_map(|tree| Some((tree.branch()?, "worktree")));
    let without = origin.without_worktree(&all).into_iter().map(|branch| (branch.name.clone(), kind_of(branch)));
    let mut matches: Vec<_> = with_worktree.chain(without).filter(|(name, _)| fit(&typed, name).is_some()).collect();
    matches.sort_by_cached_key(|(name, _)| fit(&typed, name));
    let with_remote = all.iter().filter_map(|branch| Some(format!("{}/{}", branch.remote.as_ref()?, branch.name)));
    matches.extend(
        with_remote.filter(|full| !name.is_empty() && full.starts_with(name)).map(|full| (full, branches::REMOTE)),
    );
    matches
}

fn kind_of(branch: &Branch) -> &'static str {
    if branch.remote.is_some() { "remote branch, no worktree yet" } else { "branch, no worktree yet" }
}
