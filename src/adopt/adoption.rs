//! `pi-cwd adopt` and `/cwd --adopt`: deciding about each pair, and moving the sessions of those that are accepted.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;

use super::evidence::PairKind;
use super::pairs::{Claim, Pair};
use super::records::record_arrivals;
use super::search::Search;
use crate::destination::renaming::Renaming;
use crate::moves::mover::Mover;
use crate::moves::report::Report;
use crate::rename::project::{self, Job};
use crate::session::scan::Scan;
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::text::{quote, show};
use crate::trust::carry::Grants;

/// What the user has said about the guesses beforehand. A proven pair is always accepted.
pub enum Guesses {
    Undecided,
    /// All that have no rivals.
    Accepted,
    /// These pairs of an old and a new directory. The others are declined.
    Only(Vec<(String, PathBuf)>),
}

/// What becomes of a pair.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AdoptAnswer {
    Accepted,
    Declined,
    /// It is a guess, and nobody has said whether it is right.
    Undecided,
}

#[derive(Serialize)]
pub struct Decided {
    #[serde(flatten)]
    pub pair: Pair,
    pub decision: AdoptAnswer,
}

/// This is `adopt`'s JSON.
#[derive(Serialize)]
pub struct Adopted {
    pub pairs: Vec<Decided>,
    #[serde(flatten)]
    pub report: Report,
}

/// Brings to the real path `dir` the sessions that it left behind. Before anything moves, `review` sees the pairs.
/// It may decide the undecided ones, of which it accepts no two that compete, or fail.
pub fn adopt(
    mut mover: Mover,
    dir: &Path,
    guesses: &Guesses,
    grants: Grants,
    review: impl FnOnce(&mut [Decided]) -> Result<()>,
) -> Result<Adopted> {
    let store = mover.store;
    let Search { pairs, mut scan } = Search::run(store, dir);
    let mut pairs: Vec<_> = pairs.into_iter().map(|pair| decide(pair, guesses)).collect();
    if let Guesses::Only(named) = guesses {
        ensure_named_exist(named, &pairs)?;
    }
    let undecided = pairs_with(AdoptAnswer::Undecided, &pairs).count();
    review(&mut pairs)?;
    if pairs_with(AdoptAnswer::Undecided, &pairs).count() < undecided {
        mover.refresh_running_pis()?;
        scan = Scan { warnings: scan.warnings, ..Scan::take(store, [dir]) };
    }
    let report = project::run(mover, scan, &job(dir, &pairs, grants), || None)?;
    Ok(Adopted { pairs, report })
}

pub fn pairs_with(decision: AdoptAnswer, pairs: &[Decided]) -> impl Iterator<Item = &Pair> {
    pairs.iter().filter(move |one| one.decision == decision).map(|one| &one.pair)
}

fn is_named(pair: &Pair, (old, new): &(String, PathBuf)) -> bool {
    pair.old == *old && pair.new == *new
}

fn decide(pair: Pair, guesses: &Guesses) -> Decided {
    let decision = match guesses {
        _ if pair.proven => AdoptAnswer::Accepted,
        Guesses::Accepted if pair.rivals.is_empty() => AdoptAnswer::Accepted,
        Guesses::Only(named) if named.iter().any(|name| is_named(&pair, name)) => AdoptAnswer::Accepted,
        Guesses::Only(_) => AdoptAnswer::Declined,
        Guesses::Accepted | Guesses::Undecided => AdoptAnswer::Undecided,
    };
    Decided { pair, decision }
}

/// Fails unless each of the `named` pairs was found, and they do not compete.
fn ensure_named_exist(named: &[(String, PathBuf)], pairs: &[Decided]) -> Result<()> {
    if let Some((old, new)) = named.iter().find(|name| pairs.iter().all(|one| !is_named(&one.pair, name))) {
        bail!(Code::NotFound.because(format!("found no sessions of {} that belong in {}", show(old), show(new))));
    }
    let contested: Vec<_> = pairs_with(AdoptAnswer::Accepted, pairs).filter(|pair| !pair.rivals.is_empty()).collect();
    for (index, pair) in contested.iter().enumerate() {
        if let Some(rival) = contested[..index].iter().find(|other| other.competes_with(pair)) {
            let (old, one, other) = (show(&pair.old), show(&rival.new), show(&pair.new));
            bail!(Code::InvalidInput.because(format!("the sessions of {old} cannot go to both {one} and {other}")));
        }
    }
    Ok(())
}

fn job(dir: &Path, pairs: &[Decided], grants: Grants) -> Job {
    // No `mv --from` has an empty OLD.
    let name = (String::new(), dir.to_owned());
    let mut job = Job {
        name,
        places: Default::default(),
        files: Default::default(),
        renamings: Vec::new(),
        grants,
        record_arrivals,
    };
    for pair in pairs_with(AdoptAnswer::Accepted, pairs) {
        for (claim, place) in pair.destinations.clone() {
            match claim {
                Claim::Directory(dir) => job.places.insert(dir, place),
                Claim::File(file) => job.files.insert(file, place),
            };
        }
        if pair.kind == PairKind::Renamed {
            job.renamings.push(Renaming { old: vec![pair.old.clone()], new: pair.new.clone() });
        }
    }
    job
}

impl Adopted {
    /// Says that guesses were left alone, with the commands that accept them.
    pub fn undecided(&self, dir: &Path, grants: Grants) -> Option<Notice> {
        let (plain, contested): (Vec<_>, Vec<_>) =
            pairs_with(AdoptAnswer::Undecided, &self.pairs).partition(|pair| pair.rivals.is_empty());
        let trust = if grants == Grants::Carry { " --trust" } else { "" };
        let accept = |dir: &Path| format!("{PI_CWD} adopt {} --yes{trust}", quote(dir));
        let mut hints = Vec::from_iter((!plain.is_empty()).then(|| format!("to accept the guesses: {}", accept(dir))));
        if !contested.is_empty() {
            let command = |pair: &&Pair| match pair.destinations.keys().any(|claim| matches!(claim, Claim::File(_))) {
                // `mv --from` would take another project's sessions too.
                true => format!("\n  {}", accept(&pair.new)),
                false => format!("\n  {PI_CWD} mv --from {} {}{trust}", quote(&pair.old), quote(&pair.new)),
            };
            let commands: String = contested.iter().map(command).collect();
            hints.push(format!("where there are several likely places, choose one:{commands}"));
        }
        let notice =
            Notice::warning("sessions whose new place is only a guess stay where they are until you confirm it");
        (!hints.is_empty()).then_some(Notice { hints, ..notice })
    }
}
