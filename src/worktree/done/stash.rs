//! `--move-changes`: once another worktree has a checkout's changes, they go into a stash.
//!
//! `git stash` ends by resetting the checkout, which can destroy what it has not stored. So we look first.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::check;
use crate::git::checkout::Checkout;
use crate::git::command::{self, git};
use crate::git::listing::{self, FileMode, GitStatus, InIndex, OnDisk, Uncommitted};
use crate::git::nested;
use crate::system::error::Code;
use crate::system::text::show;
use crate::system::{interrupt, paths};
use crate::worktree::changes;
use crate::worktree::file_names::FileNames;

/// Stashes the changes of `source` under `name`, if `copy` has them all. `false` if there are none.
/// `last_check` may still refuse. If anything fails, `source` is as it was.
pub fn put_away(
    source: &Checkout,
    copy: &Checkout,
    name: &str,
    last_check: impl FnOnce() -> Result<()>,
) -> Result<bool> {
    let root = &source.root;
    let GitStatus { uncommitted, ignored } = GitStatus::of(root)?;
    let uncommitted = nested::without_worktrees(source, uncommitted);
    if uncommitted.is_empty() {
        return Ok(false);
    }
    let refuse_any = |cause: &str, is_wrong: &dyn Fn(&Path, &Uncommitted) -> bool| {
        let files: FileNames =
            uncommitted.iter().filter(|(path, change)| is_wrong(path, change)).map(|(path, _)| path).collect();
        if files.is_empty() { Ok(()) } else { Err(Code::Refused.because(format!("{cause}: {files}"))) }
    };
    if source.git_dir().join("MERGE_HEAD").exists() {
        bail!(Code::Refused.because("they are part of a merge, which git cannot stash"));
    }
    refuse_any("git cannot stash these", &|path, change| !can_be_stashed(root, path, change))?;
    refuse_any("stashing would take sessions away from pi", &|path, _| check::is_session(&root.join(path)))?;
    refuse_any("stashing would replace ignored files", &|path, change| would_replace(root, path, change, &ignored))?;
    if uncommitted.keys().any(|path| path.ends_with(".gitignore")) {
        let exposed = no_longer_ignored(source, &ignored)?;
        if !exposed.is_empty() {
            bail!(Code::Refused.because(format!("without them, git would no longer ignore {exposed}")));
        }
    }
    if let Err(error) = changes::verify(source, copy) {
        interrupt::check()?;
        return Err(error.context(format!("they are no longer the same in {}", show(&copy.root))));
    }
    last_check()?;
    interrupt::ignored(|| git(root, &["stash", "push", "--quiet", "--include-untracked", "--message", name]).run())?;
    Ok(true)
}

fn can_be_stashed(root: &Path, path: &Path, change: &Uncommitted) -> bool {
    let is_repository =
        matches!(change.disk, OnDisk::AsStaged(FileMode::Submodule) | OnDisk::Changed(FileMode::Submodule))
            || root.join(path).join(".git").exists();
    change.hidden_by.is_none() && !is_repository && !matches!(change.index, InIndex::IntentToAdd | InIndex::Conflict(_))
}

/// Whether an ignored file is where git would put `path` back.
fn would_replace(root: &Path, path: &Path, change: &Uncommitted, ignored: &[PathBuf]) -> bool {
    let is_in_the_way = |other: &PathBuf| {
        let is_folder = root.join(other.components().as_path()).symlink_metadata().is_ok_and(|data| data.is_dir());
        other.starts_with(path) || path.starts_with(other) && (!is_folder || paths::is_taken(&root.join(path)))
    };
    change.disk == OnDisk::Nothing && ignored.iter().any(is_in_the_way)
        || change.disk != OnDisk::Nothing && ignored.iter().any(|other| other.starts_with(path))
}

/// Asks an empty repository that has the rules which would remain.
fn no_longer_ignored(source: &Checkout, ignored: &[PathBuf]) -> Result<FileNames> {
    let (root, scratch) = (&source.root, command::scratch()?);
    let create = |path: &Path| {
        let file = scratch.path().join(path);
        fs_err::create_dir_all(paths::folder_of(&file)).and_then(|()| fs_err::File::create(file))
    };
    git(scratch.path(), &["init", "--quiet", "--template="]).run()?;
    let is_rules = |path: &Path| path.ends_with(".gitignore");
    for (path, tracked) in
        listing::in_commit(root, "HEAD", is_rules)?.iter().filter(|(_, tracked)| tracked.mode.is_file())
    {
        git(root, &["cat-file", "blob", &tracked.object]).write_to(&mut create(path)?)?;
    }
    let untracked = ignored.iter().filter(|path| is_rules(path)).map(|path| (root.join(path), &**path));
    let excludes = (source.common_dir.join("info/exclude"), Path::new(".git/info/exclude"));
    for (file, path) in untracked.chain([excludes]).filter(|(file, _)| file.is_file()) {
        std::io::copy(&mut fs_err::File::open(file)?, &mut create(path)?)?;
    }
    let answers = listing::are_ignored(scratch.path(), ignored)?;
    Ok(ignored.iter().zip(answers).filter(|(_, is_ignored)| !is_ignored).map(|(path, _)| path).collect())
}
