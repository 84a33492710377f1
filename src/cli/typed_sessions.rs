//! The sessions that the words of `mv` mean. However many words there are, the store is not read again for each.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::directory::{directory, target_directory};
use crate::session::find::{self, Found, SessionFinder};
use crate::session::listing::{self, Filter, Row};
use crate::session::open::OpenSessions;
use crate::session::{Store, scan};
use crate::system::error::{Code, Failure};
use crate::system::own_command::PI_CWD;
use crate::system::paths;
use crate::system::text::{quote, show};

/// Fewer characters than these may be the start of an id by chance.
const SURE_ID_START: usize = 8;

/// One session for each of `words`. `dir` is the last word, which says where they are to go.
pub fn resolve(store: &Store, open: &OpenSessions, words: &[&PathBuf], dir: &Path) -> Result<Vec<Found>> {
    let all = words.iter().map(|word| word.to_string_lossy()).chain([dir.to_string_lossy()]);
    let finder = SessionFinder::new(store, open, all);
    let lookup = SessionLookup { store, dir, finder, cwds: OnceCell::new(), rows: OnceCell::new() };
    let sessions = words.iter().map(|word| lookup.session(word)).collect::<Result<_>>()?;
    lookup.ensure_dir_is_no_id()?;
    Ok(sessions)
}

struct SessionLookup<'a> {
    store: &'a Store,
    dir: &'a Path,
    finder: SessionFinder<'a>,
    cwds: OnceCell<BTreeSet<String>>,
    rows: OnceCell<Result<Vec<Row>, Failure>>,
}

impl SessionLookup<'_> {
    /// The session that `typed` means: a file or an id, or else a name.
    fn session(&self, typed: &Path) -> Result<Found> {
        let (store, dir, text) = (self.store, self.dir, typed.to_string_lossy());
        let failure = match self.finder.find(&text) {
            Ok(found) => return Ok(found),
            Err(error) => Failure::of(&error),
        };
        let local = directory(store, typed).unwrap_or_default();
        if failure.code != Code::NotFound && !(failure.code == Code::NotASession && local.is_dir()) {
            bail!(failure);
        }
        let old = if paths::is_windows(&text) { text.clone() } else { local.to_string_lossy() };
        let is_project = !old.is_empty() && self.cwds().iter().any(|cwd| paths::below(&old, cwd).is_some());
        if !is_project && let Some(found) = find::only(&text, listing::named_among(self.rows()?, &text), "give the id")?
        {
            return Ok(found);
        }
        if !is_project && !local.is_dir() {
            bail!(failure);
        }
        let message =
            if local.is_dir() { failure.message } else { format!("{} was a directory, not a session", show(&*old)) };
        let make =
            if target_directory(store, dir)?.is_dir() { String::new() } else { format!("mkdir -p {} && ", quote(dir)) };
        let command = format!("{make}{PI_CWD} mv --from {} {}", quote(typed), quote(dir));
        let hint = format!("to move all its sessions: {command}");
        bail!(failure.code.because(message).hint(hint))
    }

    /// Whoever forgets the directory would otherwise get one that is named after a session.
    fn ensure_dir_is_no_id(&self) -> Result<()> {
        let word = self.dir.to_string_lossy();
        let is_meant = |found: &Found| found.id == word || word.chars().count() >= SURE_ID_START;
        if find::may_be_id(&word)
            && !target_directory(self.store, self.dir)?.is_dir()
            && self.finder.starting_with(&word).iter().any(is_meant)
        {
            let failure = Code::InvalidInput.because(format!("{} is a session, not a directory", show(self.dir)));
            let as_path = quote(Path::new(".").join(self.dir));
            bail!(failure.hint(format!("put the directory last; for a new one of that name, write {as_path}")));
        }
        Ok(())
    }

    fn cwds(&self) -> &BTreeSet<String> {
        let read = || scan::sessions(self.store.folders([])).filter_map(|session| session.header.cwd).collect();
        self.cwds.get_or_init(read)
    }

    fn rows(&self) -> Result<&[Row], Failure> {
        let read = || listing::list(self.store, &Filter::All).map_err(|error| Failure::of(&error));
        self.rows.get_or_init(read).as_deref().map_err(Failure::clone)
    }
}
