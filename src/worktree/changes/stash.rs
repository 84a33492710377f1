//! `--move-changes`: once another worktree has a checkout's changes, they go into a stash.
//!
//! `git stash push` ends by resetting and cleaning the checkout, which can destroy what it has not stored. So we make
//! the same commits as it does, and take the changes away with a [`Switch`].

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::switch::{self, Switch};
use super::{replace, survey};
use crate::git::checkout::Checkout;
use crate::git::command::{GitCommand, git};
use crate::git::listing::{self, FileMode, GitStatus, InIndex, OnDisk, Uncommitted};
use crate::git::scratch::{self, ScratchIndex};
use crate::git::{commits, head, nested};
use crate::system::error::Code;
use crate::system::interrupt;
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::worktree::done::unlisted::is_session;
use crate::worktree::file_names::FileNames;

type UncommittedFiles = BTreeMap<PathBuf, Uncommitted>;

/// Refuses during a rebase or the like, where the changes are git's next commit, which it would then drop.
pub fn ensure_git_is_idle(source: &Checkout) -> Result<()> {
    if let Some(command) = head::unfinished_command(&source.git_dir())? {
        let cause = format!("a git {command} is unfinished in {}, so its changes cannot be moved", show(&source.root));
        bail!(Code::Refused.because(cause).hint("finish it first, or copy them with --with-changes"));
    }
    Ok(())
}

/// Stashes the changes of `source` under `name`, if `copy` has them all, and returns what to tell the user.
/// `last_check` may still refuse. After an error, `source` is as it was and there is no stash.
pub fn stash_changes(
    source: &Checkout,
    copy: &Checkout,
    name: &str,
    last_check: impl FnOnce() -> Result<()>,
) -> Result<Vec<Notice>> {
    let (root, mut switch) = (&source.root, Switch::start(source)?);
    let GitStatus { uncommitted, ignored, .. } = GitStatus::of(root)?;
    let changes = nested::without_worktrees(source, uncommitted);
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    ensure_stashable(source, &changes, &ignored)?;
    let mut old = replace::stamp_files(root, changes.keys());
    if let Err(error) = survey::verify(source, copy) {
        interrupt::check()?;
        return Err(error.context(format!("they are no longer the same in {}", show(&copy.root))));
    }
    let message = format!("On {}: {name}", head::branch(&source.git_dir()).as_deref().unwrap_or("(no branch)"));
    let stash = commit_changes(root, &switch, &changes, &message)?;
    let replaced = switch::replaced_paths(root, &stash, "HEAD")?;
    old.retain(|(path, _)| replaced.contains(path) || changes[path].disk == OnDisk::Untracked);
    switch.prepare(&stash, old, "HEAD")?;
    ensure_git_is_idle(source).and_then(|()| last_check())?;
    switch.set_aside(Some(&copy.root))?;
    let store = commits::as_pi_cwd(git(root, &["stash", "store", "--message", &message, &stash]));
    interrupt::ignored(|| store.run())?;

    let (place, stashed) = (show(root), format!("Its changes are also in the stash \"{}\"", show(name)));
    // The index goes first. After a kill the changes are then back in their files, and can be moved again.
    let replaced = switch.replace_index().and_then(|()| switch.replace_files());
    Ok(match replaced.and_then(|()| switch.finish(|| Ok(()))) {
        Ok(kept) => [vec![Notice::info(format!("{place} is clean now. {stashed}.")).lasting()], kept].concat(),
        Err(error) => {
            vec![Notice::of_error(&error).prefixed(&format!("{place} is not clean yet. {stashed}")).lasting()]
        }
    })
}

fn ensure_stashable(source: &Checkout, changes: &UncommittedFiles, ignored: &[PathBuf]) -> Result<()> {
    let refuse_any = |cause: &str, is_wrong: &dyn Fn(&Path, &Uncommitted) -> bool| {
        let wrong = changes.iter().filter(|(path, change)| is_wrong(&source.root.join(path), change));
        let files: FileNames = wrong.map(|(path, _)| path).collect();
        if files.is_empty() { Ok(()) } else { Err(Code::Refused.because(format!("{cause}: {files}"))) }
    };
    refuse_any("git cannot stash these", &|file, change| {
        matches!(change.disk, OnDisk::AsStaged(FileMode::Submodule) | OnDisk::Changed(FileMode::Submodule))
            || file.join(".git").exists()
            || change.hidden_by.is_some()
            || matches!(change.index, InIndex::Conflict(_))
    })?;
    refuse_any("stashing would take sessions away from pi", &|file, _| is_session(file))?;
    if changes.keys().any(|path| path.ends_with(".gitignore")) {
        let exposed = no_longer_ignored(source, ignored)?;
        if !exposed.is_empty() {
            bail!(Code::Refused.because(format!("without them, git would no longer ignore {exposed}")));
        }
    }
    Ok(())
}

/// A stash is a commit of the tracked files. Its parents are `HEAD`, a commit of the index, and one of the untracked
/// files. Afterwards the index of `switch` has the first.
fn commit_changes(root: &Path, switch: &Switch, changes: &UncommittedFiles, message: &str) -> Result<String> {
    let update = |git: GitCommand, is_wanted: fn(OnDisk) -> bool| {
        let paths = changes.iter().filter(|(_, change)| is_wanted(change.disk)).map(|(path, _)| ("", &**path));
        git.arg("-z").arg("--stdin").reading(paths).run()
    };
    let commit = |write_tree, parents: &[&str]| commits::create(root, write_tree, parents, message);
    let staged = commit(switch.git(&["write-tree"]), &["HEAD"])?;
    let index = ScratchIndex::new()?;
    update(index.use_for(git(root, &["update-index", "--add"])), |disk| disk == OnDisk::Untracked)?;
    let untracked = commit(index.use_for(git(root, &["write-tree"])), &[])?;
    update(switch.git(&["update-index", "--force-remove"]), |disk| disk == OnDisk::Nothing)?;
    update(switch.git(&["update-index", "--add", "--replace"]), |disk| matches!(disk, OnDisk::Changed(_)))?;
    commit(switch.git(&["write-tree"]), &["HEAD", &staged, &untracked])
}

/// Which of `ignored` only an uncommitted rule ignores. It asks an empty repository with the rules that would remain.
fn no_longer_ignored(source: &Checkout, ignored: &[PathBuf]) -> Result<FileNames> {
    let (root, scratch) = (&source.root, scratch::folder()?);
    let create = |path: &Path| scratch::create_file(&scratch, path);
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
