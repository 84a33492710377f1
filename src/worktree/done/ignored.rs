//! The ignored files that would go with a worktree. git has no copy of them.

use std::path::{Path, PathBuf};

use crate::system::paths;
use crate::worktree::merge::have_same_bytes;

/// What the checkout that stays has at the same path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counterpart {
    None,
    OtherContent,
    /// Folders are not compared.
    Folder,
}

pub struct IgnoredPath {
    /// From the top of the worktree. A folder ends in a slash.
    pub path: PathBuf,
    pub counterpart: Counterpart,
}

impl IgnoredPath {
    /// `None` for a file that is the same in `home`.
    pub fn compare(path: PathBuf, worktree: &Path, home: &Path) -> Option<Self> {
        let name: PathBuf = path.components().collect();
        let (here, there) = (worktree.join(&name), home.join(&name));
        // A link into the worktree is no copy.
        let stays = paths::real(&there).is_ok_and(|there| !there.starts_with(worktree));
        let counterpart = match here.symlink_metadata().map(|metadata| metadata.file_type()) {
            _ if !paths::is_taken(&there) => Counterpart::None,
            Ok(kind) if kind.is_symlink() => {
                if here.read_link().ok() == there.read_link().ok() || stays && paths::same_file(&here, &there) {
                    return None;
                }
                Counterpart::OtherContent
            }
            _ if !stays => Counterpart::None,
            Ok(kind) if kind.is_dir() && there.is_dir() => Counterpart::Folder,
            Ok(kind) if kind.is_file() && there.is_file() && have_same_bytes(&here, &there) => return None,
            _ => Counterpart::OtherContent,
        };
        Some(Self { path, counterpart })
    }

    /// Whether it goes only if the user says so.
    pub fn is_unique(&self) -> bool {
        self.counterpart != Counterpart::Folder
    }
}
