//! What SESSION means on the command line: a file, an id, the start of an id or, failing those, the name that `ls` shows.

use std::cell::OnceCell;
use std::path::Path;

use anyhow::{Result, bail};

use super::directory::directory;
use crate::moves::departures;
use crate::session::Store;
use crate::session::find::{self, Found, SessionFinder};
use crate::session::listing::{self, Filter, Row};
use crate::session::open::OpenSessions;
use crate::system::error::{Code, Failure};
use crate::system::text::show;

/// Looks up any of the words that it was made for. However many there are, the store is not read again for each.
pub struct TypedSessions<'a> {
    store: &'a Store,
    pub files_and_ids: SessionFinder<'a>,
    rows: OnceCell<Result<Vec<Row>, Failure>>,
}

impl<'a> TypedSessions<'a> {
    pub fn new(store: &'a Store, open: &'a OpenSessions, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { store, files_and_ids: SessionFinder::new(store, open, words), rows: OnceCell::new() }
    }

    pub fn find(&self, typed: &str) -> Result<Found> {
        self.find_checking(typed, |_| Ok(()))
    }

    /// `before_names` hears why `typed` is neither a file nor an id, and may refuse it.
    pub fn find_checking(&self, typed: &str, before_names: impl FnOnce(&Failure) -> Result<()>) -> Result<Found> {
        if typed.is_empty() {
            bail!(Code::InvalidInput.because("SESSION is empty"));
        }
        let failure = match self.files_and_ids.find(typed) {
            Ok(found) => return Ok(found),
            Err(error) => Failure::of(&error),
        };
        if failure.code != Code::NotFound && !self.is_about_a_directory(&failure, typed) {
            bail!(failure);
        }
        before_names(&failure)?;
        let mut matches = named(self.rows()?, typed);
        if matches.is_empty() {
            // One that has moved into another project's own session dir is known only by its departure.
            matches.extend(departures::with_id(self.store, typed).into_iter().map(Found::from));
        }
        find::only(typed, matches, "give the id")?.ok_or_else(|| failure.into())
    }

    /// Whether `failure` says that `typed` is a directory, and so no session's file.
    pub fn is_about_a_directory(&self, failure: &Failure, typed: &str) -> bool {
        failure.code == Code::NotASession && directory(self.store, Path::new(typed)).is_ok_and(|dir| dir.is_dir())
    }

    fn rows(&self) -> Result<&[Row], Failure> {
        let read = || listing::list(self.store, &Filter::All).map_err(|error| Failure::of(&error));
        self.rows.get_or_init(read).as_deref().map_err(Failure::clone)
    }
}

/// How `typed` fits a session's title, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TitleFit {
    Exact,
    OtherCase,
    /// It ends in the `…` with which `ls` cuts a title on a terminal.
    CutShort,
}

/// The sessions that fit best. A name that the user gave goes before a first message that stands in for one.
fn named(rows: &[Row], typed: &str) -> Vec<Found> {
    let (typed, lowered) = (typed.trim(), typed.trim().to_lowercase());
    let fit = |title: &str| match title.trim() {
        title if title == typed => Some(TitleFit::Exact),
        title if title.to_lowercase() == lowered => Some(TitleFit::OtherCase),
        title => {
            title.starts_with(typed.strip_suffix('…').filter(|start| !start.is_empty())?).then_some(TitleFit::CutShort)
        }
    };
    let rank = |row: &Row| {
        let title = row.title().filter(|title| !title.is_empty())?;
        Some((row.name.is_none(), fit(title).or_else(|| fit(&show(title)))?))
    };
    let mut ranked: Vec<_> = rows.iter().filter_map(|row| Some((rank(row)?, row))).collect();
    ranked.sort_by_key(|&(rank, row)| (rank, &row.id));
    let best = ranked.chunk_by(|a, b| a.0 == b.0).next().unwrap_or_default();
    best.iter().map(|&(_, row)| row.clone().into()).collect()
}
