//! Whether a task is ready to end. Changes nothing.
//!
//! Nothing would be lost without these refusals, since `kept` keeps what is unique. They are for work that the user
//! has probably forgotten, and for what would break if it were moved.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::unfinished::{self, unfinished_work};
use super::unlisted::{self, is_session};
use crate::git::checkout::{self, Checkout};
use crate::git::folder::GitFolder;
use crate::git::listing::GitStatus;
use crate::git::worktrees::{self, ListedWorktree};
use crate::system::error::Code;
use crate::system::text::{quote, show};
use crate::system::{parallel, paths};
use crate::worktree::changes::is_work;
use crate::worktree::file_names::FileNames;
use crate::worktree::{copy, intent, missing};

/// What is to become of a worktree's unfinished work.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum IfChanged {
    Refuse,
    /// The caller copies the uncommitted changes, and verifies the copy.
    Copy,
    /// Changes, commits and unfinished git commands are all kept.
    Abandon,
}

/// Returns the session files inside `tree`. `main_checkout` is the one that stays.
pub fn check(tree: &ListedWorktree, main_checkout: &Path, if_changed: IfChanged) -> Result<Vec<PathBuf>> {
    let mut inspection = Inspection::begin(tree, main_checkout, if_changed)?;
    let (record, is_abandoned) = (GitFolder(&tree.record), inspection.is_abandoned);
    let check_files = || match tree.checkout() {
        Some(worktree) => inspection.check_checkout(&worktree, if_changed),
        None if is_abandoned => Ok(()),
        None => unfinished::ensure_nothing_is_staged(record, &tree.dir),
    };
    let check_commits =
        || if is_abandoned { Ok(()) } else { unfinished::ensure_shared_refs_hold_all(record, &tree.dir) };
    let (files, commits) = parallel::join(check_files, check_commits);
    files.and(commits)?;
    inspection.check_submodules(&tree.record, Some(&tree.common_dir))?;
    Ok(inspection.sessions)
}

/// The quick part of [`check`], for what the user may have done while the question was open.
pub fn check_again(tree: &ListedWorktree, main_checkout: &Path, if_changed: IfChanged) -> Result<()> {
    let inspection = Inspection::begin(tree, main_checkout, if_changed)?;
    if if_changed == IfChanged::Refuse && tree.is_at(&tree.dir) {
        inspection.ensure_clean(&tree.dir, &GitStatus::of(&tree.dir)?)?;
    }
    Ok(())
}

struct Inspection<'a> {
    tree: &'a ListedWorktree,
    main_checkout: &'a Path,
    is_abandoned: bool,
    sessions: Vec<PathBuf>,
    /// The checkouts inside the worktree that have been looked into.
    checked_out: Vec<Checkout>,
}

impl<'a> Inspection<'a> {
    fn begin(tree: &'a ListedWorktree, main_checkout: &'a Path, if_changed: IfChanged) -> Result<Self> {
        missing::ensure_usable(tree, false, Vec::new)?;
        if tree.is_locked() {
            let hint = format!("to unlock it, run `git worktree unlock {}`", quote(&tree.dir));
            bail!(Code::Refused.because(format!("the worktree {} is locked", show(&tree.dir))).hint(hint));
        }
        // Its missing files would look like changes.
        if intent::is_unfinished(&tree.record) && !tree.has_index() {
            let failure = Code::Incomplete.because(format!("the worktree {} was never finished", show(&tree.dir)));
            bail!(failure.hint("enter it with /cwd -w, which finishes it, and then try again"));
        }
        if tree.common_dir.starts_with(&tree.dir) || main_checkout.starts_with(&tree.dir) {
            bail!(Code::Refused.because(format!("the repository itself lies inside {}", show(&tree.dir))));
        }
        let is_abandoned = if_changed == IfChanged::Abandon;
        let inspection = Self { tree, main_checkout, is_abandoned, sessions: Vec::new(), checked_out: Vec::new() };
        let mut others = worktrees::linked(&tree.common_dir).into_iter().map(|other| other.dir);
        if let Some(inner) = others.find(|dir| *dir != tree.dir && dir.starts_with(&tree.dir) && dir.exists()) {
            return inspection.refuse_worktree_inside(&inner);
        }
        inspection.ensure_idle(GitFolder(&tree.record), &tree.dir)?;
        Ok(inspection)
    }

    fn check_checkout(&mut self, checkout: &Checkout, if_changed: IfChanged) -> Result<()> {
        let root = &checkout.root;
        let (status, found) = parallel::join(|| GitStatus::of(root), || unlisted::find(root));
        let (status, found) = (status?, found?);
        let ignored: HashSet<_> = status.ignored.iter().map(|path| &**path).collect();
        let is_ignored = |path: &Path| path.ancestors().any(|path| ignored.contains(path));

        for path in &found.checkouts {
            let is_covered = self.is_abandoned || path.ancestors().any(|path| status.uncommitted.contains_key(path));
            self.check_inner_checkout(&root.join(path), if is_covered { if_changed } else { IfChanged::Refuse })?;
        }
        for dir in
            found.bare_repositories.iter().filter(|path| is_ignored(&path.join("objects"))).map(|path| root.join(path))
        {
            self.check_repository(GitFolder(&dir), &dir, Some(&self.in_main_checkout(&dir)))?;
        }
        // Copied as a change, it would be in the way of its own move.
        if let Some(file) = status.uncommitted.keys().map(|path| root.join(path)).find(|file| is_session(file)) {
            let cause = format!("the session {} is among the uncommitted changes", show(file));
            bail!(Code::Refused.because(cause).hint("have git ignore its folder; the sessions are then moved"));
        }
        if if_changed == IfChanged::Refuse {
            self.ensure_clean(root, &status)?;
        }
        let strays = if self.is_abandoned { Vec::new() } else { unlisted::strays(root, &status, &found.checkouts)? };
        if !strays.is_empty() {
            let cause = format!("{} has files that git does not see: {}", show(root), <FileNames>::from_iter(strays));
            bail!(unfinished_work(cause, "move them out of the worktree, or delete them"));
        }
        let sessions = found.sessions.iter().filter(|path| is_ignored(path)).map(|path| root.join(path));
        let sessions: Vec<_> =
            sessions.filter(|file| !copy::is_identical(file, &self.in_main_checkout(file))).collect();
        self.sessions.extend(sessions);
        Ok(())
    }

    fn ensure_clean(&self, root: &Path, status: &GitStatus) -> Result<()> {
        let changes = status.uncommitted.iter().filter(|(path, change)| is_work(&root.join(path), change));
        let files: FileNames = changes.map(|(path, _)| path).collect();
        if files.is_empty() {
            return Ok(());
        }
        let remedy = match root == self.tree.dir {
            true => format!("commit or stash them; or add --with-changes to copy them to {}", show(self.main_checkout)),
            false => "commit and push them; or add --with-changes, unless git ignores that folder".to_owned(),
        };
        bail!(unfinished_work(format!("{} has uncommitted changes: {files}", show(root)), &remedy))
    }

    fn ensure_idle(&self, folder: GitFolder, place: &Path) -> Result<()> {
        if !self.is_abandoned {
            unfinished::ensure_no_unfinished_command(folder, place)?;
        }
        unfinished::ensure_no_git_runs(folder, place)
    }

    fn refuse_worktree_inside<T>(&self, dir: &Path) -> Result<T> {
        let cause = format!("another worktree, {}, lies inside {}", show(dir), show(&self.tree.dir));
        bail!(Code::Refused.because(cause).hint("end that one first, or move it with `git worktree move`"))
    }

    /// A submodule, or any other checkout inside the worktree.
    fn check_inner_checkout(&mut self, dir: &Path, if_changed: IfChanged) -> Result<()> {
        let Some(inner) = Checkout::around(dir).filter(|inner| inner.git_dir().join("HEAD").exists()) else {
            let cause = format!("{} is a checkout that has lost its repository, so git cannot check it", show(dir));
            bail!(Code::Refused.because(cause).hint("move it out of the worktree, or delete it"));
        };
        if inner.is_linked {
            return self.refuse_worktree_inside(dir);
        }
        let folder = GitFolder(&inner.common_dir);
        self.ensure_idle(folder, dir)?;
        self.check_checkout(&inner, if_changed)?;
        if inner.common_dir.starts_with(&self.tree.dir) {
            self.check_repository(folder, dir, checkout::git_dir_of(&self.in_main_checkout(dir)).as_deref())?;
        }
        self.checked_out.push(inner);
        Ok(())
    }

    fn in_main_checkout(&self, path: &Path) -> PathBuf {
        self.main_checkout.join(path.strip_prefix(&self.tree.dir).unwrap_or(path))
    }

    /// For a whole repository that would go. `twin` is the git folder that has its place in the checkout that stays.
    fn check_repository(&self, folder: GitFolder, place: &Path, twin: Option<&Path>) -> Result<()> {
        let would_go = |path: &Path| path.starts_with(&self.tree.dir) || path.starts_with(&self.tree.record);
        let twin = twin.and_then(|twin| paths::real(twin).ok()).filter(|twin| !would_go(twin));
        if let Some(other) = worktrees::linked(folder.0).first() {
            let cause = format!("the worktree {} needs the repository in {}", show(&other.dir), show(place));
            bail!(Code::Refused.because(cause).hint("end that worktree first"));
        }
        if !self.is_abandoned {
            unfinished::ensure_others_hold_all(folder, place, twin.as_deref())?;
        }
        self.check_submodules(folder.0, twin.as_deref())
    }

    fn check_submodules(&self, git_dir: &Path, twin: Option<&Path>) -> Result<()> {
        for name in GitFolder(git_dir).submodules()? {
            let path = git_dir.join(&name);
            let checkout = self.checked_out.iter().find(|inner| paths::same_file(&inner.common_dir, &path));
            if checkout.is_none() && !self.is_abandoned {
                self.ensure_idle(GitFolder(&path), &path)?;
                unfinished::ensure_nothing_is_staged(GitFolder(&path), &path)?;
            }
            let by_place = checkout.and_then(|inner| checkout::git_dir_of(&self.in_main_checkout(&inner.root)));
            let twin = by_place.or(twin.map(|twin| twin.join(name)));
            self.check_repository(GitFolder(&path), checkout.map_or(&path, |inner| &inner.root), twin.as_deref())?;
        }
        Ok(())
    }
}
