//! Carrying pi's trust decisions to a renamed directory. A refusal always goes along, and a grant only
//! if the user says so. Entries are only added: those of the old path, and any for the new one, stay.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::renaming::Renaming;
use crate::moves::last_command::{self, NoteKind};
use crate::moves::mover::Mover;
use crate::session::Store;
use crate::system::error::Failure;
use crate::system::notice::Notice;
use crate::system::paths;
use crate::transaction::journal::Run;
use crate::trust::changes::TrustChanges;
use crate::trust::file;
use crate::trust::saved::{self, SavedTrust, TrustEntries};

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
type Added = BTreeMap<String, bool>;

/// A decision that applied to an old path.
struct Earlier {
    /// The directory that it was saved for, which may lie above the one that was renamed.
    key: String,
    trusted: bool,
    is_inherited: bool,
}

/// Trouble with pi's file is a warning, and the sessions move all the same.
pub fn carry(mover: &mut Mover, run: &Run, renamings: &[Renaming], grants: Grants) {
    if renamings.is_empty() {
        return;
    }
    let store = mover.store;
    let result = saved::read(store).and_then(|entries| {
        let changes = TrustChanges::plan(&entries, saved::by_default(store), renamings, grants);
        if !mover.dry_run && !changes.added.is_empty() {
            add(store, run, &changes.added)?;
        }
        Ok(changes)
    });
    match result {
        Ok(changes) => mover.report.trust = changes,
        Err(error) => mover.report.warnings.push(Notice::of_error(&error).meaning(
            "pi's trust decisions were not carried over, so a project that you refused to trust may now be trusted",
        )),
    }
}

fn add(store: &Store, run: &Run, added: &Added) -> Result<()> {
    last_command::write_note(store, run, NoteKind::Trust, added)?;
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

/// Removes the entries that `run` added, unless the user has changed them since.
pub fn undo(mover: &mut Mover, run: &Run) {
    let store = mover.store;
    let remove = || -> Result<()> {
        for (note, added) in last_command::notes::<Added>(store, run, NoteKind::Trust)? {
            file::change(store, |entries| {
                entries.retain(|dir, trusted| trusted.is_none() || added.get(dir) != trusted.as_ref());
            })?;
            last_command::remove_note(&note)?;
        }
        Ok(())
    };
    if let Err(error) = remove() {
        mover.fail(&saved::file(store), Failure::of(&error));
    }
}

impl TrustChanges {
    fn plan(entries: &TrustEntries, by_default: Option<bool>, renamings: &[Renaming], grants: Grants) -> Self {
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
        changes
    }
}

/// The decisions that applied at and below the old path, by the key that they now belong under.
fn earlier(entries: &TrustEntries, saved: &SavedTrust, renaming: &Renaming) -> BTreeMap<PathBuf, Earlier> {
    let mut found = BTreeMap::new();
    let new = paths::as_trust_key(&renaming.new).unwrap_or_else(|_| renaming.new.clone());
    if let Some((key, trusted)) = renaming.old.iter().rev().find_map(|old| saved.nearest(old)) {
        found.insert(new.clone(), Earlier { key: key.to_owned(), trusted, is_inherited: true });
    }
    for (key, trusted) in entries.iter().filter_map(|(key, trusted)| Some((key, (*trusted)?))) {
        let Some(place) = renaming.place_of(key).and_then(|place| paths::as_trust_key(&place).ok()) else { continue };
        // Of two spellings that disagree, the refusal counts. A link inside the project gains no trust for its target.
        let is_refused = found.get(&place).is_some_and(|other: &Earlier| !other.trusted && !other.is_inherited);
        if !is_refused && Path::new(key) != place && (!trusted || place.starts_with(&new)) {
            found.insert(place, Earlier { key: key.clone(), trusted, is_inherited: false });
        }
    }
    found
}
