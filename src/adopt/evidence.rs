//! The sessions of a vanished directory, where that directory may be now, and the reasons to think so.

use std::path::PathBuf;

use serde::Serialize;

use crate::session::Session;

/// The sessions that ran in one directory, which no longer has the path `dir`.
pub struct Orphans<'a> {
    pub dir: &'a str,
    pub sessions: Vec<&'a Session>,
    /// No session of this path ran in another directory.
    pub has_all: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PairKind {
    /// The directory has a new path.
    Renamed,
    /// A worktree was removed, and its sessions go to the main checkout.
    Worktree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    SameDirectory,
    RecordedWorktree,
    Linked,
    SameWorktree,
    ListedWorktree,
    OnceWorktree,
    SharedPath,
    OtherTime,
    Replaced,
    LinkedToAnother,
    FollowsParent,
    SameInode,
    SameOrigin,
    SameName,
    NamedLikeWorktree,
}

impl Reason {
    pub fn is_proof(self) -> bool {
        matches!(self, Self::SameDirectory | Self::RecordedWorktree | Self::Linked)
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Self::SameDirectory => "It is the same directory on disk: its inode number and time of creation match.",
            Self::RecordedWorktree => "When pi ran there, it was a worktree of this repository.",
            Self::Linked => "The old path leads here through a symbolic link.",
            Self::SameWorktree => "It is the worktree that git still lists under the old path.",
            Self::ListedWorktree => {
                "Git still lists it as a worktree of this repository. It may be deleted, moved or unplugged."
            }
            Self::OnceWorktree => "A worktree of this repository had the old path, but may live on, or not be theirs.",
            Self::SharedPath => "It once had the old path, but so has another directory.",
            Self::OtherTime => "It once had the old path, but the sessions seem to be from before or after that.",
            Self::Replaced => "The folder above it was renamed, but this is not the directory that pi ran in.",
            Self::LinkedToAnother => {
                "The old path leads here through a symbolic link, but this is not the directory that pi ran in."
            }
            Self::FollowsParent => "Other sessions show that the folder above it was renamed.",
            Self::SameInode => "It has the same inode number, which this file system may have used again.",
            Self::SameOrigin => "Both are checkouts with the same remote origin.",
            Self::SameName => "The two paths end alike.",
            Self::NamedLikeWorktree => "It was named like a worktree of this repository.",
        }
    }
}

/// How many of the files that the sessions worked on exist in a candidate directory.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileCounts {
    pub found: usize,
    pub known: usize,
}

/// One answer to where the sessions of a vanished directory belong.
#[derive(Clone, Debug)]
pub struct Match {
    /// Where the sessions go. It exists.
    pub destination: PathBuf,
    /// The vanished directory, or the one above it that the evidence is about.
    pub old: String,
    /// What `old` has become.
    pub new: PathBuf,
    pub kind: PairKind,
    pub reasons: Vec<Reason>,
    pub files: FileCounts,
}

impl Match {
    pub fn is_proven(&self) -> bool {
        self.reasons.iter().any(|reason| reason.is_proof())
    }
}

/// One match for each destination, with the reasons of all that lead there.
pub fn distinct(matches: Vec<Match>) -> Vec<Match> {
    let mut distinct: Vec<Match> = Vec::new();
    for found in matches {
        match distinct.iter_mut().find(|other| other.destination == found.destination) {
            Some(other) => other.reasons.extend(found.reasons),
            None => distinct.push(found),
        }
    }
    distinct
}
