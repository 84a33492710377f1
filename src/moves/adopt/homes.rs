//! The existing directories in and around the one that adopts, indexed by what can be known of a vanished one.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use super::evidence::{Files, Match, PairKind, Reason};
use super::identity::Identity;
use super::places::Repository;
use crate::product::git::checkout::Checkout;
use crate::product::system::old_path;
use crate::product::system::paths::{self, folder_of};

/// The walk ends after this many directories. It goes level by level, so it misses only the deepest.
pub(super) const MAX_DIRS: usize = 20_000;

/// How hard to look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// At the directory and those above it.
    Quick,
    /// At those below it as well.
    Thorough,
}

/// What git says of a worktree that it lists, but that is not there.
pub(super) enum MissingWorktree {
    /// It belonged to the main checkout at this path.
    Removed(PathBuf),
    /// It is on a disk that is away for now.
    Locked,
}

#[derive(Default)]
pub(super) struct Homes {
    /// Sessions go only to this directory, or below it.
    pub(super) dir: PathBuf,
    pub(super) by_identity: HashMap<Identity, PathBuf>,
    by_name: HashMap<String, Vec<PathBuf>>,
    /// Main checkouts, by the identity of their git folder.
    pub(super) by_repository: HashMap<Identity, PathBuf>,
    pub(super) by_origin: HashMap<String, Vec<PathBuf>>,
    pub(super) listed_worktrees: HashMap<PathBuf, MissingWorktree>,
    /// The main checkout that `dir` lies in.
    pub(super) own_checkout: Option<PathBuf>,
    pub(super) is_cut_short: bool,
}

impl Homes {
    pub(super) fn find(dir: &Path, effort: Reach) -> Self {
        let mut homes = Self { dir: dir.to_owned(), ..Self::default() };
        dir.ancestors().for_each(|dir| homes.add(dir));
        if let Some(checkout) = Checkout::around(dir).filter(|checkout| !checkout.is_linked) {
            homes.add_checkout(&checkout);
            homes.own_checkout = Some(checkout.root);
        }
        if effort == Reach::Thorough {
            homes.walk();
        }
        homes
    }

    fn walk(&mut self) {
        let (mut queue, mut count) = (VecDeque::from([self.dir.clone()]), 0);
        while let Some(dir) = queue.pop_front() {
            for entry in paths::entries(&dir) {
                let name = entry.file_name();
                let Some(name) = name.to_str() else { continue };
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
        for entry in paths::entries(&checkout.common_dir.join("worktrees")).map(|entry| entry.path()) {
            let Ok(pointer) = std::fs::read_to_string(entry.join("gitdir")) else { continue };
            let worktree = folder_of(&paths::absolute(pointer.trim_end_matches(['\n', '\r']), &entry)).to_owned();
            if worktree.is_dir() {
                // A worktree that was moved is not one that was removed.
                self.add_identity(&worktree);
            } else if entry.join("locked").exists() {
                self.listed_worktrees.insert(worktree, MissingWorktree::Locked);
            } else {
                self.listed_worktrees.insert(worktree, MissingWorktree::Removed(checkout.root.clone()));
            }
        }
    }

    /// The directories that have the same name as `old`.
    pub(super) fn named_like(&self, old: &str) -> &[PathBuf] {
        self.by_name.get(&name_key(paths::last_component(old))).map_or(&[], Vec::as_slice)
    }

    /// The match for `gone` if `old`, which is `gone` or lies above it, has become `new`.
    /// `None` if that leads to no directory within the one that adopts.
    pub(super) fn renamed(&self, gone: &str, old: &str, new: &Path, reasons: Vec<Reason>) -> Option<Match> {
        let place = old_path::translate(gone, old, new).filter(|place| self.holds(place))?;
        // What lies outside the adopting directory is no part of this command.
        let depth = place.strip_prefix(&self.dir).ok()?.components().count();
        let (old, new) =
            if new.starts_with(&self.dir) { (old, new) } else { (old_path::ancestors(gone).nth(depth)?, &*self.dir) };
        let (old, new) = (old.to_owned(), new.to_owned());
        Some(Match { place, old, new, kind: PairKind::Renamed, reasons, files: Files::default() })
    }

    /// The match for `gone` if `old` was a worktree of the checkout `main`: the same subdirectory, or else the top.
    pub(super) fn removed_worktree(&self, gone: &str, old: &str, main: &Path, reason: Reason) -> Option<Match> {
        let place = old_path::translate(gone, old, main).filter(|place| place.is_dir()).unwrap_or(main.to_owned());
        let (old, new, files) = (old.to_owned(), main.to_owned(), Files::default());
        self.holds(&place).then(|| Match { place, old, new, kind: PairKind::Worktree, reasons: vec![reason], files })
    }

    fn holds(&self, place: &Path) -> bool {
        place.starts_with(&self.dir) && place.is_dir()
    }
}

/// Another machine may have spelled the name in another case or Unicode form.
fn name_key(name: &str) -> String {
    old_path::composed(name).to_lowercase()
}
