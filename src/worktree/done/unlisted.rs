//! Looking through a checkout for what `git status` passes over.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use walkdir::WalkDir;

use crate::git::checkout;
use crate::session::{Session, store};
use crate::system::error::Code;
use crate::system::text::show;
use crate::system::{interrupt, paths};
use crate::worktree::kept::repository::is_git_folder;

pub fn is_session(file: &Path) -> bool {
    store::is_session_name(file) && file.is_file() && Session::read(file).is_ok()
}

/// What a checkout holds beside the files that git has listed. The paths start at its top.
#[derive(Default)]
pub struct Unlisted {
    pub checkouts: Vec<PathBuf>,
    pub bare_repositories: Vec<PathBuf>,
    /// Those that are ignored.
    pub sessions: Vec<PathBuf>,
    /// Files that git says nothing about, such as those in the folder of a submodule that is not checked out.
    pub strays: Vec<PathBuf>,
}

pub fn walk<'a>(root: &Path, files: impl Iterator<Item = &'a PathBuf>, ignored: &'a [PathBuf]) -> Result<Unlisted> {
    let mut unseen: HashSet<&Path> = files.map(|path| &**path).collect();
    let mut unseen_ignored: HashSet<&Path> = ignored.iter().map(|path| &**path).collect();
    let (mut found, mut ignored_depth) = (Unlisted::default(), None);
    let disk = disk_of(root)?;
    let mut entries = WalkDir::new(root).min_depth(1).into_iter();
    while let Some(entry) = entries.next().transpose()? {
        let kind = entry.file_type();
        ignored_depth = ignored_depth.filter(|&depth| entry.depth() > depth);
        if ignored_depth.is_some() && !kind.is_dir() && !store::is_session_name(entry.path()) {
            continue;
        }
        let path = entry.path().strip_prefix(root)?;
        if ignored_depth.is_none() && unseen_ignored.remove(path) {
            ignored_depth = Some(entry.depth());
        }
        let (is_ignored, is_own_git) = (ignored_depth.is_some(), path == Path::new(".git"));
        if !kind.is_dir() {
            found.sessions.extend((is_ignored && is_session(entry.path())).then(|| path.to_owned()));
            let holds_data = kind.is_file() || kind.is_symlink();
            found
                .strays
                .extend((holds_data && !is_ignored && !is_own_git && !unseen.remove(path)).then(|| path.to_owned()));
            continue;
        }
        interrupt::check()?;
        if disk_of(entry.path())? != disk {
            let cause = format!("another disk is mounted on {}", show(entry.path()));
            bail!(Code::Refused.because(cause).hint("unmount it first"));
        }
        if is_own_git {
            entries.skip_current_dir();
        } else if is_checkout(entry.path()) {
            found.checkouts.push(path.to_owned());
            entries.skip_current_dir();
        } else if is_ignored && path.ends_with("objects") && is_git_folder(paths::folder_of(entry.path())) {
            found.bare_repositories.push(paths::folder_of(path).to_owned());
        }
    }
    // Where a disk ignores case, or how accents are written, git may know a file by another spelling.
    if !found.strays.is_empty() {
        let others = unseen.into_iter().map(|path| (root.join(path), false));
        let others = others.chain(unseen_ignored.into_iter().map(|path| (root.join(path), true)));
        let others = others.filter(|(path, may_be_folder)| !path.is_symlink() && (path.is_file() || *may_be_folder));
        let spelled: HashSet<_> = others.filter_map(|(path, _)| dunce::canonicalize(path).ok()).collect();
        found.strays.retain(|stray| !root.join(stray).ancestors().any(|path| spelled.contains(path)));
    }
    Ok(found)
}

/// Some tools put an empty `.git` in their caches, to keep git out.
fn is_checkout(dir: &Path) -> bool {
    let dot_git = dir.join(".git");
    dot_git.exists() && (is_git_folder(&dot_git) || checkout::pointer(&dot_git, "gitdir:", dir).is_some())
}

/// Windows mounts a disk on a link, which is never followed.
fn disk_of(dir: &Path) -> Result<u64> {
    #[cfg(unix)]
    return Ok(std::os::unix::fs::MetadataExt::dev(&fs_err::metadata(dir)?));
    #[cfg(not(unix))]
    return Ok(fs_err::metadata(dir).map(|_| 0)?);
}
