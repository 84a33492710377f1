//! The search from start to end. It only reads.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::evidence::{Gone, Match};
use super::homes::{Homes, MAX_DIRS, Reach};
use super::occupants::{Ancestor, AtPath, PathHistory, SessionTimes};
use super::pairs::{self, Pair};
use super::records::DirectoryRecords;
use super::{displaced, guess, proof, worktree};
use crate::session::scan::Scan;
use crate::session::{Session, Store};
use crate::system::notice::Notice;
use crate::system::old_path;
use crate::system::text::show;

pub struct Search {
    pub pairs: Vec<Pair>,
    /// Its warnings include the search's own.
    pub scan: Scan,
}

impl Search {
    /// Looks for the sessions that the real path `dir`, and the directories below it, have left behind.
    pub fn run(store: &Store, dir: &Path) -> Self {
        let mut scan = Scan::take(store, [dir]);
        let (pairs, warnings) = find_pairs(store, dir, &scan, Reach::Thorough);
        scan.warnings.extend(warnings);
        Self { pairs, scan }
    }
}

/// Returns the pairs, and warnings about what they leave out.
pub fn find_pairs(store: &Store, dir: &Path, scan: &Scan, reach: Reach) -> (Vec<Pair>, Vec<Notice>) {
    let records = LazyCell::new(|| DirectoryRecords::list(store));
    let mut by_dir: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for session in scan.all() {
        if let Some(cwd) = &session.header.cwd {
            by_dir.entry(cwd).or_default().push(session);
        }
    }
    by_dir.retain(|dir, _| match AtPath::of(dir) {
        AtPath::Directory(present) => reach == Reach::Thorough && records.had_another(dir, present),
        now => now.is_vacated(),
    });
    if by_dir.is_empty() {
        return (Vec::new(), Vec::new());
    }

    let homes = Homes::find(dir, reach);
    let mut histories = HashMap::new();
    for dir in by_dir.keys().flat_map(|dir| old_path::ancestors(dir)) {
        histories.entry(dir).or_insert_with(|| PathHistory::new(dir, records.at(dir), &homes));
    }
    let parents = parents_of_subagents(scan);
    let (mut answers, mut by_old, mut warnings) = (Vec::new(), BTreeMap::<_, Vec<Match>>::new(), Vec::new());
    for (dir, sessions) in by_dir {
        let path: Vec<_> = old_path::ancestors(dir).map(|dir| &histories[dir]).collect();
        for (gone, levels) in divide(store, dir, sessions, &path, &parents) {
            let warning = |taken, home| displaced::warning(&gone, taken, home, |file| !parents.contains_key(file));
            if let Some(own) = levels.first().filter(|own| !own.path.now.is_vacated()) {
                warnings.extend(displaced::home(own, &homes).and_then(|home| warning(dir, home)));
                continue;
            }
            let matches = find_matches(&gone, &levels, &homes, &by_old, reach);
            if let Some(swapped) = levels.iter().find(|level| displaced::is_swapped(level, &records))
                && let Some(found) =
                    matches.iter().find(|found| swapped.homes().any(|home| found.destination.starts_with(home)))
            {
                warnings.extend(warning(swapped.path.dir, &found.destination));
                continue;
            }
            by_old.entry(dir).or_default().extend(matches.iter().cloned());
            answers.push((gone, matches));
        }
    }

    if homes.is_cut_short && answers.iter().any(|(_, matches)| matches.is_empty()) {
        let text = format!("only the first {MAX_DIRS} directories below {} were searched", show(dir));
        warnings.push(Notice::warning(text).hint("to find the rest, run this further down"));
    }
    (pairs::group(dir, &answers), warnings)
}

/// For the file of each subagent, the id of the session that started it.
fn parents_of_subagents(scan: &Scan) -> HashMap<&Path, &str> {
    let ids =
        LazyCell::new(|| HashMap::<_, _>::from_iter(scan.sessions.iter().map(|own| (&own.path, &*own.header.id))));
    scan.nested.iter().filter_map(|nested| Some((&*nested.session.path, *ids.get(&nested.owner)?))).collect()
}

/// The `sessions` of `dir` in groups that ran in the same directory. `path` is `dir` and all above it.
fn divide<'a>(
    store: &Store,
    dir: &'a str,
    sessions: Vec<&'a Session>,
    path: &[&'a PathHistory<'a>],
    parents: &HashMap<&Path, &str>,
) -> Vec<(Gone<'a>, Vec<Ancestor<'a>>)> {
    let mut groups: Vec<(Vec<_>, Vec<_>)> = Vec::new();
    for session in sessions {
        let own = path.first().map_or(&[][..], |own| own.logged(store, &session.header.id));
        // A subagent often runs without extensions, but in or below the directory of its parent.
        let parent = parents.get(&*session.path).filter(|_| own.is_empty());
        let of_parent =
            parent.and_then(|id| path.iter().map(|dir| dir.logged(store, id)).find(|keys| !keys.is_empty()));
        let times = LazyCell::new(|| SessionTimes::of(session));
        let levels: Vec<_> = path.iter().map(|dir| dir.during(of_parent.unwrap_or(own), || *times)).collect();
        match groups.iter_mut().find(|(_, known)| *known == levels) {
            Some((group, _)) => group.push(session),
            None => groups.push((vec![session], levels)),
        }
    }
    let has_all = groups.len() == 1;
    groups.into_iter().map(|(sessions, levels)| (Gone { dir, sessions, has_all }, levels)).collect()
}

/// The best evidence counts. `earlier` has the answers for the vanished directories above this one.
fn find_matches(
    gone: &Gone,
    levels: &[Ancestor],
    homes: &Homes,
    earlier: &BTreeMap<&str, Vec<Match>>,
    reach: Reach,
) -> Vec<Match> {
    let vacated = &levels[..levels.iter().take_while(|level| level.path.now.is_vacated()).count()];
    match proof::by_identity(gone, vacated, homes) {
        Some(matches) if matches.iter().all(Match::is_proven) => matches,
        doubtful => proof::by_link(gone, vacated, homes)
            .filter(|_| doubtful.is_none())
            .or_else(|| worktree::find(gone, levels, homes))
            .or(doubtful)
            .unwrap_or_else(|| guess::find(gone, vacated, homes, earlier, reach)),
    }
}
