//! A session file and its header.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::header::Header;
use crate::system::error::{Code, Failure};
use crate::system::paths;
use crate::system::text::show;

/// A session file, and its header when it was read.
#[derive(Clone, Debug)]
pub struct Session {
    pub path: PathBuf,
    pub header: Header,
    pub size: u64,
}

/// A session whose file is still open, so that more of it can be read at no further cost.
pub struct SessionReader {
    pub session: Session,
    pub file: fs_err::File,
    pub metadata: Metadata,
}

impl SessionReader {
    pub fn open(path: &Path) -> Result<Self> {
        // Checked before opening, which would wait for ever on a named pipe.
        let metadata = fs_err::metadata(path)?;
        if !metadata.is_file() {
            bail!(Code::NotASession.because(format!("{} is not a regular file", show(path))));
        }
        let file = fs_err::File::open(path)?;
        let session = Session { path: path.to_owned(), header: Header::read(&file)?, size: metadata.len() };
        Ok(Self { session, file, metadata })
    }
}

impl Session {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(SessionReader::open(path)?.session)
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

/// The result of a search for a session. It has no header on disk if a pi has it open and it has no message yet.
#[derive(Clone, Debug)]
pub struct Found {
    pub id: String,
    pub file: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
}

impl From<Session> for Found {
    fn from(session: Session) -> Self {
        Self { id: session.header.id, file: Some(session.path), cwd: session.header.cwd.map(PathBuf::from) }
    }
}

impl Found {
    pub fn real_file(&self) -> Option<PathBuf> {
        paths::real(self.file.as_ref()?).ok()
    }
}
