//! Where a vanished directory has probably gone, when nothing proves it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::candidates::{Candidates, SearchDepth};
use super::evidence::{FileCounts, Match, Orphans, PairKind, Reason, distinct};
use super::occupants::Ancestor;
use crate::session::touched;
use crate::system::old_path;
use crate::system::paths::{self, folder_of};

/// Of a directory's sessions, the newest are read until this many have been, or enough files are known.
const SESSIONS_READ: usize = 3;
const FILES_CHECKED: usize = 12;
/// A name that more directories have than this says nothing.
const MAX_NAMESAKES: usize = 50;

/// Most projects have directories and files with these names, so they do not tell one from another.
const COMMON_DIRS: [&str; 11] =
    ["src", "lib", "bin", "test", "tests", "docs", "scripts", "build", "dist", "tmp", "temp"];
const COMMON_FILES: [&str; 16] = [
    "README.md",
    "AGENTS.md",
    "CLAUDE.md",
    "LICENSE",
    "Makefile",
    ".gitignore",
    "package.json",
    "tsconfig.json",
    "Cargo.toml",
    "pyproject.toml",
    "go.mod",
    "main.rs",
    "lib.rs",
    "main.go",
    "index.ts",
    "index.js",
];

/// The directory's likely new locations. `earlier` has the answers for the vanished directories above this one.
pub fn find(
    orphans: &Orphans,
    levels: &[Ancestor],
    candidates: &Candidates,
    earlier: &BTreeMap<&str, Vec<Match>>,
    depth: SearchDepth,
) -> Vec<Match> {
    let files = std::cell::LazyCell::new(|| touched_files(orphans));
    let with_files = |found: Match| Match { files: count_existing(&found.destination, &files), ..found };
    // Half of the files that the sessions worked on must exist there.
    let is_plausible = |found: &Match| 2 * found.files.found >= found.files.known;

    // The longest common end of the path counts, so the search starts at the top.
    let by_name = levels.iter().rev().find_map(|level| {
        let is_common = level.path.dir == orphans.dir && COMMON_DIRS.contains(&paths::last_component(level.path.dir));
        let namesakes = Some(candidates.named_like(level.path.dir)).filter(|all| all.len() <= MAX_NAMESAKES)?.iter();
        let matches = namesakes.filter_map(|location| {
            candidates.match_rename(orphans.dir, level.path.dir, location, vec![Reason::SameName])
        });
        let matches =
            matches.map(with_files).filter(|found| is_plausible(found) && (!is_common || found.files.found > 0));
        Some(matches.collect::<Vec<_>>()).filter(|matches| !matches.is_empty())
    });
    let by_record = levels.iter().flat_map(|level| by_record(orphans, level, candidates)).map(with_files);
    let matches = distinct(by_record.chain(by_name.unwrap_or_default()).collect());
    if !matches.is_empty() {
        return matches;
    }

    let above = levels.iter().skip(1).filter_map(|level| earlier.get(level.path.dir)).flatten();
    let follows = |above: &Match| {
        // What is proven of the sessions above is not thereby proven of these.
        let reasons =
            above.reasons.iter().map(|reason| if reason.is_proof() { Reason::FollowsParent } else { *reason });
        candidates.match_rename(orphans.dir, &above.old, &above.new, reasons.collect())
    };
    let matches = distinct(above.filter(|above| above.kind == PairKind::Renamed).filter_map(follows).collect());
    if !matches.is_empty() {
        return matches;
    }

    let worktree = levels.iter().rev().find_map(|level| by_worktree_name(orphans, level.path.dir, candidates));
    let under_new_name = || {
        // Reading sessions is the costly part. Most renames keep the parent.
        let is_sibling = Path::new(orphans.dir).parent() == candidates.dir.parent();
        (depth == SearchDepth::Thorough || is_sibling).then_some(())?;
        let found = with_files(candidates.match_rename(orphans.dir, orphans.dir, &candidates.dir, Vec::new())?);
        // With no other evidence, it takes at least two of the files, and three quarters of them.
        (found.files.found >= 2 && 4 * found.files.found >= 3 * found.files.known).then_some(found)
    };
    worktree.map(with_files).filter(is_plausible).or_else(under_new_name).into_iter().collect()
}

/// The candidates that agree with the record in a way that falls short of proof.
fn by_record(orphans: &Orphans, level: &Ancestor, candidates: &Candidates) -> Vec<Match> {
    let mut matches = Vec::new();
    for record in level.records() {
        let same_inode = candidates.by_identity.get(&record.identity).filter(|_| !record.identity.is_unique());
        matches.extend(same_inode.and_then(|location| {
            candidates.match_rename(orphans.dir, level.path.dir, location, vec![Reason::SameInode])
        }));
        let Some(repository) = &record.repository else { continue };
        for location in
            repository.origin.as_ref().and_then(|origin| candidates.by_origin.get(origin)).into_iter().flatten()
        {
            matches.extend(if repository.linked {
                candidates.match_worktree(orphans.dir, level.path.dir, location, Reason::SameOrigin)
            } else {
                candidates.match_rename(orphans.dir, level.path.dir, location, vec![Reason::SameOrigin])
            });
        }
    }
    matches
}

/// People put the worktrees of `app` beside it as `app-BRANCH`, or in a folder `worktrees` within it.
fn by_worktree_name(orphans: &Orphans, old: &str, candidates: &Candidates) -> Option<Match> {
    let (main, dir) = (candidates.own_checkout.as_ref()?, Path::new(old));
    let suffix = paths::last_component(old).strip_prefix(main.file_name()?.to_str()?);
    let is_beside = dir.parent() == main.parent() && suffix.is_some_and(|suffix| suffix.starts_with(['-', '.', '_']));
    let is_within =
        dir.starts_with(main) && ["worktrees", ".worktrees"].iter().any(|name| folder_of(dir).ends_with(name));
    candidates.match_worktree(orphans.dir, old, main, Reason::NamedLikeWorktree).filter(|_| is_beside || is_within)
}

fn touched_files(orphans: &Orphans) -> BTreeSet<Vec<String>> {
    let mut files = BTreeSet::new();
    let is_distinctive = |file: &Vec<String>| file.last().is_some_and(|name| !COMMON_FILES.contains(&&**name));
    // A session's name starts with its time, and they were read in the order of their names.
    for session in orphans.sessions.iter().rev().take(SESSIONS_READ) {
        files.extend(touched::files(session).into_iter().filter(is_distinctive).take(FILES_CHECKED - files.len()));
        if files.len() == FILES_CHECKED {
            break;
        }
    }
    files
}

fn count_existing(location: &Path, files: &BTreeSet<Vec<String>>) -> FileCounts {
    // A tool that lists or searches takes a directory, and `src` is no evidence.
    let is_common_dir = |file: &&Vec<String>| matches!(&file[..], [name] if COMMON_DIRS.contains(&&**name));
    let files: Vec<_> = files.iter().filter(|file| !is_common_dir(file)).collect();
    FileCounts {
        found: files.iter().filter(|file| old_path::join(location, file).exists()).count(),
        known: files.len(),
    }
}
