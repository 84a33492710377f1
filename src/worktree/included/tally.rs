//! What was copied and what was not, for the user.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::Result;

use crate::system::notice::Notice;
use crate::worktree::file_names::FileNames;

/// Why a file that the list names is not copied.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    NotIgnoredInSource,
    NotIgnoredInWorktree,
    InTheWay,
    OtherWorktree,
    NotAFile,
    Unreadable,
}

impl Omission {
    fn reason(self) -> &'static str {
        match self {
            Self::NotIgnoredInSource => "not ignored by git in the checkout that you left",
            Self::NotIgnoredInWorktree => "not ignored by git on this branch",
            Self::InTheWay => "this worktree has a file or link of its own there",
            Self::OtherWorktree => "another worktree",
            Self::NotAFile => "a pipe, a socket or a device",
            Self::Unreadable => "a folder that you cannot read",
        }
    }
}

#[derive(Default)]
pub struct IncludedTally {
    pub copied: usize,
    pub omitted: BTreeMap<Omission, FileNames>,
    pub virtualenvs: FileNames,
    /// With the first one's error.
    failed: Option<(FileNames, io::Error)>,
}

impl IncludedTally {
    pub fn omit(&mut self, omission: Omission, file: &Path) {
        self.omitted.entry(omission).or_default().add(file);
    }

    /// Fails if the cause is not this one file, so that the copy is finished once the cause is gone.
    pub fn count(&mut self, file: &Path, outcome: io::Result<()>) -> Result<()> {
        use ErrorKind::{FileTooLarge, OutOfMemory, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        let Err(error) = outcome else {
            self.copied += 1;
            return Ok(());
        };
        if matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge | ReadOnlyFilesystem | OutOfMemory) {
            return Err(error.into());
        }
        self.failed.get_or_insert((FileNames::default(), error)).0.add(file);
        Ok(())
    }

    /// About what was not copied.
    pub fn notices(self) -> Vec<Notice> {
        let skipped =
            |(omission, files): (Omission, _)| Notice::info(format!("Skipped {files}: {}.", omission.reason()));
        let mut notices: Vec<_> = self.omitted.into_iter().map(skipped).collect();
        notices.extend(self.failed.map(|(files, error)| Notice::warning(format!("Could not copy {files}: {error}"))));
        notices.extend((!self.virtualenvs.is_empty()).then(|| virtualenv_stays(&self.virtualenvs)));
        notices
    }
}

pub fn virtualenv_stays(folders: &FileNames) -> Notice {
    let text = format!("The Python virtualenv {folders} is not copied, because it would run the old checkout's code.");
    Notice::warning(text).hint("make it afresh here")
}
