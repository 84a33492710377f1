//! A worktree that git lists, and that is not there. git cannot tell whether it was deleted, renamed, or is on a drive
//! that is away. Its record has its index and `HEAD`, so that is never replaced.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::check_out::DraftCheckout;
use super::draft::Draft;
use super::moved;
use crate::git::checkout::{self, Checkout};
use crate::git::worktrees::ListedWorktree;
use crate::pull_request;
use crate::system::error::{Code, Failure};
use crate::system::paths;
use crate::system::presence::{self, Presence};
use crate::system::readers::Readers;
use crate::system::text::{quote, show};

impl ListedWorktree {
    pub fn description(&self) -> String {
        format!("{} is a git worktree{} that was deleted", show(&self.dir), self.of_branch())
    }

    fn of_branch(&self) -> String {
        self.branch().map(|branch| format!(" of the branch {}", show(branch))).unwrap_or_default()
    }

    /// For when nobody can be asked whether to restore it.
    pub fn refusal(&self) -> Failure {
        if let Err(error) = ensure_usable(self, true, Vec::new) {
            return Failure::of(&error);
        }
        let git = format!("git -C {} --git-dir", quote(&self.common_dir));
        let (record, prefix) = (quote(&self.record), quote(self.dir.join("")));
        let flag = if self.has_relative_paths() { " --relative-paths" } else { "" };
        let command = format!("{git} {record} checkout-index --all --prefix {prefix} && {git} . worktree repair{flag}");
        Code::NotFound.because(self.description()).hint(format!("to restore it, run `{command}`"))
    }

    /// Whether it and its record name each other by relative paths, as git can have them from version 2.48.
    fn has_relative_paths(&self) -> bool {
        checkout::read_path_file(&self.record.join("gitdir"), "", Path::new("")).is_some_and(|path| path.is_relative())
    }

    /// Whether `dir` is this worktree, after a rename of it or of the repository.
    pub fn lives_on_in(&self, dir: &Path) -> bool {
        let was_this_record = |named: PathBuf| named.file_name() == self.record.file_name() && presence::is_gone(named);
        self.is_at(dir) || checkout::git_dir_of(dir).is_some_and(was_this_record)
    }
}

/// The command that has git find `worktrees` again, and them their repository.
pub fn repair_command(common_dir: &Path, worktrees: &[PathBuf]) -> String {
    let place = match checkout::main_root_of(common_dir) {
        Some(main) => format!("-C {}", quote(main)),
        None => format!("--git-dir {}", quote(common_dir)),
    };
    format!("git {place} worktree repair {}", Vec::from_iter(worktrees.iter().map(quote)).join(" "))
}

/// Passes if the worktree is in order, or was deleted for all that we can see. `is_path_wanted` says that the user named
/// its path, or that a new one would go there, so that the folders above it may be made.
pub fn ensure_usable(
    tree: &ListedWorktree,
    is_path_wanted: bool,
    known_places: impl FnOnce() -> Vec<PathBuf>,
) -> Result<()> {
    let (dir, worktree) = (show(&tree.dir), format!("the worktree{}", tree.of_branch()));
    if tree.is_at(&tree.dir) {
        if tree.is_locked() && !tree.has_index() {
            let git = format!("git -C {}", quote(&tree.dir));
            let failure = Code::Incomplete.because(format!("git has not finished making {worktree}, {dir}"));
            bail!(failure.hint(format!("if git has ended, run `{git} read-tree HEAD && {git} checkout-index --all`")));
        }
        return Ok(());
    }
    let repair = |cause: String, now: &Path| {
        let command = repair_command(&tree.common_dir, &[now.to_owned()]);
        Code::Conflict.because(cause).hint(format!("`git worktree repair` mends that: run `{command}`, and try again"))
    };
    if tree.lives_on_in(&tree.dir) {
        bail!(repair(format!("{worktree}, {dir}, has lost its repository, which was renamed"), &tree.dir));
    }
    if let Some(now) = moved::listed(tree, &known_places()) {
        bail!(repair(format!("{worktree} is now in {}, but git still looks for it in {dir}", show(&now)), &now));
    }

    // A copy of a repository still lists the worktrees of the original.
    if let Some(owner) = Checkout::at(&tree.dir).filter(|found| found.is_linked && found.common_dir != tree.common_dir)
    {
        let cause = format!("{worktree}, {dir}, belongs to another repository, {}", show(owner.common_dir));
        bail!(Code::Conflict.because(cause).hint(format!("to go there all the same, run `/cwd {dir}`")));
    }

    let parent = paths::folder_of(&tree.dir);
    let is_in_repository = || Checkout::around(parent).is_some_and(|around| around.common_dir == tree.common_dir);
    let (cause, otherwise) = if Presence::of(&tree.dir) != Presence::Gone || paths::exists_no_follow(&tree.dir) {
        (format!("git looks for {worktree} in {dir}, but something else is there"), "move that aside".to_owned())
    } else if tree.is_locked() {
        let unlock = format!("run `git worktree unlock {}`", quote(&tree.dir));
        (format!("{worktree} is locked and not in {dir}, so its drive may be away"), unlock)
    } else if !presence::is_there(parent) && !is_path_wanted && !is_in_repository() {
        let make = format!("make the folder {}", show(parent));
        (format!("{worktree} is not in {dir}, and the folder above that is gone too, so its drive may be away"), make)
    } else {
        return Ok(());
    };
    let hint = format!(
        "if it has moved, run `git worktree repair` with its new path; if it was deleted, {otherwise} and try again"
    );
    bail!(Code::NotFound.because(cause).hint(hint))
}

/// Checks out what the record's index holds. The worktree appears whole or not at all, and as private as `source` is.
pub(super) fn restore(deleted: &ListedWorktree, source: &Path) -> Result<()> {
    let (draft, is_pull_request) = (&Draft::beside(&deleted.dir)?, pull_request::checkout::of(deleted)?.is_some());
    DraftCheckout { draft, git_dir: &deleted.record, is_pull_request }.files_of_index()?;
    let record = match deleted.has_relative_paths() {
        true => paths::relative(&deleted.record, &deleted.dir),
        false => deleted.record.clone(),
    };
    fs_err::write(draft.top.join(".git"), format!("gitdir: {}\n", record.display()))?;
    Readers::of(source, &deleted.dir).restrict_all(&draft.top, source);
    Ok(fs_err::rename(&draft.top, &deleted.dir)?)
}
