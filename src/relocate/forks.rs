//! A fork names its parent by path, so it has to be told when the parent moves.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::ProgressBar;

use super::batch;
use super::journal::{Run, StoreLock};
use super::plan::{Move, Plan};
use super::transaction::{Outcome, Transaction};
use crate::error::Code;
use crate::paths::{self, folder_of};
use crate::session::open::OpenSessions;
use crate::session::{Header, Session, Store, store};
use crate::text::show;

/// The forks in the store, by their parent's file name: the part of the path that no move changes.
#[derive(Debug, Default)]
pub struct Forks {
    by_parent: HashMap<String, Vec<PathBuf>>,
    /// Where forks went that were themselves moved after the scan.
    moved: HashMap<PathBuf, PathBuf>,
}

impl Forks {
    /// Reads every header in the store, and beside the files of `moves`.
    pub fn scan<'a>(store: &Store, moves: impl IntoIterator<Item = &'a Move>) -> Self {
        let beside = moves.into_iter().flat_map(|mv| [&mv.source, &mv.dest]).map(|file| folder_of(file).to_owned());
        let mut beside: Vec<_> = beside.collect();
        beside.dedup();
        let mut forks = Self::default();
        store::scan(store.folders(beside)).for_each(|session| forks.note(&session));
        forks
    }

    pub fn note(&mut self, session: &Session) {
        if let Some(parent) = &session.header.parent {
            self.by_parent.entry(paths::last_component(parent).to_owned()).or_default().push(session.path.clone());
        }
    }

    /// Leaves alone the files that `skip` picks.
    pub fn forget(&mut self, skip: impl Fn(&Path) -> bool) {
        self.by_parent.values_mut().for_each(|forks| forks.retain(|fork| !skip(fork)));
    }

    /// Whether any fork may name the session of `mv` as its parent.
    pub fn any_of(&self, mv: &Move) -> bool {
        !self.of(mv).is_empty()
    }

    fn of(&self, mv: &Move) -> &[PathBuf] {
        self.by_parent.get(paths::last_component(&mv.dest.to_string_lossy())).map_or(&[], Vec::as_slice)
    }

    pub(super) fn repoint(&mut self, lock: &StoreLock, moved: &[&Move], run: Option<&Run>, outcome: &mut Outcome) {
        if self.by_parent.is_empty() {
            return;
        }
        let is_fork = |mv: &&&Move| Header::parse(&mv.new_header).is_some_and(|header| header.parent.is_some());
        self.moved.extend(moved.iter().filter(is_fork).map(|mv| (mv.source.clone(), mv.dest.clone())));
        if let Err(error) = self.plans(lock.store, moved, outcome).and_then(|plans| rewrite(lock, plans, run, outcome))
        {
            outcome.trouble(&error);
        }
    }

    fn plans(&self, store: &Store, moved: &[&Move], outcome: &mut Outcome) -> Result<Vec<Plan>> {
        let open = OpenSessions::read(store)?;
        let mut plans = Vec::new();
        for mv in moved.iter().filter(|mv| self.any_of(mv) && mv.dest.exists()) {
            for path in self.of(mv) {
                let Some(fork) = Session::read_if_any(self.moved.get(path).unwrap_or(path))? else { continue };
                if !fork.header.parent.as_ref().is_some_and(|parent| named_before(Path::new(parent), mv)) {
                    continue;
                }
                match open.holders(&fork.path, &fork.header.id).next() {
                    Some(held) => outcome.warnings.push(format!(
                        "the fork {} is {}, and still names its parent's old file\nhint: once it is closed, `pi-cwd doctor --fix` mends that",
                        show(&fork.header.id),
                        held.describe()
                    )),
                    None => plans.push(Plan::repoint(&fork, &mv.dest)?),
                }
            }
        }
        Ok(plans)
    }
}

/// Whether `parent` is an earlier path of the session. A name with the id in it is taken as proof,
/// which also covers a renamed project and another machine; `notes.jsonl` could be anything.
fn named_before(parent: &Path, mv: &Move) -> bool {
    let is_its_name = || paths::last_component(&parent.to_string_lossy()).contains(&mv.id);
    !paths::same_name(parent, &mv.dest) && (paths::same_name(parent, &mv.source) || (is_its_name() && !parent.exists()))
}

fn rewrite(lock: &StoreLock, mut plans: Vec<Plan>, run: Option<&Run>, outcome: &mut Outcome) -> Result<()> {
    let room = batch::Room::for_total(plans.iter().map(|plan| plan.size).sum());
    while !plans.is_empty() {
        let (mut files, mut bytes) = (0, 0);
        while files < plans.len() && !room.is_full(files, bytes) {
            (files, bytes) = (files + 1, bytes + plans[files].size);
        }
        let settled = Transaction::run(lock, plans.drain(..files).collect(), run.cloned(), &ProgressBar::hidden())?;
        let done = settled.close(lock, &mut Forks::default());
        outcome.warnings.extend(done.warnings);
        for (fork, result) in done.moves {
            match result {
                Ok(()) => outcome.repointed += 1,
                Err(failure) if failure.code == Code::SessionOpen => {
                    outcome.warnings.push(format!("the fork {}: {failure}", show(fork.id)))
                }
                Err(failure) => outcome.trouble(&failure.into()),
            }
        }
    }
    Ok(())
}
