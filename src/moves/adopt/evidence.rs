//! A directory that is gone, a home that it may have now, and the reasons to think so.

use std::path::PathBuf;

use serde::Serialize;

use crate::product::session::Session;

/// A directory that has sessions, and does not exist.
pub(super) struct Gone<'a> {
    pub(super) dir: &'a str,
    pub(super) sessions: Vec<&'a Session>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PairKind {
    /// The directory has a new path.
    Renamed,
    /// A worktree was removed, and its sessions go to the main checkout.
    Worktree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    SameDirectory,
    RecordedWorktree,
    ListedWorktree,
    SharedPath,
    SameInode,
    SameOrigin,
    SameName,
    NamedLikeWorktree,
}

impl Reason {
    pub(super) fn is_proof(self) -> bool {
        matches!(self, Self::SameDirectory | Self::RecordedWorktree | Self::ListedWorktree)
    }

    pub(super) fn sentence(self) -> &'static str {
        match self {
            Self::SameDirectory => "It is the same directory on disk: its inode number and time of creation match.",
            Self::RecordedWorktree => "When pi ran there, it was a worktree of this repository.",
            Self::ListedWorktree => "Git still lists it as a worktree of this repository.",
            Self::SharedPath => "It is the same directory on disk, but pi has since run in another at the old path.",
            Self::SameInode => "It has the same inode number, which this file system may have used again.",
            Self::SameOrigin => "Both are checkouts with the same remote origin.",
            Self::SameName => "The two paths end alike.",
            Self::NamedLikeWorktree => "It was named like a worktree of this repository.",
        }
    }
}

/// How many of the files that the sessions worked on exist in a home.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Files {
    pub(super) found: usize,
    pub(super) known: usize,
}

/// One answer to where the sessions of a vanished directory belong.
#[derive(Clone, Debug)]
pub(super) struct Match {
    /// Where the sessions go. It exists.
    pub(super) place: PathBuf,
    /// The vanished directory, or the one above it that the evidence is about.
    pub(super) old: String,
    /// What `old` has become.
    pub(super) new: PathBuf,
    pub(super) kind: PairKind,
    pub(super) reasons: Vec<Reason>,
    pub(super) files: Files,
}

impl Match {
    pub(super) fn is_proven(&self) -> bool {
        self.reasons.iter().any(|reason| reason.is_proof())
    }
}
