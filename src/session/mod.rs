//! pi's session format and storage. Reads only.

pub mod compare;
pub mod find;
pub mod header;
pub mod listing;
pub mod open;
pub mod store;
pub mod summary;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

pub use self::header::Header;
pub use self::store::Store;
use crate::error::{Code, Failure};
use crate::text::show;

/// A session file, and its header when it was read.
#[derive(Clone, Debug)]
pub struct Session {
    pub path: PathBuf,
    pub header: Header,
    pub size: u64,
}

impl Session {
    pub fn read(path: &Path) -> Result<Self> {
        // Checked before opening, which would wait for ever on a named pipe.
        let metadata = fs_err::metadata(path)?;
        if !metadata.is_file() {
            bail!(Code::NotASession.because(format!("{} is not a regular file", show(path))));
        }
        let header = Header::read(&fs_err::File::open(path)?)?;
        Ok(Self { path: path.to_owned(), header, size: metadata.len() })
    }

    /// `None` where there is no file, or one that is no session. Trouble in reading stays an error.
    pub fn read_if_any(path: &Path) -> Result<Option<Self>> {
        match path.try_exists()?.then(|| Self::read(path)).transpose() {
            Err(error) if Failure::of(&error).code == Code::NotASession => Ok(None),
            result => result,
        }
    }

    pub fn cwd(&self) -> Option<&Path> {
        self.header.cwd.as_deref().map(Path::new)
    }
}
