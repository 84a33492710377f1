//! What a rename means for pi's trust decisions, and what we say of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::saved;
use crate::session::Store;
use crate::system::notice::Notice;
use crate::system::text::{count, show};

#[derive(Clone, Debug, Default)]
pub struct TrustChanges {
    /// The entries that are added to pi's file.
    pub added: BTreeMap<String, bool>,
    /// Trusted under the old path, but undecided under the new one.
    pub undecided: Vec<PathBuf>,
    /// Trusted under the old path, but refused under the new one.
    pub refused: Vec<PathBuf>,
    /// The new path has a decision to the contrary.
    pub overruled: Vec<PathBuf>,
}

impl TrustChanges {
    /// Without the lost trust that the user need not care about: where no session has arrived, or pi has nothing
    /// to load that needs it.
    pub fn that_matter(&self, store: &Store, arrived_in: &[&Path]) -> Self {
        let matters = |place: &&PathBuf| {
            let mut dirs = arrived_in.iter().filter(|dir| dir.starts_with(place) || place.starts_with(dir));
            dirs.any(|dir| saved::is_needed(store, if dir.starts_with(place) { dir } else { place }))
        };
        let keep = |places: &[PathBuf]| places.iter().filter(matters).cloned().collect();
        Self { undecided: keep(&self.undecided), refused: keep(&self.refused), ..self.clone() }
    }

    /// `verb` is "carried", or "would carry".
    pub fn notes(&self, verb: &str) -> impl Iterator<Item = Notice> {
        self.added.iter().map(move |(dir, trusted)| {
            let decision = if *trusted { "trust" } else { "do not trust" };
            Notice::info(format!("{verb} over your decision for {}: {decision}", show(dir)))
        })
    }

    /// `remedy` is the hint for trust that was lost.
    pub fn warnings(&self, remedy: &str) -> impl Iterator<Item = Notice> {
        let lost = [(&self.undecided, "will ask again whether to trust"), (&self.refused, "does not trust")];
        let lost = lost.into_iter().filter_map(move |(dirs, consequence)| {
            let (first, others) = dirs.split_first()?;
            let more = (!others.is_empty()).then(|| format!(" and {}", count(others.len(), "other project")));
            Some(Notice::warning(format!("pi {consequence} {}{}", show(first), more.unwrap_or_default())).hint(remedy))
        });
        lost.chain(self.overruled.iter().map(|dir| {
            Notice::warning(format!(
                "the trust decision for {} stays, though the old path had the opposite one",
                show(dir)
            ))
        }))
    }
}
