//! What would go with a worktree because git was told to leave it out: ignored files, what a filter strips, and
//! executable bits.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::git::command::{self, git, path_of};
use crate::system::paths;
use crate::worktree::copy;
use crate::worktree::merge::have_same_bytes;

/// What the checkout that stays has at the same path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counterpart {
    None,
    OtherContent,
    /// Folders are not compared.
    Folder,
    /// Other content, for a file that git has in part.
    Filtered,
    /// No executable file, for one that git does not know to be executable.
    NotExecutable,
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

    /// For a file that git takes for a plain one, which under `core.fileMode=false` it may not be.
    pub fn if_only_executable_here(path: PathBuf, worktree: &Path, home: &Path) -> Option<Self> {
        let is_executable =
            |file: PathBuf| file.symlink_metadata().is_ok_and(|own| own.is_file() && copy::is_executable(&own));
        // Where even `.git` is executable, the bit says nothing about a file.
        let is_lost = is_executable(worktree.join(&path))
            && !is_executable(worktree.join(".git"))
            && !is_executable(home.join(&path));
        is_lost.then_some(Self { path, counterpart: Counterpart::NotExecutable })
    }

    /// Whether it goes only if the user says so.
    pub fn is_unique(&self) -> bool {
        self.counterpart != Counterpart::Folder
    }
}

/// The tracked files that a checkout would not bring back as they are, such as notebooks whose output is filtered out.
pub fn stripped_by_filters(root: &Path) -> Result<Vec<PathBuf>> {
    let keys = git(root, &["config", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process)$"]).line()?;
    let names = keys
        .iter()
        .flat_map(|keys| keys.lines())
        .filter_map(|key| Some(key.strip_prefix("filter.")?.rsplit_once('.')?.0));
    let patterns: Vec<_> = names.filter(|name| *name != "lfs").map(|name| format!(":(attr:filter={name})")).collect();
    let mut stripped = Vec::new();
    if patterns.is_empty() {
        return Ok(stripped);
    }
    let restored = command::scratch()?;
    patterns.iter().fold(git(root, &["ls-files", "-z", "--"]), |list, pattern| list.arg(pattern)).each(|name| {
        let path = path_of(name);
        let file = root.join(&path);
        if file.is_file() && !file.is_symlink() {
            let prefix = format!("--prefix={}/", restored.path().display());
            git(root, &["checkout-index", &prefix, "--"]).arg(&path).succeeds()?;
            stripped.extend((!have_same_bytes(&file, &restored.path().join(&path))).then_some(path));
        }
        Ok(())
    })?;
    Ok(stripped)
}
