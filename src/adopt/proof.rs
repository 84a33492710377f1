//! Where a directory has gone, by its identity on the disk, or by the link that was left in its place.

use std::path::Path;

use super::evidence::{Gone, Match, Reason, distinct};
use super::homes::Homes;
use super::identity::Identity;
use super::occupants::{Ancestor, AtPath, SessionTimes};
use crate::git::checkout::Checkout;
use crate::system::paths::folder_of;
use crate::system::{old_path, presence};

/// `vacated` start at `gone` itself. `None` leaves the question open. An empty answer means that the
/// directory is known, and has no home within the one that adopts.
pub fn by_identity(gone: &Gone, vacated: &[Ancestor], homes: &Homes) -> Option<Vec<Match>> {
    for (index, level) in vacated.iter().enumerate() {
        let (mut matches, mut is_known) = (Vec::new(), false);
        for home in level.homes() {
            let doubt = level.doubt.or_else(|| doubt_below(&vacated[..index], level, home));
            is_known |=
                doubt.is_none() && old_path::translate(gone.dir, level.path.dir, home).is_some_and(presence::is_there);
            let (old, new) = outermost(&vacated[index..], home);
            matches.extend(homes.renamed(gone.dir, old, new, vec![doubt.unwrap_or(Reason::SameDirectory)]));
        }
        if !matches.is_empty() || is_known {
            return Some(distinct(matches));
        }
    }
    None
}

/// That `above` has become `home` proves nothing about a directory `below` it that another has replaced. The folders
/// inside a checkout are the exception, since git itself removes them and makes them again.
fn doubt_below(below: &[Ancestor], above: &Ancestor, home: &Path) -> Option<Reason> {
    let is_part_of_checkout = |level: &Ancestor| {
        level.records().all(|record| record.repository.is_none()) && Checkout::around(home).is_some()
    };
    below.iter().filter(|level| !level.occupants.is_empty() && !is_part_of_checkout(level)).find_map(|level| {
        let present = Identity::of(&old_path::translate(level.path.dir, above.path.dir, home)?)?;
        if level.was(present) { level.doubt } else { Some(Reason::Replaced) }
    })
}

/// The directory that was in fact renamed, given that the first of `levels` is now `home`.
fn outermost<'a>(levels: &[Ancestor<'a>], home: &'a Path) -> (&'a str, &'a Path) {
    let (mut old, mut new) = (levels[0].path.dir, home);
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

/// pi would open the sessions where the link leads. That is their home, unless they ran in another directory.
pub fn by_link(gone: &Gone, vacated: &[Ancestor], homes: &Homes) -> Option<Vec<Match>> {
    let own = vacated.first()?;
    let AtPath::Link(target) = &own.path.now else { return None };
    let (old, new) = vacated.iter().rev().find_map(|level| match &level.path.now {
        AtPath::Link(new) if old_path::translate(gone.dir, level.path.dir, new)? == *target => {
            Some((level.path.dir, new))
        }
        _ => None,
    })?;
    let born = Identity::of(target).and_then(Identity::born);
    let is_older =
        gone.sessions.iter().any(|session| born.is_some_and(|born| SessionTimes::of(session).written < born));
    let reason = if own.occupants.is_empty() && !is_older { Reason::Linked } else { Reason::LinkedToAnother };
    Some(vec![homes.renamed(gone.dir, old, new, vec![reason])?])
}
