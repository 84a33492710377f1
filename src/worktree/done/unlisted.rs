//! What `git status` does not show of a checkout: repositories and sessions inside it, and files that git cannot see.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use walkdir::WalkDir;

use crate::git::checkout;
use crate::git::folder::is_git_folder;
use crate::git::listing::GitStatus;
use crate::session::{Session, store};
use crate::system::error::Code;
use crate::system::text::show;
use crate::system::{interrupt, paths};

pub fn is_session(file: &Path) -> bool {
    store::is_session_name(file) && file.is_file() && Session::read(file).is_ok()
}

/// The paths start at the checkout's top. What lies in one of its `checkouts` is left out.
#[derive(Default)]
pub struct Unlisted {
    pub checkouts: Vec<PathBuf>,
    pub bare_repositories: Vec<PathBuf>,
    pub sessions: Vec<PathBuf>,
}

/// Looks into ignored folders too. It needs no answer from git, and so can run beside it.
pub fn find(root: &Path) -> Result<Unlisted> {
    let (mut found, disk) = (Unlisted::default(), disk_of(root)?);
    let mut entries = WalkDir::new(root).min_depth(1).into_iter();
    while let Some(entry) = entries.next().transpose()? {
        let relative = || entry.path().strip_prefix(root).map(Path::to_owned);
        if !entry.file_type().is_dir() {
            found.sessions.extend(is_session(entry.path()).then(relative).transpose()?);
            continue;
        }
        interrupt::check()?;
        if disk_of(entry.path())? != disk {
            let cause = format!("another disk is mounted on {}", show(entry.path()));
            bail!(Code::Refused.because(cause).hint("unmount it first"));
        }
        if entry.depth() == 1 && entry.file_name() == ".git" {
            entries.skip_current_dir();
        } else if is_checkout(entry.path()) {
            found.checkouts.push(relative()?);
            entries.skip_current_dir();
        } else if entry.file_name() == "objects" && is_git_folder(paths::folder_of(entry.path())) {
            found.bare_repositories.push(paths::folder_of(&relative()?).to_owned());
        }
    }
    Ok(found)
}

/// The files that git says nothing about, such as those in the folder of a submodule that is not checked out.
pub fn strays(root: &Path, status: &GitStatus, checkouts: &[PathBuf]) -> Result<Vec<PathBuf>> {
    // Each path leaves its set when the walk meets it.
    let mut listed: HashSet<_> = status.tracked.iter().chain(status.uncommitted.keys()).map(|path| &**path).collect();
    let mut skipped: HashSet<_> = status.ignored.iter().chain(checkouts).map(|path| &**path).collect();
    skipped.insert(Path::new(".git"));
    let (entries, mut strays) = (WalkDir::new(root).min_depth(1).into_iter(), Vec::new());
    for entry in entries.filter_entry(|entry| !entry.path().strip_prefix(root).is_ok_and(|path| skipped.remove(path))) {
        let entry = entry?;
        let (kind, path) = (entry.file_type(), entry.path().strip_prefix(root)?);
        strays.extend(((kind.is_file() || kind.is_symlink()) && !listed.remove(path)).then(|| path.to_owned()));
    }
    // Where a disk ignores case, or how accents are written, git may know a file by another spelling.
    if !strays.is_empty() {
        let files = listed.into_iter().map(|path| root.join(path)).filter(|path| path.is_file());
        let unmet = files.chain(skipped.into_iter().map(|path| root.join(path))).filter(|path| !path.is_symlink());
        let spelled: HashSet<_> = unmet.filter_map(|path| dunce::canonicalize(path).ok()).collect();
        strays.retain(|stray| !root.join(stray).ancestors().any(|path| spelled.contains(path)));
    }
    Ok(strays)
}

/// Some tools put an empty `.git` in their caches, to keep git out.
fn is_checkout(dir: &Path) -> bool {
    let dot_git = dir.join(".git");
    dot_git.exists() && (is_git_folder(&dot_git) || checkout::read_path_file(&dot_git, "gitdir:", dir).is_some())
}

/// Windows mounts a disk on a link, which is never followed.
fn disk_of(dir: &Path) -> Result<u64> {
    #[cfg(unix)]
    return Ok(std::os::unix::fs::MetadataExt::dev(&fs_err::metadata(dir)?));
    #[cfg(not(unix))]
    return Ok(fs_err::metadata(dir).map(|_| 0)?);
}
