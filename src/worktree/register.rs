//! Making a new worktree's branch, git's record of it, and its folder, which has no files yet.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::branch::plan::BranchPlan;
use super::intent::Intent;
use super::lock::WorktreeLock;
use super::{changes, discard, included};
use crate::git::checkout::Checkout;
use crate::git::command::git;
use crate::git::default_branch::{OUR_BRANCH_MARK, START_MARK};
use crate::git::worktrees::{self, ListedWorktree};
use crate::git::{config, listing};
use crate::pull_request;
use crate::system::text::show;
use crate::system::{atomic, paths, whole_file};

/// Safe to repeat. Afterwards `intent` lies in git's record.
pub fn register(checkout: &Checkout, plan: &BranchPlan, dir: &Path, intent: &mut Intent) -> Result<ListedWorktree> {
    // git fails, and does not wait, if another git is changing the settings or the list of worktrees.
    let _lock = WorktreeLock::for_repository(&checkout.common_dir)?;
    let place = pull_request::checkout::safe_git_cwd(checkout);
    // git may have been killed before its record was whole.
    roll_back(&checkout.common_dir, dir, intent)?;
    plan.create_branch(checkout)?;
    if plan.is_new() {
        config::set_for_branch(&place, &plan.name, OUR_BRANCH_MARK, "true")?;
    }
    if let Some(start) = &plan.started_from {
        config::set_for_branch(&place, &plan.name, START_MARK, start)?;
    }
    if worktrees::listed_at(&checkout.common_dir, dir).is_none() {
        exclude_from_checkout_around(&checkout.common_dir, dir)?;
        let add = git(&place, &["worktree", "add", "--quiet", "--no-checkout", "--"]).arg(dir).arg(&plan.name);
        add.for_pull_request(plan.pull_request.is_some()).run()?;
    }
    let tree =
        worktrees::listed_at(&checkout.common_dir, dir).with_context(|| format!("git does not list {}", show(dir)))?;
    intent.move_into(&tree)?;
    Ok(tree)
}

/// Removes the worktree that we began at `dir`, unless it has anything in it. The branch and the intent stay.
pub fn roll_back(common_dir: &Path, dir: &Path, intent: &mut Intent) -> Result<()> {
    let Some(tree) = worktrees::listed_at(common_dir, dir).filter(holds_nothing) else { return Ok(()) };
    intent.move_out_of(&tree)?;
    if paths::exists_no_follow(&dir.join(".git")) {
        discard::own_file(&dir.join(".git"))?;
    }
    // It may be a mount point, or where a shell is. git takes an empty folder as it is.
    let _ = discard::empty_folder(dir);
    Ok(discard::own_folder(&tree.record)?)
}

/// Whether it has no index, and no file but the one that points to its record.
pub fn holds_nothing(tree: &ListedWorktree) -> bool {
    let is_pointer = |file: &PathBuf| {
        file.ends_with(".git") && (tree.is_at(&tree.dir) || file.metadata().is_ok_and(|data| data.len() == 0))
    };
    let is_linked = tree.record != tree.common_dir;
    is_linked && !tree.has_index() && paths::try_entries(&tree.dir).is_ok_and(|all| all.iter().all(is_pointer))
}

/// Has a checkout that `dir` lies in ignore it. Otherwise `git add --all` there would stage the worktree.
fn exclude_from_checkout_around(common_dir: &Path, dir: &Path) -> Result<()> {
    let around = Checkout::around(paths::folder_of(dir)).filter(|around| around.common_dir == common_dir);
    let Some(Checkout { root, .. }) = around.filter(changes::has_files) else { return Ok(()) };
    let inside = dir.strip_prefix(&root)?;
    if listing::are_ignored(&root, &[inside.join("")])? == [true] {
        return Ok(());
    }
    let file = paths::real(&common_dir.join("info/exclude"))?;
    let mut rules = whole_file::bytes(included::MAX_LIST_MIB, &file)?.unwrap_or_default();
    if rules.last().is_some_and(|last| *last != b'\n') {
        rules.push(b'\n');
    }
    rules.extend(rule_for(inside).bytes());
    atomic::write(&file, &*rules, 0o666)
}

/// The line of a `.gitignore` that names just this folder.
fn rule_for(folder: &Path) -> String {
    let escaped = |letter: char| ['\\', letter].into_iter().skip(usize::from(!r"\*?[".contains(letter)));
    let names = folder.iter().map(|name| name.to_string_lossy().chars().flat_map(escaped).collect::<String>());
    format!("/{}/\n", names.collect::<Vec<_>>().join("/"))
}
