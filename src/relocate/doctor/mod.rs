//! Problems in a store, and mending those that provably can be.

mod checks;

use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::ProgressBar;
use serde::Serialize;

use self::checks::{CHECKS, Survey};
use super::forks::Forks;
use super::journal::{Kind as RecordKind, OwnedRecord, Record, StoreLock};
use super::plan::{Move, Plan};
use super::transaction::{Outcome, Transaction};
use super::{erase, interrupt, lease, recover};
use crate::error::Failure;
use crate::session::Store;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    UnfinishedMove,
    Fragment,
    Duplicate,
    Misfiled,
    ParentMoved,
    DirectoryGone,
    Extension,
}

#[derive(Debug, Serialize)]
pub struct Problem {
    pub kind: Kind,
    pub path: PathBuf,
    pub message: String,
    /// The command that mends it.
    pub remedy: String,
    #[serde(skip)]
    repair: Option<Repair>,
}

#[derive(Debug)]
enum Repair {
    Recover,
    Rejoin { survivor: PathBuf },
    Merge(Move),
    Rewrite(Plan),
}

impl Problem {
    /// A problem that is the user's to mend.
    pub fn new(kind: Kind, path: &Path, message: String, remedy: String) -> Self {
        Self { kind, path: path.to_owned(), message, remedy, repair: None }
    }

    pub fn is_fixable(&self) -> bool {
        self.repair.is_some()
    }
}

pub fn examine(store: &Store) -> Result<Vec<Problem>> {
    let survey = Survey::take(store)?;
    Ok(CHECKS.iter().map(|check| check(&survey)).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Returns the problems that were mended, and warnings.
pub fn fix(store: &Store) -> Result<(Vec<Problem>, Vec<String>)> {
    let (mut fixed, mut warnings) = (Vec::new(), Vec::new());
    lease::sweep(store);
    if !examine(store)?.iter().any(Problem::is_fixable) {
        return Ok((fixed, warnings));
    }
    interrupt::install()?;
    let lock = StoreLock::acquire(store)?;
    for check in CHECKS {
        let survey = Survey::take(store)?;
        let mut forks = Forks::default();
        survey.sessions.iter().for_each(|session| forks.note(session));
        for mut problem in check(&survey)? {
            let Some(repair) = problem.repair.take() else { continue };
            match interrupt::deferred(|| repair.run(&lock, &problem.path, &mut forks)) {
                Ok(outcome) => {
                    let failures =
                        outcome.moves.iter().filter_map(|(_, result)| result.as_ref().err().map(Failure::explained));
                    let failures: Vec<_> = failures.collect();
                    fixed.extend((failures.is_empty() && !outcome.unfinished).then_some(problem));
                    warnings.extend(outcome.warnings.into_iter().chain(failures));
                }
                Err(error) => warnings.push(Failure::of(&error).explained()),
            }
            interrupt::check()?;
        }
    }
    Ok((fixed, warnings))
}

impl Repair {
    fn run(self, lock: &StoreLock, path: &Path, forks: &mut Forks) -> Result<Outcome> {
        Ok(match self {
            Self::Recover => Outcome {
                warnings: recover::all(lock, None)?.warnings,
                unfinished: path.exists(),
                ..Outcome::default()
            },
            Self::Rejoin { survivor } => erase::rejoined(path, 0, &survivor).map(|()| Outcome::default())?,
            Self::Merge(mv) => recover::settle(
                lock,
                OwnedRecord::create(lock, Record::new(RecordKind::Merge, None, Vec::new(), vec![mv]))?,
                None,
            ),
            Self::Rewrite(plan) => Transaction::run(lock, vec![plan], None, &ProgressBar::hidden())?.close(lock, forks),
        })
    }
}
