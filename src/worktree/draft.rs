//! No file appears under its final name until it is whole. It is written in a draft folder, and then renamed.
//!
//! A folder that is new takes one rename, however many files it has. Nothing is synced, so this holds when we are
//! killed or the disk is full, and not when the power fails.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{discard, lock};
use crate::system::{busy, paths};

/// git ignores it, only its owner can look into it, and it goes when it is dropped.
pub struct Draft {
    folder: PathBuf,
    /// Stands for the folder that the files are meant for.
    pub top: PathBuf,
}

impl Draft {
    pub fn inside(dir: &Path) -> Result<Self> {
        Self::new(&dir.join(".pi-cwd-draft-"))
    }

    /// For a folder that does not exist yet.
    pub fn beside(dir: &Path) -> Result<Self> {
        fs_err::create_dir_all(paths::folder_of(dir))?;
        Self::new(&lock::file_about(paths::folder_of(dir), dir, "draft-"))
    }

    /// Clears away what a crash has left. A git that outlived us may still write there, so each draft has a new name.
    fn new(start: &Path) -> Result<Self> {
        let (place, prefix) = (paths::folder_of(start), start.file_name().unwrap_or_default());
        for entry in paths::entries(place) {
            if entry.file_name().as_encoded_bytes().starts_with(prefix.as_encoded_bytes()) {
                let _ = discard::own_folder(&entry.path());
            }
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(prefix).tempdir_in(place)?.keep();
        let draft = Self { top: folder.join("top"), folder };
        fs_err::write(draft.folder.join(".gitignore"), "*\n")?;
        fs_err::create_dir(&draft.top)?;
        Ok(draft)
    }

    /// Moves what the draft has to `dir`, and replaces nothing. Returns the paths below `dir` whose names were taken.
    pub fn put_in_place(&self, dir: &Path) -> io::Result<Vec<PathBuf>> {
        let (mut waiting, mut taken) = (vec![(self.top.clone(), dir.to_owned())], Vec::new());
        while let Some((from, to)) = waiting.pop() {
            if !paths::is_taken(&to) {
                busy::retry(|| fs_err::rename(&from, &to))?;
            } else if is_real_folder(&from) && is_real_folder(&to) {
                for entry in fs_err::read_dir(&from)? {
                    let name = entry?.file_name();
                    waiting.push((from.join(&name), to.join(name)));
                }
            } else {
                taken.extend(to.strip_prefix(dir).map(Path::to_owned));
            }
        }
        Ok(taken)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = discard::own_folder(&self.folder);
    }
}

pub fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}
