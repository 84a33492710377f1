//! The notice on leaving a worktree that has done its job. It uses no network, and says nothing where it is not certain.

use std::path::Path;

use super::check::{self, IfChanged};
use crate::git::checkout::Checkout;
use crate::git::command::QUICK;
use crate::git::default_branch::KnownBranches;
use crate::git::worktrees;
use crate::system::notice::Notice;
use crate::system::paths;
use crate::system::text::show;
use crate::worktree::branch::merged;

/// What to say when the session goes from the checkout `left` to `target`.
pub fn on_leaving(left: &Checkout, target: &Path) -> Option<Notice> {
    let target = paths::real(target).ok()?;
    if !left.is_linked || target.starts_with(&left.root) {
        return None;
    }
    let tree = worktrees::linked(&left.common_dir).into_iter().find(|tree| tree.is_at(&left.root))?;
    let (branch, branches) = (tree.branch()?, KnownBranches::read(left).ok()?);
    let tip = branches.tip(&branch).filter(|_| !branches.may_be_default(&branch))?;
    let verdict = merged::judge(&left.root, Some(&branch), tip, &branches, QUICK).ok()?;
    let default = verdict.merged_into()?;
    check::check(&tree, &branches.main_checkout(left)?, IfChanged::Refuse).ok()?;
    let is_same_repository = Checkout::around(&target).is_some_and(|there| there.common_dir == left.common_dir);
    let (branch, first) = (show(branch), if is_same_repository { "" } else { "go back and " });
    let merged = format!("The branch {branch} is merged into {}", show(default));
    Some(Notice::info(format!("{merged}. To remove its worktree, {first}run `/cwd --done {branch}`.")))
}
