//! What `/cwd --adopt` says when it is done: one sentence, and a warning for each thing that is left to do.

use std::collections::BTreeSet;
use std::path::Path;

use super::adoption::{self, AdoptAnswer, Adopted};
use crate::moves::report::Status;
use crate::session::Store;
use crate::system::interrupt;
use crate::system::notice::Notice;
use crate::system::text::{count, show};
use crate::trust::carry::{Grants, TrustChanges};

pub fn notices(store: &Store, dir: &Path, adopted: &Adopted) -> Vec<Notice> {
    let report = &adopted.report;
    let mut advice = report.warnings.clone();
    advice.extend(report.failed.iter().map(|failed| Notice::of_failure(&failed.error).prefixed(&show(&failed.path))));
    advice.extend(interrupt::check().err().map(|error| Notice::of_error(&error)));
    advice.extend(adopted.undecided(dir, Grants::Leave));
    // Where pi has no decision, it asks for one by itself.
    let trust = TrustChanges { undecided: Vec::new(), ..report.trust.that_matter(store, &report.arrived_in()) };
    advice.extend(trust.warnings("to trust it, run /trust there"));

    let summary = match report.sessions.iter().filter(|session| session.status == Status::Moved).count() {
        0 if !advice.is_empty() => None,
        0 if adopted.pairs.is_empty() => Some(format!("Found no sessions that {} left behind", show(dir))),
        0 => Some("Nothing was moved".to_owned()),
        moved => {
            let olds: BTreeSet<_> =
                adoption::pairs_with(AdoptAnswer::Accepted, &adopted.pairs).map(|pair| &pair.old).collect();
            let from = match Vec::from_iter(olds)[..] {
                [old] => show(old),
                ref all => count(all.len(), "place"),
            };
            let to = match report.arrived_in()[..] {
                [place] => show(place),
                ref all => format!("{} directories in {}", all.len(), show(dir)),
            };
            Some(format!("Moved {} to {to}, from {from}", count(moved, "session")))
        }
    };
    summary.map(Notice::info).into_iter().chain(advice).collect()
}
