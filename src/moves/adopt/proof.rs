//! What the record of places, and git's own list of worktrees, prove about a vanished directory.

use std::path::Path;

use jiff::Timestamp;

use super::evidence::{Gone, Match, Reason};
use super::homes::{Homes, MissingWorktree};
use super::identity::Identity;
use super::places::PlaceRecord;
use crate::product::system::paths::folder_of;

/// A vanished directory or a vanished one above it, and the directories that have had its path.
pub(super) struct Ancestor<'a> {
    pub(super) dir: &'a str,
    pub(super) places: &'a [PlaceRecord],
}

/// `levels` start at `gone` itself. `None` leaves the question open. An empty answer means that the
/// directory is known, and has no home within the one that adopts.
pub(super) fn find(gone: &Gone, levels: &[Ancestor], homes: &Homes) -> Option<Vec<Match>> {
    let mut is_known = false;
    for (index, level) in levels.iter().enumerate() {
        let home_of =
            |place: &PlaceRecord| homes.by_identity.get(&place.identity).filter(|_| place.identity.is_unique());
        let mut matches = Vec::new();
        for (place, home) in level.places.iter().filter_map(|place| Some((place, home_of(place)?))) {
            is_known |= index == 0;
            let reason = if was_replaced(gone, level, place) { Reason::SharedPath } else { Reason::SameDirectory };
            let (old, new) = outermost(&levels[index..], home);
            matches.extend(homes.renamed(gone.dir, old, new, vec![reason]));
        }
        if !matches.is_empty() || is_known {
            return Some(distinct(matches));
        }
        if let Some(matches) = removed_worktree(gone, level, homes) {
            return Some(matches);
        }
    }
    None
}

/// Whether some of the sessions may belong to a later directory at the same path.
fn was_replaced(gone: &Gone, level: &Ancestor, place: &PlaceRecord) -> bool {
    let later = level.places.iter().find(|other| other.seen > place.seen && other.identity != place.identity);
    let modified = |file: &Path| Timestamp::try_from(file.metadata().ok()?.modified().ok()?).ok();
    later.is_some_and(|later| {
        gone.sessions.iter().any(|session| modified(&session.path).is_none_or(|at| at >= later.seen))
    })
}

/// The directory that was in fact renamed, given that the first of `levels` is now `home`.
fn outermost<'a>(levels: &[Ancestor<'a>], home: &'a Path) -> (&'a str, &'a Path) {
    let (mut old, mut new) = (levels[0].dir, home);
    for above in &levels[1..] {
        let has_same_name = Path::new(old).file_name() == new.file_name();
        let identity = Identity::of(folder_of(new)).filter(|identity| identity.is_unique());
        if !has_same_name || above.places.iter().all(|place| Some(place.identity) != identity) {
            break;
        }
        (old, new) = (above.dir, folder_of(new));
    }
    (old, new)
}

fn removed_worktree(gone: &Gone, level: &Ancestor, homes: &Homes) -> Option<Vec<Match>> {
    let recorded = level.places.iter().filter_map(|place| place.repository.as_ref());
    let recorded = recorded.filter(|repository| repository.linked && repository.identity.is_unique());
    let mut mains: Vec<_> = recorded
        .filter_map(|repository| Some((homes.by_repository.get(&repository.identity)?, Reason::RecordedWorktree)))
        .collect();
    match homes.listed_worktrees.get(Path::new(level.dir)) {
        Some(MissingWorktree::Locked) => return Some(Vec::new()),
        Some(MissingWorktree::Removed(main)) => mains.push((main, Reason::ListedWorktree)),
        None => {}
    }
    let matches = mains.iter().filter_map(|(main, reason)| homes.removed_worktree(gone.dir, level.dir, main, *reason));
    (!mains.is_empty()).then(|| distinct(matches.collect()))
}

/// One match for each place, with the reasons of all that lead there.
pub(super) fn distinct(matches: Vec<Match>) -> Vec<Match> {
    let mut distinct: Vec<Match> = Vec::new();
    for found in matches {
        match distinct.iter_mut().find(|other| other.place == found.place) {
            Some(other) => other.reasons.extend(found.reasons),
            None => distinct.push(found),
        }
    }
    distinct
}
