//! What has become of a vanished directory that was a worktree.
//!
//! Only `git worktree remove` is certain. One that git still lists may have been deleted, renamed by hand, carried
//! along by a renamed parent, or be on a drive that is away.

use std::path::{Path, PathBuf};

use super::candidates::{Candidates, MissingWorktree};
use super::evidence::{Match, Orphans, Reason, distinct};
use super::identity::Identity;
use super::occupants::Ancestor;
use super::records::DirectoryRecords;
use crate::git::checkout;
use crate::session::Store;
use crate::system::paths;
use crate::worktree::moved;

/// `levels` are the sessions' directory and every directory above it. `None` and an empty answer mean what they do in [`super::proof`].
pub fn find(orphans: &Orphans, levels: &[Ancestor], candidates: &Candidates) -> Option<Vec<Match>> {
    let is_lost = |level: &&Ancestor| level.path.now.is_vacated() && level.new_locations().next().is_none();
    levels.iter().take_while(is_lost).enumerate().find_map(|(index, level)| {
        by_listed_worktree(orphans, level, candidates)
            .or_else(|| by_removed_worktree(orphans, level, &levels[index + 1..], candidates))
    })
}

fn by_listed_worktree(orphans: &Orphans, level: &Ancestor, candidates: &Candidates) -> Option<Vec<Match>> {
    let old = level.path.dir;
    // A copy of the repository lists it too, as may one that had a worktree at this path before.
    let may_be_this_worktree = |missing: &&MissingWorktree| {
        let mut repositories = level.records().map(|record| record.repository.as_ref());
        level.occupants.is_empty()
            || level.doubt == Some(Reason::OtherTime)
            || repositories.any(|own| own.is_some_and(|own| own.linked && own.identity == missing.repository))
    };
    let listed: Vec<_> =
        candidates.missing_worktrees.get(Path::new(old))?.iter().filter(may_be_this_worktree).collect();
    let matches = listed.iter().filter_map(|missing| match moved::listed(&missing.listed, &candidates.linked) {
        Some(destination) => candidates.match_rename(orphans.dir, old, &destination, vec![Reason::SameWorktree]),
        None if missing.listed.is_locked() => None,
        None => candidates.match_worktree(orphans.dir, old, &missing.main, Reason::ListedWorktree),
    });
    (!listed.is_empty()).then(|| distinct(matches.collect()))
}

fn by_removed_worktree(
    orphans: &Orphans,
    level: &Ancestor,
    above: &[Ancestor],
    candidates: &Candidates,
) -> Option<Vec<Match>> {
    let repositories = level.records().filter_map(|record| record.repository.as_ref());
    let repositories = repositories.filter(|repository| repository.linked && repository.identity.is_unique());
    let mains: Vec<_> =
        repositories.filter_map(|repository| candidates.by_repository.get(&repository.identity)).collect();
    let matches = mains.iter().filter_map(|main| {
        let is_certain = level.doubt.is_none()
            && is_parent_reachable(above, main)
            && !may_be_listed_elsewhere(level.path.dir, main, candidates);
        let reason = if is_certain { Reason::RecordedWorktree } else { Reason::OnceWorktree };
        candidates.match_worktree(orphans.dir, level.path.dir, main, reason)
    });
    (!mains.is_empty()).then(|| distinct(matches.collect()))
}

/// Whether the folder that held the worktree can be seen. In time, git forgets a worktree on a drive that is away.
fn is_parent_reachable(above: &[Ancestor], main: &Path) -> bool {
    above.first().is_none_or(|folder| folder.has_stayed() || folder.new_locations().next().is_some())
        || above.iter().any(|level| level.new_locations().any(|location| location == main))
}

/// After `git worktree move`, git's record keeps the name that the worktree began with, perhaps with a number.
fn may_be_listed_elsewhere(old: &str, main: &Path, candidates: &Candidates) -> bool {
    let missing = candidates.missing_worktrees.values().flatten().filter(|missing| missing.main == main);
    let mut names = missing.filter_map(|missing| missing.listed.record.file_name()?.to_str());
    names.any(|name| {
        name.strip_prefix(paths::last_component(old)).is_some_and(|rest| rest.chars().all(char::is_numeric))
    })
}

/// What the vanished directory `old` is now, if it lay in a worktree of a repository at one of `known`, or beside it.
/// After `git worktree move` git keeps no trace of the old path, but our record does.
pub fn present_path(store: &Store, old: &Path, known: &[PathBuf]) -> Option<PathBuf> {
    let records = DirectoryRecords::list(store);
    let recorded = |dir: &Path| records.at(&dir.to_string_lossy()).pop();
    let is_worktree = |dir: &&Path| recorded(dir).is_some_and(|record| record.repository.is_some_and(|own| own.linked));
    let root = old.ancestors().find(is_worktree)?;
    let identity = recorded(root)?.identity;
    // git names its own record after the worktree's first folder, which makes up for a disk that reuses identities.
    let is_same_worktree = |dir: &Path| {
        let has_its_name = || checkout::git_dir_of(dir).is_some_and(|record| record.file_name() == root.file_name());
        Identity::of(dir) == Some(identity) && (identity.is_unique() || has_its_name())
    };
    let moved = moved::find(root, None, known, is_same_worktree)?;
    let below = paths::absolute(old.strip_prefix(root).ok()?, &moved);
    Some(if below.is_dir() { below } else { moved })
}
