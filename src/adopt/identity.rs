//! What stays the same about a directory when it is renamed.

use std::path::Path;
use std::time::UNIX_EPOCH;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::git::checkout::text_of;
use crate::system::text::digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Identity {
    /// The time of birth, in nanoseconds, tells the directory from a later one that reuses its inode number.
    /// The device is left out, because its number can change when the machine restarts.
    Unique { inode: u64, born: u64 },
    /// The file system keeps no time of birth, so an equal identity proves nothing.
    Reusable { inode: u64, device: u64 },
}

impl Identity {
    pub fn of(dir: &Path) -> Option<Self> {
        let metadata = dir.metadata().ok().filter(|metadata| metadata.is_dir())?;
        #[cfg(unix)]
        let (inode, device) = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.dev())
        };
        #[cfg(windows)]
        let (inode, device) = {
            let facts = winapi_util::file::information(winapi_util::Handle::from_path_any(dir).ok()?).ok()?;
            (facts.file_index(), facts.volume_serial_number())
        };
        let born = metadata.created().ok().and_then(|born| born.duration_since(UNIX_EPOCH).ok());
        // Disk images and some network file systems give every file one time, in whole seconds.
        Some(match born.filter(|born| born.subsec_nanos() != 0) {
            Some(born) => Self::Unique { inode, born: born.as_nanos() as u64 },
            None => Self::Reusable { inode, device },
        })
    }

    pub fn born(self) -> Option<Timestamp> {
        match self {
            Self::Unique { born, .. } => Timestamp::from_nanosecond(born.into()).ok(),
            Self::Reusable { .. } => None,
        }
    }

    pub fn is_unique(self) -> bool {
        matches!(self, Self::Unique { .. })
    }
}

/// The digest of the address of the remote `origin`, in the repository whose git folder is `common_dir`.
/// The address itself is never stored, since it can hold a password. It only feeds a guess, and is wanted at every
/// start of pi, so we look where `git clone` writes it and start no git.
pub fn origin(common_dir: &Path) -> Option<String> {
    let settings = text_of(&common_dir.join("config"))?;
    let section = settings.split_once(r#"[remote "origin"]"#)?.1.split("\n[").next()?;
    let url = section.lines().find_map(|line| line.trim().strip_prefix("url = "))?;
    Some(digest(url.trim_end_matches('/').trim_end_matches(".git")))
}
