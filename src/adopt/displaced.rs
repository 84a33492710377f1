//! Sessions whose directory has a new path, while another directory has the old one. pi lists them there, and the
//! user may well want that, so they are only named.

use std::path::Path;

use super::candidates::Candidates;
use super::evidence::{Orphans, Reason};
use super::occupants::{Ancestor, PathState};
use super::records::DirectoryRecords;
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::text::{count, quote, show};

/// A longer command would fill the screen. The next run names the next ones.
const MAX_IDS: usize = 10;

/// Where the directory of the sessions is now, if that is within the one that adopts.
pub fn new_location<'a>(own: &'a Ancestor, candidates: &Candidates) -> Option<&'a Path> {
    let is_displaced = !own.has_stayed() && own.doubt != Some(Reason::OtherTime);
    own.new_locations().find(|location| is_displaced && location.starts_with(&candidates.dir))
}

/// Whether two directories have taken each other's paths. Then nothing in either moves, not even a part.
pub fn is_swapped(level: &Ancestor, records: &DirectoryRecords) -> bool {
    let PathState::Directory(present) = level.path.now else { return false };
    let had_path =
        |location: &Path| records.at(&location.to_string_lossy()).iter().any(|record| record.identity == present);
    !level.has_stayed() && level.new_locations().any(had_path)
}

/// `taken` is the path that another directory has now. `is_listed` tells pi's own sessions from subagents'.
pub fn warning(orphans: &Orphans, taken: &str, location: &Path, is_listed: impl Fn(&Path) -> bool) -> Option<Notice> {
    let listed = orphans.sessions.iter().filter(|session| is_listed(&session.path));
    let ids: Vec<_> = listed.map(|session| quote(&session.header.id)).collect();
    let (stay, them) = match ids.len() {
        0 => return None,
        1 => ("stays", "it".to_owned()),
        2..=MAX_IDS => ("stay", "them".to_owned()),
        _ => ("stay", format!("the first {MAX_IDS}")),
    };
    let (sessions, old, taken, new) = (count(ids.len(), "session"), show(orphans.dir), show(taken), show(location));
    let text =
        format!("{sessions} of {old} ran in what is now {new}, but {stay}, since {taken} is another directory now");
    let ids = ids[..ids.len().min(MAX_IDS)].join(" ");
    Some(Notice::warning(text).hint(format!("to move {them}: {PI_CWD} mv {ids} {}", quote(location))))
}
