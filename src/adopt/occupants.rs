//! The directories that have had one path in turn, and in which of them a session ran.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::candidates::Candidates;
use super::evidence::Reason;
use super::identity::Identity;
use super::records::DirectoryRecord;
use super::session_log;
use crate::session::{Session, Store};
use crate::system::paths;
use crate::system::presence::Presence;

/// What is at a path now.
#[derive(PartialEq, Eq)]
pub enum PathState {
    Nothing,
    /// It leads to this directory through a symbolic link, so pi files new sessions under another path.
    Link(PathBuf),
    Directory(Identity),
    Unknown,
}

impl PathState {
    pub fn of(dir: &str) -> Self {
        match Presence::of(dir) {
            Presence::Gone => Self::Nothing,
            Presence::CannotTell => Self::Unknown,
            Presence::There => match paths::as_cwd(Path::new(dir)) {
                Ok(real) if !paths::is_spelled_alike(dir, &real) => Self::Link(real),
                _ => Identity::of(Path::new(dir)).map_or(Self::Unknown, Self::Directory),
            },
        }
    }

    /// Whether pi can no longer be started under this path.
    pub fn is_vacated(&self) -> bool {
        matches!(self, Self::Nothing | Self::Link(_))
    }
}

/// A directory that had a path when pi ran there.
pub struct Occupant {
    pub identity: Identity,
    /// Oldest first. There are several if its repository changed.
    pub records: Vec<DirectoryRecord>,
    /// Where it is now, if it was found.
    pub location: Option<PathBuf>,
    /// It has not had the path since this time.
    left_by: Option<Timestamp>,
}

/// A path that a header names, or one above it.
pub struct PathHistory<'a> {
    pub dir: &'a str,
    pub now: PathState,
    /// In the order in which pi first ran in them.
    occupants: Vec<Occupant>,
    log: OnceCell<HashMap<String, Vec<String>>>,
}

/// A path, and what is known of the directory that had it when some sessions ran.
pub struct Ancestor<'a> {
    pub path: &'a PathHistory<'a>,
    /// Empty if nothing is on record. There are several if the sessions ran in each of them.
    pub occupants: Vec<&'a Occupant>,
    /// Why the sessions may be another directory's.
    pub doubt: Option<Reason>,
}

impl Ancestor<'_> {
    pub fn records(&self) -> impl Iterator<Item = &DirectoryRecord> {
        self.occupants.iter().flat_map(|occupant| &occupant.records)
    }

    pub fn new_locations(&self) -> impl Iterator<Item = &Path> {
        self.occupants.iter().filter_map(|occupant| occupant.location.as_deref())
    }

    pub fn was(&self, identity: Identity) -> bool {
        self.occupants.iter().any(|occupant| occupant.identity == identity)
    }

    /// Whether the directory still has the path.
    pub fn has_stayed(&self) -> bool {
        matches!(self.path.now, PathState::Directory(present) if self.was(present))
    }
}

/// Compares two views of the same path, so the path itself is left out.
impl PartialEq for Ancestor<'_> {
    fn eq(&self, other: &Self) -> bool {
        let identity = |occupant: &&Occupant| occupant.identity;
        self.doubt == other.doubt && self.occupants.iter().map(identity).eq(other.occupants.iter().map(identity))
    }
}

impl<'a> PathHistory<'a> {
    pub fn new(dir: &'a str, records: Vec<DirectoryRecord>, candidates: &Candidates) -> Self {
        let now = PathState::of(dir);
        let mut occupants: Vec<Occupant> = Vec::new();
        for record in records {
            let identity = record.identity;
            if let Some(known) = occupants.iter_mut().find(|known| known.identity == identity) {
                known.records.push(record);
                continue;
            }
            let location = match &now {
                PathState::Link(target) if Identity::of(target) == Some(identity) => Some(target.clone()),
                _ => candidates.by_identity.get(&identity).filter(|_| identity.is_unique()).cloned(),
            };
            let left_by = location.as_ref().and_then(|location| latest_rename(Path::new(dir), location));
            occupants.push(Occupant { identity, records: vec![record], location, left_by });
        }
        Self { dir, now, occupants, log: OnceCell::new() }
    }

    /// The keys of the records that were true when the session `id` ran at this path.
    pub fn logged(&self, store: &Store, id: &str) -> &[String] {
        if self.occupants.is_empty() {
            return &[];
        }
        self.log.get_or_init(|| session_log::read(store, self.dir)).get(id).map_or(&[], Vec::as_slice)
    }

    /// The path as one session knew it. Its `times` count only where the `logged` keys say nothing.
    pub fn as_of_session(&'a self, logged: &[String], times: impl FnOnce() -> SessionTimes) -> Ancestor<'a> {
        let is_logged = |occupant: &&Occupant| occupant.records.iter().any(|record| logged.contains(&record.key));
        let occupants: Vec<_> = self.occupants.iter().filter(is_logged).collect();
        if occupants.is_empty() && !self.occupants.is_empty() {
            let (likeliest, doubt) = self.by_time(times());
            return Ancestor { path: self, occupants: Vec::from_iter(likeliest), doubt };
        }
        Ancestor { path: self, doubt: (occupants.len() > 1).then_some(Reason::SharedPath), occupants }
    }

    /// A record says when pi first ran in a directory, and not until when: it may even have left and come back.
    /// So one is certain only if every other was not yet made, or had left for good.
    fn by_time(&self, times: SessionTimes) -> (Option<&Occupant>, Option<Reason>) {
        let is_made_by = |occupant: &Occupant, time| occupant.identity.born().is_none_or(|born| born <= time);
        let is_possible = |occupant: &&Occupant| {
            is_made_by(occupant, times.arrived) && occupant.left_by.is_none_or(|left| left >= times.begun)
        };
        let possible: Vec<_> = self.occupants.iter().filter(is_possible).collect();
        match possible[..] {
            [only] if is_made_by(only, times.written) => (Some(only), None),
            [] | [_] => (likeliest(self.occupants.iter(), times.written), Some(Reason::OtherTime)),
            _ => (likeliest(possible.into_iter(), times.written), Some(Reason::SharedPath)),
        }
    }
}

/// The last of `occupants` that had come by `time`, or else the first.
fn likeliest<'a>(occupants: impl Iterator<Item = &'a Occupant>, time: Timestamp) -> Option<&'a Occupant> {
    occupants.reduce(|earlier, later| {
        // One that was made after pi had run in the earlier one was most likely made at this path.
        let made_here = later.identity.born().filter(|born| *born > earlier.records[0].seen);
        if made_here.unwrap_or(later.records[0].seen) <= time { later } else { earlier }
    })
}

/// The latest time at which `old` can have become `location`. A rename sets the time of change of what is renamed.
#[cfg(unix)]
fn latest_rename(old: &Path, location: &Path) -> Option<Timestamp> {
    use std::os::unix::fs::MetadataExt;
    let changed = |dir: &Path| {
        let metadata = dir.metadata().ok();
        metadata.and_then(|own| Timestamp::new(own.ctime(), own.ctime_nsec() as i32).ok()).unwrap_or(Timestamp::MAX)
    };
    // The one that was renamed may be `location` itself, even if it now lies above `old`.
    let above = location.ancestors().skip(1).take_while(|dir| !old.starts_with(dir));
    above.chain([location]).map(changed).max().filter(|_| old != location)
}

#[cfg(not(unix))]
fn latest_rename(_: &Path, _: &Path) -> Option<Timestamp> {
    None
}

#[derive(Clone, Copy)]
pub struct SessionTimes {
    begun: Timestamp,
    /// A move keeps this.
    pub written: Timestamp,
    /// When it was last written, or its file was made by a move or a copy.
    arrived: Timestamp,
}

impl SessionTimes {
    /// A time that cannot be read is taken to be the one that proves least.
    pub fn of(session: &Session) -> Self {
        let metadata = session.path.metadata().ok();
        let written = metadata.as_ref().and_then(|file| Timestamp::try_from(file.modified().ok()?).ok());
        let made = metadata.and_then(|file| Timestamp::try_from(file.created().ok()?).ok());
        let header: Option<serde_json::Value> = serde_json::from_str(&session.header.line).ok();
        let begun = header.and_then(|header| header["timestamp"].as_str()?.parse().ok());
        let (arrived, written) = (written.max(made).unwrap_or(Timestamp::MAX), written.unwrap_or(Timestamp::MIN));
        // The clock of files runs a little behind that of headers, and it is the one that we compare with.
        Self { begun: begun.unwrap_or(Timestamp::MIN).min(written), written, arrived }
    }
}
