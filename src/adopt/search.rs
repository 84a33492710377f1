//! Finds the pairs of an old and a new directory for `adopt`. It changes nothing.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::candidates::{Candidates, MAX_DIRS, SearchDepth};
use super::evidence::{Match, Orphans};
use super::occupants::{Ancestor, PathHistory, PathState, SessionTimes};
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
        let (pairs, warnings) = find_pairs(store, dir, &scan, SearchDepth::Thorough);
        scan.warnings.extend(warnings);
        Self { pairs, scan }
    }
}

/// Returns the pairs, and warnings about what they leave out.
pub fn find_pairs(store: &Store, dir: &Path, scan: &Scan, depth: SearchDepth) -> (Vec<Pair>, Vec<Notice>) {
    let records = LazyCell::new(|| DirectoryRecords::list(store));
    let mut by_dir: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for session in scan.all() {
        if let Some(cwd) = &session.header.cwd {
            by_dir.entry(cwd).or_default().push(session);
        }
    }
    by_dir.retain(|dir, _| match PathState::of(dir) {
        PathState::Directory(present) => depth == SearchDepth::Thorough && records.had_another(dir, present),
        now => now.is_vacated(),
    });
    if by_dir.is_empty() {
        return (Vec::new(), Vec::new());
    }

    let candidates = Candidates::find(dir, depth);
    let mut histories = HashMap::new();
    for dir in by_dir.keys().flat_map(|dir| old_path::ancestors(dir)) {
        histories.entry(dir).or_insert_with(|| PathHistory::new(dir, records.at(dir), &candidates));
    }
    let parents = parents_of_subagents(scan);
    let (mut answers, mut by_old, mut warnings) = (Vec::new(), BTreeMap::<_, Vec<Match>>::new(), Vec::new());
    for (dir, sessions) in by_dir {
        let path: Vec<_> = old_path::ancestors(dir).map(|dir| &histories[dir]).collect();
        for (orphans, levels) in group_by_occupant(store, dir, sessions, &path, &parents) {
            let warning =
                |taken, location| displaced::warning(&orphans, taken, location, |file| !parents.contains_key(file));
            if let Some(own) = levels.first().filter(|own| !own.path.now.is_vacated()) {
                warnings.extend(displaced::new_location(own, &candidates).and_then(|location| warning(dir, location)));
                continue;
            }
            let matches = find_matches(&orphans, &levels, &candidates, &by_old, depth);
            if let Some(swapped) = levels.iter().find(|level| displaced::is_swapped(level, &records))
                && let Some(found) = matches
                    .iter()
                    .find(|found| swapped.new_locations().any(|location| found.destination.starts_with(location)))
            {
                warnings.extend(warning(swapped.path.dir, &found.destination));
                continue;
            }
            by_old.entry(dir).or_default().extend(matches.iter().cloned());
            answers.push((orphans, matches));
        }
    }

    if candidates.is_cut_short && answers.iter().any(|(_, matches)| matches.is_empty()) {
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
fn group_by_occupant<'a>(
    store: &Store,
    dir: &'a str,
    sessions: Vec<&'a Session>,
    path: &[&'a PathHistory<'a>],
    parents: &HashMap<&Path, &str>,
) -> Vec<(Orphans<'a>, Vec<Ancestor<'a>>)> {
    let mut groups: Vec<(Vec<_>, Vec<_>)> = Vec::new();
    for session in sessions {
        let own = path.first().map_or(&[][..], |own| own.logged(store, &session.header.id));
        // A subagent often runs without extensions, but in or below the directory of its parent.
        let parent = parents.get(&*session.path).filter(|_| own.is_empty());
        let of_parent =
            parent.and_then(|id| path.iter().map(|dir| dir.logged(store, id)).find(|keys| !keys.is_empty()));
        let times = LazyCell::new(|| SessionTimes::of(session));
        let levels: Vec<_> = path.iter().map(|dir| dir.as_of_session(of_parent.unwrap_or(own), || *times)).collect();
        match groups.iter_mut().find(|(_, known)| *known == levels) {
            Some((group, _)) => group.push(session),
            None => groups.push((vec![session], levels)),
        }
    }
    let has_all = groups.len() == 1;
    groups.into_iter().map(|(sessions, levels)| (Orphans { dir, sessions, has_all }, levels)).collect()
}

/// The best evidence counts. `earlier` has the answers for the vanished directories above this one.
fn find_matches(
    orphans: &Orphans,
    levels: &[Ancestor],
    candidates: &Candidates,
    earlier: &BTreeMap<&str, Vec<Match>>,
    depth: SearchDepth,
) -> Vec<Match> {
    let vacated = &levels[..levels.iter().take_while(|level| level.path.now.is_vacated()).count()];
    match proof::by_identity(orphans, vacated, candidates) {
        Some(matches) if matches.iter().all(Match::is_proven) => matches,
        doubtful => proof::by_link(orphans, vacated, candidates)
            .filter(|_| doubtful.is_none())
            .or_else(|| worktree::find(orphans, levels, candidates))
            .or(doubtful)
            .unwrap_or_else(|| guess::find(orphans, vacated, candidates, earlier, depth)),
    }
}
