//! The search from start to end, and moving the sessions of the pairs that were accepted.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::evidence::{Gone, PairKind};
use super::guess;
use super::homes::{Homes, MAX_DIRS, Reach};
use super::pairs::{self, Pair};
use super::places::{self, Places};
use super::proof::{self, Ancestor};
use crate::product::moves::mover::Mover;
use crate::product::moves::rename::project::{self, Job};
use crate::product::moves::rename::renaming::Renaming;
use crate::product::moves::rename::trust_decisions::Grants;
use crate::product::moves::report::{Report, Status};
use crate::product::session::Store;
use crate::product::session::open::OpenSessions;
use crate::product::session::scan::Scan;
use crate::product::system::notice::Notice;
use crate::product::system::old_path;
use crate::product::system::presence;
use crate::product::system::text::show;

pub(crate) struct Search {
    /// The real path of the directory that adopts.
    dir: PathBuf,
    scan: Scan,
}

impl Search {
    /// Looks for the sessions that `dir`, and the directories below it, have left behind. Reads only.
    pub(crate) fn run(store: &Store, dir: &Path) -> (Self, Vec<Pair>) {
        let mut scan = Scan::take(store, [dir]);
        let (pairs, warning) = find_pairs(store, dir, &scan, Reach::Thorough);
        scan.warnings.extend(warning);
        (Self { dir: dir.to_owned(), scan }, pairs)
    }

    /// Reads the store again, after the user has taken their time to answer.
    pub(crate) fn refresh(&mut self, mover: &mut Mover) -> Result<()> {
        mover.open = OpenSessions::read(mover.store)?;
        let warnings = std::mem::take(&mut self.scan.warnings);
        self.scan = Scan { warnings, ..Scan::take(mover.store, [&*self.dir]) };
        Ok(())
    }

    /// No two of `accepted` compete.
    pub(crate) fn adopt(self, mover: Mover, accepted: &[&Pair], grants: Grants) -> Result<Report> {
        let store = mover.store;
        let renamed = accepted.iter().filter(|pair| pair.kind == PairKind::Renamed);
        let job = Job {
            // No `mv --from` has an empty OLD.
            name: (String::new(), self.dir),
            places: accepted.iter().flat_map(|pair| pair.places.clone()).collect(),
            renamings: renamed.map(|pair| Renaming { old: vec![pair.old.clone()], new: pair.new.clone() }).collect(),
            grants,
        };
        let report = project::run(mover, self.scan, &job, || None)?;
        if report.sessions.iter().any(|session| session.status == Status::Moved) {
            // This is proof for the next rename, if that comes before pi has run there. Without it, we guess.
            job.places.values().for_each(|place| drop(places::record(store, place)));
        }
        Ok(report)
    }
}

/// Returns the pairs, and a warning if there may be more.
pub(super) fn find_pairs(store: &Store, dir: &Path, scan: &Scan, effort: Reach) -> (Vec<Pair>, Option<Notice>) {
    let mut by_dir: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for session in scan.all() {
        if let Some(cwd) = &session.header.cwd {
            by_dir.entry(cwd).or_default().push(session);
        }
    }
    let gone = by_dir.into_iter().filter(|(dir, _)| presence::is_gone(dir));
    let gone: Vec<_> = gone.map(|(dir, sessions)| Gone { dir, sessions }).collect();
    if gone.is_empty() {
        return (Vec::new(), None);
    }

    let (homes, record) = (Homes::find(dir, effort), Places::list(store));
    // For each directory at or above a vanished one, its record if it has vanished too.
    let mut vanished = HashMap::new();
    for dir in gone.iter().flat_map(|gone| old_path::ancestors(gone.dir)) {
        vanished.entry(dir).or_insert_with(|| presence::is_gone(dir).then(|| record.at(dir)));
    }
    let mut matches = BTreeMap::new();
    for gone in &gone {
        let level = |dir| Some(Ancestor { dir, places: vanished.get(dir)?.as_deref()? });
        let levels: Vec<_> = old_path::ancestors(gone.dir).map_while(level).collect();
        let found = proof::find(gone, &levels, &homes);
        let found = found.unwrap_or_else(|| guess::find(gone, &levels, &homes, &matches, effort));
        matches.insert(gone.dir, found);
    }

    let may_be_more = homes.is_cut_short && matches.values().any(Vec::is_empty);
    let warning = Notice::warning(format!("only the first {MAX_DIRS} directories below {} were searched", show(dir)))
        .hint("to find the rest, run this further down");
    (pairs::group(dir, &gone, &matches), may_be_more.then_some(warning))
}
