//! All that comes along to a worktree: first worked out, before anything is made, and then brought.

use anyhow::{Context, Result, bail};

use super::changes::{self, ChangePlan};
use super::new_worktree::{WorktreeAction, WorktreePlan};
use super::{discard, included, submodules};
use crate::git::checkout::Checkout;
use crate::git::listing::GitStatus;
use crate::git::plumbing::{self, git, git_dir};
use crate::git::{nested, run};
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::text::{count, show};
use crate::system::{interrupt, paths, waiting};

/// Lies in a worktree's git folder until it has its submodules and included files. After Esc or a crash, the next
/// `/cwd --worktree` to it brings the rest.
const UNFINISHED: &str = "pi-cwd-unfinished";

pub struct Outfit<'a> {
    source: &'a Checkout,
    plan: &'a WorktreePlan,
    changes: WantedChanges,
}

enum WantedChanges {
    NotAskedFor,
    ThereAreNone,
    These(Box<ChangePlan>),
}

impl<'a> Outfit<'a> {
    /// Changes nothing. Fails if the changes are wanted and cannot apply.
    pub fn new(source: &'a Checkout, plan: &'a WorktreePlan, with_changes: bool) -> Result<Self> {
        let changes = match with_changes && !paths::same_dir(&source.root, &plan.dir) {
            true => waiting::doing("Looking at your changes", || plan_changes(source, plan))?,
            false => WantedChanges::NotAskedFor,
        };
        Ok(Self { source, plan, changes })
    }

    /// For when the plan has been carried out. Returns what to tell the user.
    pub fn bring(&self) -> Result<Vec<Notice>> {
        let Self { source, plan, .. } = self;
        let no_checkout = || format!("{} is not a git checkout", show(&plan.dir));
        let worktree = Checkout::around(&plan.dir).with_context(no_checkout)?;
        let mark = git_dir(&worktree).join(UNFINISHED);
        let is_resumed = !plan.is_new() && mark.exists();
        if !(plan.is_new() || is_resumed) || !has_files(source) || source.root == worktree.root {
            return self.bring_changes(&worktree);
        }

        fs_err::write(&mark, "")?;
        // The changes go first, because they may add a submodule, or change what is ignored.
        let mut notices = or_warn("Your changes stay behind", self.bring_changes(&worktree))?;
        let submodules = waiting::doing("Checking out submodules", || submodules::bring(source, &worktree));
        notices.extend(or_warn("Submodules are missing", submodules)?);
        if !plan.is_strangers {
            let included =
                waiting::doing("Looking for files to copy", || included::bring(source, &plan.dir, is_resumed));
            notices.extend(or_warn("Files that .worktreeinclude names are missing", included)?);
        }
        discard::own_file(&mark)?;
        Ok(notices)
    }

    fn bring_changes(&self, worktree: &Checkout) -> Result<Vec<Notice>> {
        let text = match &self.changes {
            WantedChanges::NotAskedFor => return Ok(Vec::new()),
            WantedChanges::ThereAreNone => "There were no uncommitted changes to copy.".to_owned(),
            WantedChanges::These(changes) => {
                waiting::doing("Copying your changes", || changes.apply(worktree))?;
                format!("Copied your uncommitted changes to {}.", count(changes.len(), "file"))
            }
        };
        Ok(vec![Notice::info(text)])
    }
}

/// The worktree is there by now, and can be used without what failed. Only Esc keeps the session from it.
fn or_warn(consequence: &str, outcome: Result<Vec<Notice>>) -> Result<Vec<Notice>> {
    if outcome.is_err() && interrupt::check().is_err() {
        let stopped = Code::Interrupted.because("stopped before the worktree had all its files");
        bail!(stopped.hint("enter it with --worktree again to get its submodules and included files"));
    }
    Ok(outcome.unwrap_or_else(|error| vec![Notice::of_error(&error).meaning(consequence)]))
}

fn plan_changes(source: &Checkout, plan: &WorktreePlan) -> Result<WantedChanges> {
    if !has_files(source) {
        return Ok(WantedChanges::ThereAreNone);
    }
    let no_commit = || changes::refusal("that branch has no commit yet");
    let changes = match &plan.action {
        WorktreeAction::Add(new) => ChangePlan::new(source, &new.commit)?,
        WorktreeAction::Enter => {
            let changes = ChangePlan::new(source, &plumbing::head(&plan.dir)?.ok_or_else(no_commit)?)?;
            if let Some(worktree) = Checkout::around(&plan.dir).filter(|_| changes.len() > 0) {
                changes.ensure_clean(&worktree)?;
            }
            changes
        }
        WorktreeAction::Restore(deleted) => {
            let in_record = |args: &[&str]| git(&source.root, args).env("GIT_DIR", &deleted.record);
            let commit = in_record(&["rev-parse", "--verify", "HEAD"]).line()?.ok_or_else(no_commit)?;
            let changes = ChangePlan::new(source, &commit)?;
            if changes.len() > 0 && !in_record(&["diff-index", "--cached", "--quiet", "HEAD", "--"]).succeeds()? {
                bail!(changes::not_clean(&plan.dir));
            }
            changes
        }
    };
    Ok(if changes.len() == 0 { WantedChanges::ThereAreNone } else { WantedChanges::These(Box::new(changes)) })
}

/// A bare repository has none, and neither has a worktree that was deleted.
pub fn has_files(checkout: &Checkout) -> bool {
    checkout.root.join(".git").exists() && (checkout.is_linked || checkout.main_root().is_some())
}

/// Whether there are changes that are not committed. `false` if git cannot say so quickly.
pub fn has_changes(checkout: &Checkout) -> bool {
    let status = has_files(checkout).then(|| GitStatus::within(&checkout.root, run::QUICK).ok()).flatten();
    status.is_some_and(|status| !nested::without_worktrees(checkout, status.uncommitted).is_empty())
}
