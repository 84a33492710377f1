//! No file appears under its final name until it is whole. It is written in a draft folder, and then renamed.
//!
//! A folder that is new takes one rename, however many files it has. Nothing is synced, so this holds when we are
//! killed or the disk is full, and not when the power fails.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{discard, lock};
use crate::system::paths;
use crate::transaction::disk;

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
        Self::new(&lock::own_file_for(paths::folder_of(dir), dir, "draft-"))
    }

    /// Clears away what a crash has left. A git that outlived us may still write there, so each draft has a new name.
    fn new(start: &Path) -> Result<Self> {
        let (place, prefix) = (paths::folder_of(start), start.file_name().unwrap_or_default());
        for entry in paths::entries(place) {
            if entry.file_name().as_encoded_bytes().starts_with(prefix.as_encoded_bytes()) {
                let _ = discard::own_folder(&entry.path());
            }
        }
        let folder =
            tempfile::Builder::new().prefix(prefix).disable_cleanup(true).make_in(place, make_hidden_folder)?;
        let draft = Self { top: folder.path().join("top"), folder: folder.path().to_owned() };
        fs_err::create_dir(&draft.top)?;
        Ok(draft)
    }

    /// See [`move_into`].
    pub fn put_in_place(&self, dir: &Path) -> io::Result<Vec<PathBuf>> {
        move_into(&self.top, dir)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = discard::own_folder(&self.folder);
    }
}

/// git ignores it, and only its owner can look into it.
pub fn make_hidden_folder(folder: &Path) -> io::Result<()> {
    let builder = &mut std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
    builder.create(folder)?;
    fs_err::write(folder.join(".gitignore"), "*\n").inspect_err(|_| drop(discard::own_folder(folder)))
}

/// Moves what `folder` has to `dir`, and replaces nothing. Returns the paths below `dir` whose names were taken.
pub fn move_into(folder: &Path, dir: &Path) -> io::Result<Vec<PathBuf>> {
    let mut taken = Vec::new();
    for (from, to) in renames(folder, dir)? {
        match disk::publish(&from, &to) {
            Err(_) if paths::exists_no_follow(&to) => taken.extend(to.strip_prefix(dir).map(Path::to_owned)),
            moved => moved?,
        }
    }
    Ok(taken)
}

/// The fewest renames that would bring what `folder` has to `dir`.
pub fn renames(folder: &Path, dir: &Path) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    let (mut waiting, mut renames) = (vec![(folder.to_owned(), dir.to_owned())], Vec::new());
    while let Some((from, to)) = waiting.pop() {
        if is_real_folder(&from) && is_real_folder(&to) {
            for entry in fs_err::read_dir(&from)? {
                let name = entry?.file_name();
                waiting.push((from.join(&name), to.join(name)));
            }
        } else {
            renames.push((from, to));
        }
    }
    renames.sort();
    Ok(renames)
}

/// Removes `folder` and those inside it, as far as they hold no file. Follows no link.
pub fn remove_empty_folders(folder: &Path) {
    let entries = walkdir::WalkDir::new(folder).follow_root_links(false).contents_first(true).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_dir()).for_each(|entry| drop(discard::empty_folder(entry.path())));
}

pub fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}
