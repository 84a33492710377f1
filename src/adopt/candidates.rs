//! The existing directories that a vanished one may have become: those in and around the directory that adopts.
//! They are indexed by what can be known of a vanished one, such as its inode, name and remote.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::{Path, PathBuf};

use super::evidence::{FileCounts, Match, PairKind, Reason};
use super::identity::Identity;
use super::records::Repository;
use crate::git::checkout::Checkout;
use crate::git::worktrees::{self, ListedWorktree};
use crate::system::paths::{self, folder_of};
use crate::system::{old_path, presence};

/// The walk ends after this many directories. It goes level by level, so it misses only the deepest.
pub const MAX_DIRS: usize = 20_000;

/// How hard to look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SearchDepth {
    /// At the directory and those above it.
    Quick,
    /// At those below it as well.
    Thorough,
}

/// A worktree that git lists, and that is not there.
pub struct MissingWorktree {
    pub listed: ListedWorktree,
    pub main: PathBuf,
    pub repository: Identity,
}

#[derive(Default)]
pub struct Candidates {
    /// Sessions go only to this directory, or below it.
    pub dir: PathBuf,
    pub by_identity: HashMap<Identity, PathBuf>,
    by_name: HashMap<String, Vec<PathBuf>>,
    /// Main checkouts, by the identity of their git folder.
    pub by_repository: HashMap<Identity, PathBuf>,
    pub by_origin: HashMap<String, Vec<PathBuf>>,
    /// By the path at which git expects them.
    pub missing_worktrees: HashMap<PathBuf, Vec<MissingWorktree>>,
    /// The directories whose `.git` is a file, as a linked worktree's is.
    pub linked: Vec<PathBuf>,
    /// The main checkout that `dir` lies in.
    pub own_checkout: Option<PathBuf>,
    pub is_cut_short: bool,
}

impl Candidates {
    pub fn find(dir: &Path, depth: SearchDepth) -> Self {
        let mut candidates = Self { dir: dir.to_owned(), ..Self::default() };
        dir.ancestors().for_each(|dir| candidates.add(dir));
        if let Some(checkout) = Checkout::around(dir).filter(|checkout| !checkout.is_linked) {
            candidates.add_checkout(&checkout);
            candidates.own_checkout = Some(checkout.root);
        }
        if depth == SearchDepth::Thorough {
            candidates.walk();
            let parents = BTreeSet::from_iter(
                candidates.own_checkout.iter().map(|main| &**main).chain([dir]).map(|dir| folder_of(dir).to_owned()),
            );
            parents.iter().for_each(|parent| candidates.add_neighbours(parent));
        }
        candidates
    }

    fn walk(&mut self) {
        let (mut queue, mut count) = (VecDeque::from([self.dir.clone()]), 0);
        while let Some(dir) = queue.pop_front() {
            for entry in paths::entries(&dir) {
                let name = entry.file_name();
                let Some(name) = name.to_str() else { continue };
                if name == ".git" && entry.path().is_file() {
                    self.linked.push(dir.clone());
                }
                if name == ".git" && dir != self.dir {
                    Checkout::around(&dir).iter().filter(|own| !own.is_linked).for_each(|own| self.add_checkout(own));
                }
                let is_skipped = (name.starts_with('.') && name != ".worktrees") || name == "node_modules";
                if is_skipped || !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    continue;
                }
                count += 1;
                if count > MAX_DIRS {
                    self.is_cut_short = true;
                    return;
                }
                self.add(&entry.path());
                queue.push_back(entry.path());
            }
        }
    }

    /// No session goes to these, but one that belongs to them must not be taken for an orphan.
    fn add_neighbours(&mut self, parent: &Path) {
        let dirs =
            paths::entries(parent).take(MAX_DIRS).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        for dir in dirs.map(|entry| entry.path()) {
            self.add_identity(&dir);
            self.linked.extend(dir.join(".git").is_file().then_some(dir));
        }
    }

    fn add(&mut self, dir: &Path) {
        self.add_identity(dir);
        if let Some(name) = dir.file_name() {
            self.by_name.entry(name_key(&name.to_string_lossy())).or_default().push(dir.to_owned());
        }
    }

    fn add_identity(&mut self, dir: &Path) {
        if let Some(identity) = Identity::of(dir) {
            self.by_identity.entry(identity).or_insert_with(|| dir.to_owned());
        }
    }

    fn add_checkout(&mut self, checkout: &Checkout) {
        let Some(Repository { identity, origin, .. }) = Repository::of(checkout) else { return };
        self.by_repository.insert(identity, checkout.root.clone());
        if let Some(origin) = origin {
            self.by_origin.entry(origin).or_default().push(checkout.root.clone());
        }
        for listed in worktrees::linked(&checkout.common_dir) {
            if presence::is_gone(&listed.dir) {
                let missing = MissingWorktree { listed, main: checkout.root.clone(), repository: identity };
                self.missing_worktrees.entry(missing.listed.dir.clone()).or_default().push(missing);
            } else {
                // A worktree that was moved is not one that was removed.
                self.add_identity(&listed.dir);
            }
        }
    }

    /// The directories that have the same name as `old`.
    pub fn named_like(&self, old: &str) -> &[PathBuf] {
        self.by_name.get(&name_key(paths::last_component(old))).map_or(&[], Vec::as_slice)
    }

    /// The match for the vanished `cwd` if `old`, which is `cwd` or lies above it, has become `new`.
    /// `None` if that leads to no directory within the one that adopts.
    pub fn match_rename(&self, cwd: &str, old: &str, new: &Path, reasons: Vec<Reason>) -> Option<Match> {
        let destination = old_path::translate(cwd, old, new).filter(|destination| self.holds(destination))?;
        // What lies outside the adopting directory is no part of this command.
        let levels = destination.strip_prefix(&self.dir).ok()?.components().count();
        let (old, new) =
            if new.starts_with(&self.dir) { (old, new) } else { (old_path::ancestors(cwd).nth(levels)?, &*self.dir) };
        let (old, new) = (old.to_owned(), new.to_owned());
        Some(Match { destination, old, new, kind: PairKind::Renamed, reasons, files: FileCounts::default() })
    }

    /// The match for the vanished `cwd` if `old` was a worktree of the checkout `main`: the same subdirectory, or else the top.
    pub fn match_worktree(&self, cwd: &str, old: &str, main: &Path, reason: Reason) -> Option<Match> {
        let destination =
            old_path::translate(cwd, old, main).filter(|destination| destination.is_dir()).unwrap_or(main.to_owned());
        let (old, new, files) = (old.to_owned(), main.to_owned(), FileCounts::default());
        self.holds(&destination).then(|| Match {
            destination,
            old,
            new,
            kind: PairKind::Worktree,
            reasons: vec![reason],
            files,
        })
    }

    fn holds(&self, destination: &Path) -> bool {
        destination.starts_with(&self.dir) && destination.is_dir()
    }
}

/// Another machine may have spelled the name in another case or Unicode form.
fn name_key(name: &str) -> String {
    old_path::to_nfc(name).to_lowercase()
}
