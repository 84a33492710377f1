//! What `doctor` reported then. A file that cannot be read was not among the kinds, and counts as one without a header.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::product::doctor::{self as today, ProblemKind};
use crate::product::system::own_command::spell_out;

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
    pub remedy: String,
    #[serde(skip)]
    is_fixable: bool,
}

impl Problem {
    pub fn new(kind: Kind, path: &Path, message: String, remedy: String) -> Self {
        Self { kind, path: path.to_owned(), message, remedy: spell_out(&remedy), is_fixable: false }
    }

    pub fn is_fixable(&self) -> bool {
        self.is_fixable
    }

    pub(super) fn all_of(problems: Vec<today::Problem>) -> Vec<Self> {
        problems.into_iter().map(Self::of).collect()
    }

    fn of(today: today::Problem) -> Self {
        let kind = match today.kind {
            ProblemKind::UnfinishedMove => Kind::UnfinishedMove,
            ProblemKind::Fragment | ProblemKind::Unreadable => Kind::Fragment,
            ProblemKind::Duplicate => Kind::Duplicate,
            ProblemKind::Misfiled => Kind::Misfiled,
            ProblemKind::ParentMoved => Kind::ParentMoved,
            ProblemKind::DirectoryGone => Kind::DirectoryGone,
            ProblemKind::Extension => Kind::Extension,
        };
        Self { kind, is_fixable: today.is_fixable(), path: today.path, message: today.message, remedy: today.remedy }
    }
}
