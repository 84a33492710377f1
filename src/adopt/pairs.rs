//! The matches of single directories, grouped into what the user is shown and asked about.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::evidence::{Match, Orphans, PairKind, Reason};
use crate::system::paths::{self, folder_of};
use crate::system::text::count;
use crate::system::{old_path, presence};

/// A vanished directory and what it has become. This is `adopt`'s JSON, so fields may be added but never renamed.
#[derive(Debug, Serialize)]
pub struct Pair {
    pub old: String,
    pub new: PathBuf,
    pub kind: PairKind,
    /// Never true of a pair that has rivals.
    pub proven: bool,
    pub sessions: usize,
    pub evidence: Vec<String>,
    /// The `new` of the other pairs that claim the same sessions.
    pub rivals: BTreeSet<PathBuf>,
    /// Where the sessions at or below `old` go.
    #[serde(skip)]
    pub destinations: BTreeMap<Claim, PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// All the sessions whose headers name this path.
    Directory(String),
    /// One session, of a path that several directories have had.
    File(PathBuf),
}

impl Pair {
    pub fn competes_with(&self, other: &Self) -> bool {
        self.destinations.keys().any(|claim| other.destinations.contains_key(claim))
    }

    /// Where the session of the directory `cwd` in `file` would go, if it is one of this pair's.
    pub fn destination_of(&self, cwd: &Path, file: &Path) -> Option<&Path> {
        let claims = [Claim::Directory(cwd.to_string_lossy().into_owned()), Claim::File(file.to_owned())];
        claims.iter().find_map(|claim| self.destinations.get(claim)).map(PathBuf::as_path)
    }
}

fn claims(orphans: &Orphans) -> Vec<Claim> {
    if orphans.has_all {
        return vec![Claim::Directory(orphans.dir.to_owned())];
    }
    orphans.sessions.iter().map(|session| Claim::File(session.path.clone())).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    Proven,
    Guessed,
    /// The sessions have more than one likely destination.
    Contested,
}

/// What the matches in one pair have in common.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct PairKey<'a> {
    certainty: Certainty,
    old: &'a str,
    new: &'a Path,
    kind: PairKind,
}

/// A directory, one of its matches, and all of them.
type Member<'a> = (&'a Orphans<'a>, &'a Match, &'a [Match]);

/// Proven pairs come first. `dir` is the directory that adopts.
pub fn group(dir: &Path, answers: &[(Orphans, Vec<Match>)]) -> Vec<Pair> {
    let mut groups: BTreeMap<PairKey, Vec<Member>> = BTreeMap::new();
    for (orphans, all) in answers {
        for found in all {
            let certainty = match all.len() {
                1 if found.is_proven() => Certainty::Proven,
                1 => Certainty::Guessed,
                _ => Certainty::Contested,
            };
            let key = PairKey { certainty, old: &found.old, new: &found.new, kind: found.kind };
            groups.entry(key).or_default().push((orphans, found, all));
        }
    }
    join_siblings(dir, groups).into_iter().map(|(key, members)| pair(&key, &members)).collect()
}

/// Guesses that all say that one parent was renamed become one question.
fn join_siblings<'a>(
    dir: &Path,
    groups: BTreeMap<PairKey<'a>, Vec<Member<'a>>>,
) -> BTreeMap<PairKey<'a>, Vec<Member<'a>>> {
    let parent_of = |key: &PairKey<'a>| {
        let (old, new) = (old_path::ancestors(key.old).nth(1)?, folder_of(key.new));
        let has_same_name = key.new.ends_with(paths::last_component(key.old));
        let is_guess = key.certainty == Certainty::Guessed && key.kind == PairKind::Renamed;
        (is_guess && has_same_name && new.starts_with(dir) && presence::is_gone(old)).then(|| PairKey {
            old,
            new,
            ..key.clone()
        })
    };
    let groups: Vec<_> = groups.into_iter().map(|(key, members)| (parent_of(&key), key, members)).collect();
    let mut siblings: HashMap<_, usize> = HashMap::new();
    for (parent, key, _) in &groups {
        for key in parent.iter().chain([key]) {
            *siblings.entry((key.old, key.new)).or_default() += 1;
        }
    }
    let mut joined: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (parent, key, members) in groups {
        let key = parent.filter(|parent| siblings[&(parent.old, parent.new)] > 1).unwrap_or(key);
        joined.entry(key).or_default().extend(members);
    }
    joined
}

fn pair(key: &PairKey, members: &[Member]) -> Pair {
    let reasons: BTreeSet<Reason> = members.iter().flat_map(|(_, found, _)| found.reasons.iter().copied()).collect();
    let mut evidence: Vec<_> = reasons.iter().map(|reason| reason.sentence().to_owned()).collect();
    let dirs = members.iter().map(|(orphans, ..)| orphans.dir).collect::<BTreeSet<_>>().len();
    if dirs > 1 && key.kind == PairKind::Renamed {
        evidence.push(format!("The sessions belong to {dirs} directories, each of which exists here."));
    }
    let found: usize = members.iter().map(|(_, own, _)| own.files.found).sum();
    let known = members.iter().map(|(_, own, _)| own.files.known).sum();
    if known > 0 {
        let verb = if found == 1 { "exists" } else { "exist" };
        evidence.push(format!("Of {} that the sessions worked on, {found} {verb} here.", count(known, "file")));
    }
    let all = members.iter().flat_map(|(_, own, all)| all.iter().filter(|other| other.destination != own.destination));
    Pair {
        old: key.old.to_owned(),
        new: key.new.to_owned(),
        kind: key.kind,
        proven: key.certainty == Certainty::Proven,
        sessions: members.iter().map(|(orphans, ..)| orphans.sessions.len()).sum(),
        evidence,
        rivals: all.map(|other| other.new.clone()).collect(),
        destinations: members
            .iter()
            .flat_map(|(orphans, found, _)| claims(orphans).into_iter().map(|claim| (claim, found.destination.clone())))
            .collect(),
    }
}
