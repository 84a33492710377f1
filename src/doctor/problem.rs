//! What `doctor` reports. This is its JSON, so fields may be added but never renamed.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::system::own_command::PI_CWD;
use crate::transaction::plan::{Move, Plan};
use crate::transaction::waiting_sidecars::WaitingSidecars;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemKind {
    UnfinishedMove,
    Fragment,
    Duplicate,
    Misfiled,
    ParentMoved,
    DirectoryGone,
    Extension,
    Unreadable,
}

#[derive(Debug, Serialize)]
pub struct Problem {
    pub kind: ProblemKind,
    pub path: PathBuf,
    pub message: String,
    /// The command that fixes it.
    pub remedy: String,
    #[serde(skip)]
    pub repair: Option<Repair>,
    /// How many sessions a directory that is gone has.
    #[serde(skip)]
    pub sessions: usize,
}

#[derive(Debug)]
pub enum Repair {
    Recover,
    Rejoin {
        survivor: PathBuf,
    },
    /// `survivor_dir` is the dropped copy's directory, if that exists and the survivor's does not.
    Merge {
        mv: Move,
        survivor_dir: Option<PathBuf>,
    },
    Rewrite(Plan),
    BringSidecars(WaitingSidecars),
}

impl Problem {
    /// A problem that is the user's to fix.
    pub fn new(kind: ProblemKind, path: &Path, message: String, remedy: String) -> Self {
        Self { kind, path: path.to_owned(), message, remedy, repair: None, sessions: 0 }
    }

    /// A problem that `doctor --fix` fixes. `in_use` says which pi has to quit first, if any.
    pub fn fixable(kind: ProblemKind, path: &Path, message: String, repair: Repair, in_use: Option<String>) -> Self {
        let remedy = format!("{PI_CWD} doctor --fix");
        match in_use {
            Some(in_use) => Self::new(kind, path, format!("{message}; {in_use}, so quit that first"), remedy),
            None => Self { repair: Some(repair), ..Self::new(kind, path, message, remedy) },
        }
    }

    pub fn is_fixable(&self) -> bool {
        self.repair.is_some()
    }

    /// For a duplicate whose survivor has to move afterwards: the dropped file, the survivor, and its new directory.
    pub fn survivor_move(&self) -> Option<(PathBuf, PathBuf, PathBuf)> {
        let Some(Repair::Merge { mv, survivor_dir: Some(dir) }) = &self.repair else { return None };
        Some((self.path.clone(), mv.dest.clone(), dir.clone()))
    }

    pub fn bytes_to_copy(&self) -> u64 {
        if let Some(Repair::Rewrite(plan)) = &self.repair { plan.size } else { 0 }
    }
}

impl Repair {
    pub fn mv(&self) -> Option<&Move> {
        match self {
            Self::Merge { mv, .. } => Some(mv),
            Self::Rewrite(plan) => Some(&plan.mv),
            Self::Recover | Self::Rejoin { .. } | Self::BringSidecars(_) => None,
        }
    }
}
