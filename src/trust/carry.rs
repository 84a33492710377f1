//! Carrying pi's trust decisions to a renamed directory. A refusal always goes along, and a grant only
//! if the user says so. Entries are only added: those of the old path, and any for the new one, stay.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::file;
use super::saved::{self, SavedTrust, TrustEntries};
use crate::destination::renaming::Renaming;
use crate::session::Store;
use crate::system::notice::Notice;
use crate::system::paths;
use crate::system::text::{count, show};

/// What becomes of a decision to trust the old path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grants {
    Leave,
    Carry,
}

impl Grants {
    pub fn from_flag(trust: bool) -> Self {
        if trust { Self::Carry } else { Self::Leave }
    }
}

/// The entries that one command adds.
pub type Added = BTreeMap<String, bool>;

/// A decision that applied to an old path.
struct Earlier {
    /// The directory that it was saved for, which may lie above the one that was renamed.
    key: String,
    trusted: bool,
    is_inherited: bool,
}

/// The decisions that a rename carries to the new path, and those that it cannot.
#[derive(Clone, Debug, Default)]
pub struct TrustChanges {
    /// The entries that are added to pi's file.
    pub added: Added,
    /// Trusted under the old path, but undecided under the new one.
    pub undecided: Vec<PathBuf>,
    /// Trusted under the old path, but refused under the new one.
    pub refused: Vec<PathBuf>,
    /// The new path has a decision to the contrary.
    pub overruled: Vec<PathBuf>,
}

impl TrustChanges {
    pub fn plan(store: &Store, renamings: &[Renaming], grants: Grants) -> Result<Self> {
        let (entries, by_default) = (&saved::read(store)?, saved::by_default(store));
        let before = SavedTrust::of(entries);
        let (mut changes, mut after) = (Self::default(), before.clone());
        // Sorted by path, so that a directory is decided before those below it.
        let earlier: BTreeMap<_, _> =
            renamings.iter().flat_map(|renaming| earlier(entries, &before, renaming)).collect();
        for (place, Earlier { key, trusted, is_inherited }) in earlier {
            let dir = place.to_string_lossy().into_owned();
            if let Some(own) = before.own(&dir) {
                changes.overruled.extend((own != trusted).then_some(place));
                continue;
            }
            let now = after.nearest(&dir);
            let is_same = now.is_some_and(|(_, now)| now == trusted);
            let is_refused_there =
                |(above, now): (&str, bool)| !now && before.own(above).is_some() && paths::below(above, &key).is_none();
            if (is_same && is_inherited) || (trusted && !place.is_dir()) {
                continue;
            }
            if trusted && now.is_some_and(is_refused_there) {
                changes.overruled.push(place);
            } else if !trusted || grants == Grants::Carry {
                after.insert(&dir, trusted);
                changes.added.insert(dir, trusted);
            } else {
                match now.map(|(_, now)| now).or(by_default) {
                    None => changes.undecided.push(place),
                    Some(false) => changes.refused.push(place),
                    Some(true) => {}
                }
            }
        }
        Ok(changes)
    }

    /// Whether pi's file trusts `dir` once these changes are made.
    pub fn is_trusted_afterwards(&self, store: &Store, dir: &Path) -> bool {
        let Ok((entries, key)) = saved::read(store).and_then(|entries| Ok((entries, paths::as_trust_key(dir)?))) else {
            return false;
        };
        let mut after = SavedTrust::of(&entries);
        self.added.iter().for_each(|(dir, trusted)| after.insert(dir, *trusted));
        let decision = after.nearest(&key.to_string_lossy()).map(|(_, trusted)| trusted);
        decision.or_else(|| saved::by_default(store)) == Some(true)
    }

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

pub fn add(store: &Store, added: &Added) -> Result<()> {
    file::change(store, |entries| {
        let saved = SavedTrust::of(entries);
        for (dir, trusted) in added {
            // The user may have answered pi's question since the file was read.
            if saved.own(dir).is_none() {
                entries.insert(dir.clone(), Some(*trusted));
            }
        }
    })
}

/// Removes the entries that were `added`, unless the user has changed them since.
pub fn remove(store: &Store, added: &Added) -> Result<()> {
    file::change(store, |entries| {
        entries.retain(|dir, trusted| trusted.is_none() || added.get(dir) != trusted.as_ref());
    })
}

/// The decisions that applied at and below the old path, by the key that they now belong under.
fn earlier(entries: &TrustEntries, saved: &SavedTrust, renaming: &Renaming) -> BTreeMap<PathBuf, Earlier> {
    let mut found = BTreeMap::new();
    let new = paths::as_trust_key(&renaming.new).unwrap_or_else(|_| renaming.new.clone());
    if let Some((key, trusted)) = renaming.old.iter().rev().find_map(|old| saved.nearest(old)) {
        found.insert(new.clone(), Earlier { key: key.to_owned(), trusted, is_inherited: true });
    }
    for (key, trusted) in entries.iter().filter_map(|(key, trusted)| Some((key, (*trusted)?))) {
        let Some(place) = renaming.new_path_of(key).and_then(|place| paths::as_trust_key(&place).ok()) else {
            continue;
        };
        // Of two spellings that disagree, the refusal counts. A link inside the project gains no trust for its target.
        let is_refused = found.get(&place).is_some_and(|other: &Earlier| !other.trusted && !other.is_inherited);
        if !is_refused && Path::new(key) != place && (!trusted || place.starts_with(&new)) {
            found.insert(place, Earlier { key: key.clone(), trusted, is_inherited: false });
        }
    }
    found
}
