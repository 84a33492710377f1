//! Resolves the arguments of `mv` to sessions, and catches two mistakes: a project given as a session, and no
//! directory.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::directory::{directory, target_directory};
use super::typed_sessions::TypedSessions;
use crate::session::find::{self, Found};
use crate::session::open::OpenSessions;
use crate::session::{Store, scan};
use crate::system::error::{Code, Failure};
use crate::system::own_command::PI_CWD;
use crate::system::paths;
use crate::system::text::{quote, show};

/// Fewer characters than these may be the start of an id by chance.
const MIN_CERTAIN_ID_PREFIX: usize = 8;

/// One session for each of `words`. `dir` is the last word, which says where they are to go.
pub fn sessions(store: &Store, open: &OpenSessions, words: &[PathBuf], dir: &Path) -> Result<Vec<Found>> {
    let all = words.iter().map(|word| word.to_string_lossy()).chain([dir.to_string_lossy()]);
    let typed = TypedSessions::new(store, open, all);
    let cwds = LazyCell::new(|| {
        BTreeSet::from_iter(scan::sessions(store.folders([])).filter_map(|session| session.header.cwd))
    });
    let session = |word: &PathBuf| {
        let text = word.to_string_lossy();
        // A project that has sessions goes before a session that has the same name.
        let ensure_not_a_project = |failure: &Failure| {
            let local = directory(store, word).unwrap_or_default();
            let old = if paths::is_windows(&text) { text.clone() } else { local.to_string_lossy() };
            if !old.is_empty() && cwds.iter().any(|cwd| paths::is_within(&*old, cwd)) {
                let cause =
                    format!("{} {} a directory, not a session", show(&*old), if local.is_dir() { "is" } else { "was" });
                bail!(failure.code.because(cause).hint(hint_for_project(store, word, dir)?));
            }
            Ok(())
        };
        typed.find_checking(&text, ensure_not_a_project).or_else(|error| match Failure::of(&error) {
            failure if typed.is_about_a_directory(&failure, &text) => {
                bail!(failure.hint(hint_for_project(store, word, dir)?))
            }
            _ => Err(error),
        })
    };
    let sessions = words.iter().map(session).collect::<Result<_>>()?;
    ensure_not_a_session_id(store, &typed, dir)?;
    Ok(sessions)
}

fn hint_for_project(store: &Store, old: &Path, new: &Path) -> Result<String> {
    let exists = target_directory(store, new)?.is_dir();
    let make = if exists { String::new() } else { format!("mkdir -p {} && ", quote(new)) };
    Ok(format!("to move all its sessions: {make}{PI_CWD} mv --from {} {}", quote(old), quote(new)))
}

/// Whoever forgets the directory would otherwise get one that is named after a session.
fn ensure_not_a_session_id(store: &Store, typed: &TypedSessions, dir: &Path) -> Result<()> {
    let word = dir.to_string_lossy();
    let is_meant = |found: &Found| found.id == word || word.chars().count() >= MIN_CERTAIN_ID_PREFIX;
    if find::may_be_id(&word)
        && !target_directory(store, dir)?.is_dir()
        && typed.files_and_ids.starting_with(&word).iter().any(is_meant)
    {
        let failure = Code::InvalidInput.because(format!("{} is a session, not a directory", show(dir)));
        let as_path = quote(Path::new(".").join(dir));
        bail!(failure.hint(format!("put the directory last; for a new one of that name, write {as_path}")));
    }
    Ok(())
}
