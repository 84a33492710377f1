//! Where a directory has gone, by its identity on the disk, or by the link that was left in its place.

use std::path::Path;

use super::candidates::Candidates;
use super::evidence::{Match, Orphans, Reason, distinct};
use super::identity::Identity;
use super::occupants::{Ancestor, PathState, SessionTimes};
use crate::git::checkout::Checkout;
use crate::system::paths::folder_of;
use crate::system::{old_path, presence};

/// `vacated` start at the sessions' own directory. `None` leaves the question open. An empty answer means that the
/// directory is known, and lies outside the one that adopts.
pub fn by_identity(orphans: &Orphans, vacated: &[Ancestor], candidates: &Candidates) -> Option<Vec<Match>> {
    for (index, level) in vacated.iter().enumerate() {
        let (mut matches, mut is_known) = (Vec::new(), false);
        for location in level.new_locations() {
            let doubt = level.doubt.or_else(|| doubt_below(&vacated[..index], level, location));
            is_known |= doubt.is_none()
                && old_path::translate(orphans.dir, level.path.dir, location).is_some_and(presence::is_there);
            let (old, new) = outermost(&vacated[index..], location);
            matches.extend(candidates.match_rename(
                orphans.dir,
                old,
                new,
                vec![doubt.unwrap_or(Reason::SameDirectory)],
            ));
        }
        if !matches.is_empty() || is_known {
            return Some(distinct(matches));
        }
    }
    None
}

/// That `above` has become `location` proves nothing about a directory `below` it that another has replaced. The folders
/// inside a checkout are the exception, since git itself removes them and makes them again.
fn doubt_below(below: &[Ancestor], above: &Ancestor, location: &Path) -> Option<Reason> {
    let is_part_of_checkout = |level: &Ancestor| {
        level.records().all(|record| record.repository.is_none()) && Checkout::around(location).is_some()
    };
    below.iter().filter(|level| !level.occupants.is_empty() && !is_part_of_checkout(level)).find_map(|level| {
        let present = Identity::of(&old_path::translate(level.path.dir, above.path.dir, location)?)?;
        if level.was(present) { level.doubt } else { Some(Reason::Replaced) }
    })
}

/// The directory that was in fact renamed, given that the first of `levels` is now `location`.
fn outermost<'a>(levels: &[Ancestor<'a>], location: &'a Path) -> (&'a str, &'a Path) {
    let (mut old, mut new) = (levels[0].path.dir, location);
    for above in &levels[1..] {
        let has_same_name = Path::new(old).file_name() == new.file_name();
        let identity = Identity::of(folder_of(new)).filter(|identity| identity.is_unique());
        if !has_same_name || !identity.is_some_and(|identity| above.was(identity)) {
            break;
        }
        (old, new) = (above.path.dir, folder_of(new));
    }
    (old, new)
}

/// pi would open the sessions where the link leads. They belong there, unless they ran in another directory.
pub fn by_link(orphans: &Orphans, vacated: &[Ancestor], candidates: &Candidates) -> Option<Vec<Match>> {
    let own = vacated.first()?;
    let PathState::Link(target) = &own.path.now else { return None };
    let (old, new) = vacated.iter().rev().find_map(|level| match &level.path.now {
        PathState::Link(new) if old_path::translate(orphans.dir, level.path.dir, new)? == *target => {
            Some((level.path.dir, new))
        }
        _ => None,
    })?;
    let born = Identity::of(target).and_then(Identity::born);
    let is_older =
        orphans.sessions.iter().any(|session| born.is_some_and(|born| SessionTimes::of(session).written < born));
    let reason = if own.occupants.is_empty() && !is_older { Reason::Linked } else { Reason::LinkedToAnother };
    Some(vec![candidates.match_rename(orphans.dir, old, new, vec![reason])?])
}
