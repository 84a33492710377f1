//! The search for a branch's work in the commits that a squash or a rebase has made of it.
//!
//! The changes are compared byte for byte. git's patch ids would not do, because they pass over white space. If a
//! conflict was resolved on the way, the work is not found.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::git::command::{GitCommand, git, path_of};
use crate::worktree::merge::{Merger, Version, have_same_bytes};

/// With more paths than fit on a command line, git lists every commit, and we pick.
const MAX_PATHS: usize = 100;
/// The commits of a branch that is further ahead are not compared one by one.
pub const MAX_COMMITS: usize = 1000;
const RAW: [&str; 6] = ["-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];

/// A path's mode and object, as git prints them. Both are zeros where there is no such path.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct TreeEntry {
    mode: String,
    object: String,
}

struct PathChange {
    before: TreeEntry,
    after: TreeEntry,
}

/// What a commit has changed, or a whole branch since it began.
#[derive(Default)]
pub struct Patch {
    commit: String,
    is_merge: bool,
    changes: BTreeMap<PathBuf, PathChange>,
}

pub struct SquashSearch<'a> {
    pub dir: &'a Path,
    /// The last commit of the branch.
    pub tip: &'a str,
    pub deadline: Instant,
}

impl SquashSearch<'_> {
    fn git(&self, args: &[&str]) -> GitCommand {
        git(self.dir, args).env("GIT_NO_REPLACE_OBJECTS", "1")
    }

    /// The commits that `target` lacks, oldest first. Of too many, it has the latest, and one more than the limit.
    pub fn own_patches(&self, target: &str) -> Result<Vec<Patch>> {
        if target == self.tip {
            return Ok(Vec::new());
        }
        read(self.log(target, self.tip).arg(format!("--max-count={}", MAX_COMMITS + 1)).arg("--"), Vec::new())
    }

    /// Whether `target` has all the work of `ours`, the commits that it lacks. It fails if it cannot tell.
    pub fn is_copied_to(&self, target: &str, ours: &[Patch]) -> Result<bool> {
        let whole = self.difference(target, self.tip)?;
        // Any branch would seem to have the work of one that has no net change.
        if whole.changes.is_empty() {
            return Ok(false);
        }
        let paths: BTreeSet<_> = ours.iter().chain([&whole]).flat_map(|patch| patch.changes.keys()).collect();
        let mut log = self.log(self.tip, target).timeout(self.time_left()).arg("--");
        if paths.len() <= MAX_PATHS {
            log = log.args(paths);
        }
        let theirs = read(log, Vec::new())?;
        let is_history_known = ours.len() <= MAX_COMMITS;
        for (_, squash) in likeliest_first(&whole, &theirs) {
            if self.is_copy(&whole, squash)?
                || (is_history_known && self.is_copy_with_additions(&whole, ours, squash)?)
            {
                return Ok(true);
            }
        }
        ensure!(is_history_known || theirs.is_empty(), "the branch has too many commits to compare");
        self.has_each_a_copy(ours, theirs)
    }

    /// As after a squash that includes a reviewer's commit. What else it changes must not be something that the
    /// branch once had and then took back, so the step from each earlier version to the last has to be in it too.
    fn is_copy_with_additions(&self, whole: &Patch, ours: &[Patch], squash: &Patch) -> Result<bool> {
        if !whole.changes.keys().all(|path| squash.changes.contains_key(path)) {
            return Ok(false);
        }
        for (path, PathChange { after: present, .. }) in &squash.changes {
            let changes = Vec::from_iter(ours.iter().chain([whole]).filter_map(|patch| patch.changes.get(path)));
            let Some(last) = changes.last().map(|change| &change.after).filter(|last| *last != present) else {
                continue;
            };
            let versions: BTreeSet<_> = changes.iter().flat_map(|change| [&change.before, &change.after]).collect();
            for earlier in versions.into_iter().filter(|version| *version != last) {
                let step = PathChange { before: earlier.clone(), after: last.clone() };
                if !self.leads_to(path, &step, present, present)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// As after a rebase.
    fn has_each_a_copy(&self, ours: &[Patch], mut theirs: Vec<Patch>) -> Result<bool> {
        // A merge can have changes of its own, which no rebase copies.
        if ours.iter().any(|patch| patch.is_merge) {
            return Ok(false);
        }
        for patch in ours.iter().filter(|patch| !patch.changes.is_empty()) {
            let Some(copy) = self.find_copy(patch, &theirs)? else { return Ok(false) };
            theirs.remove(copy);
        }
        Ok(true)
    }

    fn find_copy(&self, ours: &Patch, candidates: &[Patch]) -> Result<Option<usize>> {
        for (index, theirs) in likeliest_first(ours, candidates) {
            if self.is_copy(ours, theirs)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// Whether `theirs` is just what comes of applying `ours` to its parent.
    fn is_copy(&self, ours: &Patch, theirs: &Patch) -> Result<bool> {
        if theirs.changes.is_empty() || !theirs.changes.keys().all(|path| ours.changes.contains_key(path)) {
            return Ok(false);
        }
        for (path, change) in &theirs.changes {
            if !self.leads_to(path, &ours.changes[path], &change.before, &change.after)? {
                return Ok(false);
            }
        }
        if theirs.changes.len() == ours.changes.len() {
            return Ok(true);
        }
        // The other files must have had our changes already.
        let since_base = self.difference(&ours.commit, &theirs.commit)?;
        for (path, change) in ours.changes.iter().filter(|(path, _)| !theirs.changes.contains_key(*path)) {
            let present = since_base.changes.get(path).map_or(&change.before, |since| &since.after);
            if !self.leads_to(path, change, present, present)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether making `change` in `onto` gives `result`.
    fn leads_to(&self, path: &Path, change: &PathChange, onto: &TreeEntry, result: &TreeEntry) -> Result<bool> {
        let PathChange { before, after } = change;
        if onto == before || onto == after {
            return Ok(result == after);
        }
        let mode = if before.mode == after.mode { &onto.mode } else { &after.mode };
        if result.mode != *mode || [before, after, onto].iter().any(|entry| !entry.mode.starts_with("100")) {
            return Ok(false);
        }
        ensure!(!self.time_left().is_zero(), "the comparison takes too long");
        let [before, after, onto, result] = [before, after, onto, result].map(|entry| Version::Object(&entry.object));
        let merger = Merger::new(self.dir)?;
        let Some(merged) = merger.merge(path, before, after, onto)? else { return Ok(false) };
        Ok(have_same_bytes(&merged, &merger.write(path, result)?))
    }

    /// What `to` has changed since it parted from `from`.
    fn difference(&self, from: &str, to: &str) -> Result<Patch> {
        let start = Patch { commit: to.to_owned(), ..Patch::default() };
        let patches =
            read(self.git(&[&["diff-tree", "--merge-base"], &RAW[..], &[from, to, "--"]].concat()), vec![start])?;
        Ok(patches.into_iter().next().unwrap_or_default())
    }

    /// Lists the commits that `to` has and `from` lacks, oldest first, each with all its changes.
    fn log(&self, from: &str, to: &str) -> GitCommand {
        let log = ["--literal-pathspecs", "-c", "log.follow=false", "log", "--format=%H %P", "--reverse", "--no-color"];
        let whole = ["--full-history", "--full-diff", "--no-relative", "--no-show-signature", "--diff-merges=off"];
        self.git(&[&log[..], &whole, &RAW, &[&format!("{from}..{to}")]].concat())
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }
}

/// The candidates with their indexes: first those that leave most files as `ours` does, then those that change fewest
/// others, and then the latest.
fn likeliest_first<'a>(ours: &Patch, candidates: &'a [Patch]) -> Vec<(usize, &'a Patch)> {
    let mut sorted = Vec::from_iter(candidates.iter().enumerate().rev());
    sorted.sort_by_cached_key(|(_, theirs)| {
        let shared = theirs.changes.iter().filter_map(|(path, change)| Some((change, ours.changes.get(path)?)));
        let same = shared.clone().filter(|(theirs, ours)| theirs.after == ours.after).count();
        (Reverse(same), ours.changes.len() + theirs.changes.len() - 2 * shared.count())
    });
    sorted
}

/// Adds what git lists to `patches`: a commit with its parents, then two records for each path that it has changed.
fn read(command: GitCommand, mut patches: Vec<Patch>) -> Result<Vec<Patch>> {
    let mut change = None;
    command.each(|record| {
        if let Some(change) = change.take() {
            patches.last_mut().context("git listed a change without a commit")?.changes.insert(path_of(record), change);
            return Ok(());
        }
        let text = String::from_utf8_lossy(record);
        let entry = |mode: &str, object: &str| TreeEntry { mode: mode.to_owned(), object: object.to_owned() };
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            [old_mode, mode, old, object, _] if old_mode.starts_with(':') => {
                change = Some(PathChange { before: entry(&old_mode[1..], old), after: entry(mode, object) });
            }
            [commit, ref parents @ ..] => {
                patches.push(Patch { commit: commit.to_owned(), is_merge: parents.len() > 1, ..Patch::default() });
            }
            [] => {}
        }
        Ok(())
    })?;
    Ok(patches)
}
