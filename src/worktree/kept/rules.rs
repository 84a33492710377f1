//! What may be deleted of the files that were set aside. Changes nothing. When in doubt, a file is kept.
//!
//! A file may go if:
//! - a checkout would bring it back with the same bytes and mode;
//! - the other checkout has it at the same path, byte for byte, unless it is ignored and another file in its folder is
//!   kept, as a database beside its log;
//! - it is an ignored link, which is never followed, or a cache.
//!
//! A repository among them, even within a cache, stays whole or goes whole.

use std::collections::HashSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::caches;
use super::disposable::Disposable;
use super::tracked::SourceCommit;
use crate::git::folder::{GitFolder, is_git_folder};
use crate::git::listing::{self, TrackedFiles};
use crate::git::{checkout, commits};
use crate::system::paths::{self, folder_of};
use crate::worktree::{copy, discard};

/// What has been set aside.
pub struct RenamedFolders<'a> {
    pub files: &'a Path,
    /// git's record of the worktree, which holds the git folders of its submodules.
    pub record: &'a Path,
}

/// The files of one checkout, without those of the repositories inside it. The paths start at its top.
#[derive(Default)]
struct OwnFiles {
    files: Vec<(PathBuf, Metadata)>,
    folders: Vec<PathBuf>,
    repositories: Vec<PathBuf>,
    has_unreadable: bool,
}

impl RenamedFolders<'_> {
    /// `top` holds files of `source`, and `other` has their place in a checkout that stays.
    pub fn disposable(&self, top: &Path, source: &SourceCommit, other: Option<&Path>) -> Result<Disposable> {
        let tracked = listing::all_in(source.repository, source.commit)?;
        let own = own_files(top, &tracked);
        let kept = kept_files(top, &own, source, &tracked, other)?;
        let mut all = Disposable { keeps_something: own.has_unreadable || !kept.is_empty(), ..Disposable::default() };
        let files = own.files.iter().filter(|(path, _)| !kept.contains(&**path));
        all.files.extend(files.map(|(path, seen)| (top.join(path), seen.clone())));
        all.folders.extend(own.folders.iter().map(|path| top.join(path)));
        for path in &own.repositories {
            let other = other.map(|other| other.join(path));
            // One that git cannot read is kept.
            let inner = self.repository(&top.join(path), source.is_pull_request, other.as_deref());
            let inner = inner.unwrap_or_else(|_| Disposable { keeps_something: true, ..Disposable::default() });
            all.checkouts.extend(inner.checkouts);
            all.keeps_something |= inner.keeps_something;
            if !inner.keeps_something {
                all.files.extend(inner.files);
                all.repositories.extend(inner.repositories);
                all.folders.extend(inner.folders);
            }
        }
        Ok(all)
    }

    fn repository(&self, dir: &Path, is_pull_request: bool, other: Option<&Path>) -> Result<Disposable> {
        let twin = other.and_then(checkout::git_dir_of);
        let dot_git = dir.join(".git");
        if !paths::exists_no_follow(&dot_git) {
            let keeps_something = !discard::is_half_deleted(dir) && GitFolder(dir).has_own_work(twin.as_deref())?;
            return Ok(Disposable { repositories: vec![dir.to_owned()], keeps_something, ..Disposable::default() });
        }
        let Some(git_dir) = self.git_folder_of(dir) else {
            return Ok(Disposable { keeps_something: true, ..Disposable::default() });
        };
        let (repository, head) = (GitFolder(&git_dir), commits::head(GitFolder(&git_dir))?);
        let source = SourceCommit { repository, commit: head.as_deref(), checkout: dir, is_pull_request };
        let mut all = self.disposable(dir, &source, other)?;
        all.keeps_something = all.keeps_something || repository.has_own_work(twin.as_deref())?;
        all.files.extend(dot_git.symlink_metadata().ok().filter(|own| !own.is_dir()).map(|seen| (dot_git, seen)));
        all.folders.insert(0, dir.to_owned());
        all.checkouts.push((dir.to_owned(), git_dir.clone()));
        all.repositories.push(git_dir);
        Ok(all)
    }

    /// `None` if it is damaged, or was not set aside too. A submodule still names the place that the record had before.
    fn git_folder_of(&self, dir: &Path) -> Option<PathBuf> {
        let named = checkout::git_dir_of(dir)?;
        let in_modules = named.ancestors().filter(|folder| folder.ends_with("modules"));
        let moved =
            in_modules.filter_map(|modules| Some(self.record.join(named.strip_prefix(folder_of(modules)).ok()?)));
        let mut places: Vec<_> = moved.chain([named.clone()]).filter_map(|place| paths::real(&place).ok()).collect();
        places
            .retain(|place| (place.starts_with(self.files) || place.starts_with(self.record)) && is_git_folder(place));
        places.pop()
    }
}

fn kept_files<'a>(
    top: &Path,
    own: &'a OwnFiles,
    source: &SourceCommit,
    tracked: &TrackedFiles,
    other: Option<&Path>,
) -> Result<HashSet<&'a Path>> {
    // A socket or a pipe holds nothing.
    let with_content = own.files.iter().filter(|(_, seen)| seen.is_file() || seen.is_symlink());
    let mut files: Vec<_> = with_content.map(|(path, _)| &**path).collect();
    let restorable = source.restorable(top, &files, tracked)?;
    files.retain(|file| !restorable.contains(file));
    if files.is_empty() {
        return Ok(HashSet::new());
    }
    let untracked: Vec<_> = files.iter().copied().filter(|file| !tracked.contains_key(*file)).collect();
    let named_as_cache = own.folders.iter().map(|path| &**path).filter(|folder| caches::has_cache_name(folder));
    let ignored = source.ignored(top, untracked.iter().copied().chain(named_as_cache))?;
    let caches = caches::cache_files(top, &untracked, &ignored);
    let is_needless_link = |file: &Path| {
        (ignored.contains(file) && top.join(file).is_symlink()) || caches::is_link_to_cache(&top.join(file))
    };
    files.retain(|file| !caches.contains(file) && !is_needless_link(file));

    let has_copy = |file: &&Path| other.is_some_and(|other| copy::is_identical(&top.join(file), &other.join(file)));
    let (copied, unique): (HashSet<_>, HashSet<_>) = files.into_iter().partition(has_copy);
    let folders: HashSet<_> = unique.iter().map(|file| folder_of(file)).collect();
    let companions = copied.into_iter().filter(|file| ignored.contains(*file) && folders.contains(folder_of(file)));
    Ok(unique.iter().copied().chain(companions).collect())
}

/// Follows no link, and enters no other disk.
fn own_files(top: &Path, tracked: &TrackedFiles) -> OwnFiles {
    let mut own = OwnFiles::default();
    let entries = WalkDir::new(top).min_depth(1).same_file_system(true).into_iter();
    let walk = entries.filter_entry(|entry| {
        let (dir, path) = (entry.path(), entry.path().strip_prefix(top).unwrap_or(entry.path()));
        if path == Path::new(".git") {
            return false;
        }
        // A bare repository that is committed, as tests have them, is only files.
        let is_bare =
            || (is_git_folder(dir) || discard::is_half_deleted(dir)) && !tracked.contains_key(&path.join("HEAD"));
        let is_repository = entry.file_type().is_dir() && (may_be_checkout(dir) || is_bare());
        own.repositories.extend(is_repository.then(|| path.to_owned()));
        !is_repository
    });
    for entry in walk {
        let seen = entry.ok().and_then(|entry| {
            Some((entry.path().strip_prefix(top).ok()?.to_owned(), entry.path().symlink_metadata().ok()?))
        });
        match seen {
            Some((path, seen)) if seen.is_dir() => own.folders.push(path),
            Some(file) => own.files.push(file),
            None => own.has_unreadable = true,
        }
    }
    own
}

/// A damaged repository counts too, so that it is kept. Only the empty `.git` that some tools put in their caches does not.
fn may_be_checkout(dir: &Path) -> bool {
    let dot_git = dir.join(".git");
    dot_git.exists()
        && (paths::entries(&dot_git).next().is_some()
            || checkout::git_dir_of(dir).is_some_and(|named| named != dot_git))
}
