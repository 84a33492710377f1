//! Finding a session by its file, its id, or the start of its id.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail};

pub use super::file::Found;
use super::open::OpenSessions;
use super::summary::Summary;
use super::{Session, Store, scan};
use crate::system::error::Code;
use crate::system::own_command::PI_CWD;
use crate::system::paths::{absolute, expand_home};
use crate::system::text::{count, quote, show};

const MAX_CANDIDATES_SHOWN: usize = 20;
const MAX_TITLE_CHARS: usize = 60;

/// Looks up any of the words that it was made for, and reads the store once at most.
pub struct SessionFinder<'a> {
    store: &'a Store,
    open: &'a OpenSessions,
    words: HashSet<String>,
    /// For each word, the sessions whose id starts with it.
    matches: OnceCell<HashMap<String, Vec<Found>>>,
}

impl<'a> SessionFinder<'a> {
    pub fn new(store: &'a Store, open: &'a OpenSessions, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { store, open, words: words.into_iter().map(Into::into).collect(), matches: OnceCell::new() }
    }

    pub fn find(&self, typed: &str) -> Result<Found> {
        let file = absolute(expand_home(Path::new(typed)), &self.store.launch_dir);
        if may_be_id(typed) {
            match self.by_id(typed, true)? {
                Some(found) => return Ok(found),
                None if file.exists() => {}
                None => {
                    let cause = format!("no session has an id that starts with {}", show(typed));
                    bail!(Code::NotFound.because(cause).hint(format!("`{PI_CWD} ls --all` lists them")))
                }
            }
        }
        if file.is_dir() {
            let hint = format!("to move all its sessions: {PI_CWD} mv --from {} NEW", quote(typed));
            bail!(Code::NotASession.because(format!("{} is a directory, not a session", show(&file))).hint(hint));
        }
        if file.exists() {
            // A session is known by its file's name, and a Mac's disk finds the file by other spellings of that too.
            let real = dunce::canonicalize(&file).ok().filter(|_| !file.is_symlink());
            let respelled = real.and_then(|real| Some(file.with_file_name(real.file_name()?)));
            return Ok(Session::read(&respelled.unwrap_or(file))?.into());
        }
        let unwritten = self.open.iter().find(|held| held.session.file.as_ref() == Some(&file));
        let missing = || Code::NotFound.because(format!("there is no file {}", show(&file))).into();
        unwritten.map(|held| held.session.found()).ok_or_else(missing)
    }

    /// The session with this id or, if `or_prefix` and there is none, the one whose id starts so.
    pub fn by_id(&self, id: &str, or_prefix: bool) -> Result<Option<Found>> {
        let mut matches: Vec<Found> = Vec::new();
        for found in self.starting_with(id) {
            let is_alias = |other: &Found| other.id == found.id && other.real_file() == found.real_file();
            if !matches.iter().any(is_alias) {
                matches.push(found.clone());
            }
        }
        if !or_prefix || matches.iter().any(|found| found.id == id) {
            matches.retain(|found| found.id == id);
        }
        only(id, matches, "give more of the id, or the file")
    }

    /// The sessions whose id starts with `word`.
    pub fn starting_with(&self, word: &str) -> &[Found] {
        self.matches.get_or_init(|| self.read_store()).get(word).map_or(&[], Vec::as_slice)
    }

    fn read_store(&self) -> HashMap<String, Vec<Found>> {
        // A running session comes first: it may have no file yet, or two for the instant of a move.
        let running = self.open.iter().map(|held| held.session.found());
        let is_closed = |session: &Session| self.open.holders(&session.path, &session.header.id).next().is_none();
        let stored = scan::sessions(self.store.folders([])).filter(is_closed).map(Found::from);
        let lengths: HashSet<_> = self.words.iter().map(String::len).collect();
        let mut matches: HashMap<_, Vec<_>> = HashMap::new();
        for found in running.chain(stored) {
            for word in lengths.iter().filter_map(|&length| self.words.get(found.id.get(..length)?)) {
                matches.entry(word.clone()).or_default().push(found.clone());
            }
        }
        matches
    }
}

/// Whether `typed` does not look like a path.
pub fn may_be_id(typed: &str) -> bool {
    !typed.contains(['/', '\\']) && !typed.ends_with(".jsonl")
}

/// Fails with `hint` if `typed` matches more than one session.
pub fn only(typed: &str, mut matches: Vec<Found>, hint: &str) -> Result<Option<Found>> {
    if matches.len() > 1 {
        let mut cause = format!("{} matches {}:", show(typed), count(matches.len(), "session"));
        for found in matches.iter().take(MAX_CANDIDATES_SHOWN) {
            let file = found.file.clone().unwrap_or_default();
            let title = title(&file).map(|title| format!("  {}", show(title))).unwrap_or_default();
            cause += &format!("\n  {}{title}\n    {}", show(&found.id), show(file));
        }
        bail!(Code::Ambiguous.because(cause).hint(hint));
    }
    Ok(matches.pop())
}

/// The one session in the store whose file has the same name as `file`, with its id in that name.
/// A subagent's name is its path in the folder, which starts with the name of its parent.
pub fn same_name_elsewhere(store: &Store, file: &Path) -> Option<Session> {
    let folder = file.ancestors().skip(1).find(|dir| store.is_default_folder(dir)).or(file.parent())?;
    let name = file.strip_prefix(folder).ok()?;
    let is_unique = |twin: &Session| name.components().count() > 1 || name.to_string_lossy().contains(&twin.header.id);
    let twins = store.folders([]).into_iter().filter_map(|folder| Session::read(&folder.join(name)).ok());
    let mut twins: Vec<_> = twins.filter(is_unique).collect();
    twins.pop().filter(|_| twins.is_empty())
}

/// The name of the session in `file`, or how it began.
pub fn title(file: &Path) -> Option<String> {
    let Summary { name, first_message } = Summary::read(&Session::read(file).ok()?).ok()?;
    Some(name.or(first_message)?.chars().take(MAX_TITLE_CHARS).collect())
}
