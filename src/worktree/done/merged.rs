//! Whether the default branch has all the work of another, by a merge, a rebase or a squash.
//!
//! A rebase and a squash make new commits, so there the changes are compared, byte for byte. git's patch ids would not
//! do, because they pass over white space. If a conflict was resolved on the way, the branch does not count as merged.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::default_branch::KnownBranches;
use crate::git::command::{GitCommand, git, path_of};
use crate::worktree::merge::{Merger, Version, have_same_bytes};

/// With more paths than fit on a command line, git lists every commit, and we pick.
const MAX_PATHS: usize = 100;
/// A branch that is further ahead is no task, and is not compared.
const MAX_COMMITS: usize = 1000;
const RAW: [&str; 6] = ["-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];

/// Where a commit stands. Each name is that of the default branch, here or on a remote.
pub enum MergeState {
    /// It is in that branch's history: it was merged, or nothing was committed.
    PartOf(String),
    /// That branch has the same changes in other commits.
    CopiedTo(String),
    Ahead {
        of: String,
        /// How many, for a message.
        commits: String,
    },
}

/// `None` if the repository has no default branch. A search for copies that takes longer than `limit` finds none.
pub fn state(dir: &Path, tip: &str, branches: &KnownBranches, limit: Duration) -> Result<Option<MergeState>> {
    let search = CopySearch { dir, tip, deadline: Instant::now() + limit };
    let mut lacking = Vec::new();
    for copy in branches.default_copies() {
        let ours = search.own_patches(copy.commit)?;
        if ours.is_empty() {
            return Ok(Some(MergeState::PartOf(copy.label.to_owned())));
        }
        lacking.push((copy, ours));
    }
    if let Some((copy, _)) = lacking.iter().find(|(copy, ours)| search.is_copied_to(copy.commit, ours).unwrap_or(false))
    {
        return Ok(Some(MergeState::CopiedTo(copy.label.to_owned())));
    }
    let nearest = lacking.into_iter().min_by_key(|(_, ours)| ours.len());
    Ok(nearest.map(|(copy, ours)| {
        let commits = if ours.len() > MAX_COMMITS { format!("over {MAX_COMMITS}") } else { ours.len().to_string() };
        MergeState::Ahead { of: copy.label.to_owned(), commits }
    }))
}

/// A path's mode and object, as git prints them. Both are zeros where there is no such path.
#[derive(Clone, PartialEq)]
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
struct Patch {
    commit: String,
    is_merge: bool,
    changes: BTreeMap<PathBuf, PathChange>,
}

struct CopySearch<'a> {
    dir: &'a Path,
    tip: &'a str,
    deadline: Instant,
}

impl CopySearch<'_> {
    fn git(&self, args: &[&str]) -> GitCommand {
        git(self.dir, args).env("GIT_NO_REPLACE_OBJECTS", "1")
    }

    /// The commits that `default` lacks.
    fn own_patches(&self, default: &str) -> Result<Vec<Patch>> {
        if default == self.tip {
            return Ok(Vec::new());
        }
        read(self.log(default, self.tip).arg(format!("--max-count={}", MAX_COMMITS + 1)).arg("--"), Vec::new())
    }

    fn is_copied_to(&self, default: &str, ours: &[Patch]) -> Result<bool> {
        let paths: BTreeSet<_> = ours.iter().flat_map(|patch| patch.changes.keys()).collect();
        if paths.is_empty() || ours.len() > MAX_COMMITS {
            return Ok(false);
        }
        let mut log = self.log(self.tip, default).within(self.time_left()).arg("--");
        if paths.len() <= MAX_PATHS {
            log = paths.into_iter().fold(log, GitCommand::arg);
        }
        let theirs = read(log, Vec::new())?;
        if theirs.is_empty() {
            return Ok(false);
        }
        // Any branch would seem to have the work of one that has no net change.
        let whole = self.difference(default, self.tip)?;
        Ok(!whole.changes.is_empty()
            && (self.find_copy(&whole, &theirs)?.is_some() || self.has_each_a_copy(ours, theirs)?))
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
        for (index, theirs) in candidates.iter().enumerate() {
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
