//! Bringing a worktree up to date with its branch's remote. An [`Intent`] is recorded before the first file is
//! replaced, so whoever enters next finishes an update that was cut short, and is told of it.

use anyhow::Result;

use super::update::BranchUpdate;
use crate::git::checkout::Checkout;
use crate::git::command::git;
use crate::git::listing::{self, FileMode, GitStatus};
use crate::git::{commits, head};
use crate::system::error::Failure;
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::system::{interrupt, waiting};
use crate::worktree::changes::switch::{self, Switch};
use crate::worktree::changes::{replace, uncommitted_work};
use crate::worktree::file_names::FileNames;
use crate::worktree::intent::{Intent, MakingStep};
use crate::worktree::submodules;

/// Why the checkout must stay as it is, in words that follow "because".
pub fn obstacle(checkout: &Checkout, update: &BranchUpdate) -> Result<Option<String>> {
    if !checkout.is_linked {
        return Ok(Some("it is checked out in the main checkout".into()));
    }
    if let Some(reason) = obstacle_in_git(checkout, update)? {
        return Ok(Some(reason));
    }
    let changed: FileNames<3> = uncommitted_work(checkout, GitStatus::of(&checkout.root)?).keys().collect();
    Ok((!changed.is_empty()).then(|| format!("its worktree has uncommitted changes ({changed})")))
}

fn obstacle_in_git(checkout: &Checkout, update: &BranchUpdate) -> Result<Option<String>> {
    if let Some(command) = head::unfinished_command(&checkout.git_dir())? {
        return Ok(Some(format!("a git {command} is unfinished there")));
    }
    let is_as_planned = head::branch(&checkout.git_dir()).as_ref() == Some(&update.branch)
        && commits::head(&checkout.root)?.as_ref() == Some(&update.from);
    Ok((!is_as_planned).then(|| "its worktree has moved to another commit meanwhile".into()))
}

pub fn is_updated(checkout: &Checkout, update: &BranchUpdate) -> Result<bool> {
    Ok(commits::head(&checkout.root)?.as_ref() == Some(&update.to))
}

/// Updates a worktree that has no [`obstacle`]. Returns what to tell the user.
pub fn start(checkout: &Checkout, update: &BranchUpdate) -> Result<Vec<Notice>> {
    let switch = waiting::doing("Updating the worktree", || Switch::to_commit(checkout, &update.to))?;
    let mut intent = Intent::new(checkout, &checkout.root);
    (intent.steps, intent.update) = (vec![MakingStep::Update], Some(update.clone()));
    intent.begin()?;
    let notices = replace_files(switch, checkout, update).map_err(|error| intent.failure(&checkout.root, &error))?;
    intent.steps.clear();
    intent.save().map(|()| notices)
}

/// Takes the step that [`start`] has recorded.
pub fn resume(checkout: &Checkout, update: &BranchUpdate) -> Result<Vec<Notice>> {
    let recovered = replace::recover(checkout)?;
    let notices = match obstacle_in_git(checkout, update)? {
        _ if is_updated(checkout, update)? => [vec![update.done()], update_submodules(checkout)].concat(),
        Some(reason) => vec![update.not_done(&reason)],
        None => replace_files(Switch::to_commit(checkout, &update.to)?, checkout, update)?,
    };
    Ok([notices, recovered].concat())
}

fn replace_files(mut switch: Switch, checkout: &Checkout, update: &BranchUpdate) -> Result<Vec<Notice>> {
    interrupt::ignored(|| {
        if let Err(error) = switch.set_aside(None) {
            return Ok(vec![update.not_done(&Failure::of(&error).message)]);
        }
        switch.replace_files().and_then(|()| switch.replace_index())?;
        let kept = switch.finish(|| update.move_branch(&checkout.root))?;
        Ok([vec![update.done()], kept, update_submodules(checkout)].concat())
    })
}

/// Has each submodule that is checked out follow, and names those that cannot.
fn update_submodules(checkout: &Checkout) -> Vec<Notice> {
    let mut notices = Vec::new();
    let entries = listing::in_index(&checkout.root).unwrap_or_default().into_iter();
    for (path, tracked) in entries.filter(|(_, tracked)| tracked.mode == FileMode::Submodule) {
        let Some(submodule) = submodules::checked_out_at(&checkout.root, &path) else { continue };
        match update_submodule(&submodule, &tracked.object) {
            Ok(kept) => notices.extend(kept.into_iter().chain(update_submodules(&submodule))),
            Err(error) => {
                let text = format!("The submodule {} was not updated: {}", show(&submodule.root), Failure::of(&error));
                notices.push(Notice::warning(text).hint("run `git submodule update` there"));
            }
        }
    }
    notices
}

fn update_submodule(submodule: &Checkout, to: &str) -> Result<Vec<Notice>> {
    let root = &submodule.root;
    if commits::head(root)?.is_none_or(|from| from == to) {
        return replace::recover(submodule);
    }
    if !commits::exists(root, to)? {
        git(root, &["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "origin", to]).online().run()?;
    }
    switch::detach_at(submodule, to)
}
