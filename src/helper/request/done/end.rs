//! The second half of `/cwd --done`, once the user has agreed: the changes and the sessions go home, and then the
//! worktree is checked again and removed.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::adopt::records;
use crate::git::checkout::Checkout;
use crate::git::default_branch::KnownBranches;
use crate::git::worktrees;
use crate::helper::pipe;
use crate::helper::protocol::done::TaskEnd;
use crate::helper::protocol::{Asker, MoveRequest, Request};
use crate::helper::state::Helper;
use crate::pull_request::refusal;
use crate::rename::project;
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::text::{count, quote, show};
use crate::system::waiting;
use crate::worktree::changes::{self, ChangePlan};
use crate::worktree::done::branch::TaskBranch;
use crate::worktree::done::check::{IfChanged, Leftovers};
use crate::worktree::done::removal;
use crate::worktree::done::task::Task;
use crate::worktree::file_names::FileNames;
use crate::worktree::lock::WorktreeLock;

/// Drops what we have stored about a worktree that is gone.
pub fn forgetting(helper: &Helper) -> impl Fn(&Path, bool) -> Result<()> {
    |dir, was_pull_request| {
        if was_pull_request {
            refusal::forget(&helper.store, dir)?;
        }
        records::forget(&helper.store, dir)
    }
}

/// `None` if git no longer lists the worktree.
fn task_of(end: &TaskEnd, repository: &Checkout) -> Result<Option<Task>> {
    let tree = worktrees::linked(&repository.common_dir).into_iter().find(|tree| tree.dir == end.dir);
    tree.map(|tree| Task::of(tree, repository, KnownBranches::read(repository)?)).transpose()
}

fn home_of(end: &TaskEnd) -> Result<Checkout> {
    let home = Checkout::around(&end.home).filter(|home| home.root == end.home);
    home.with_context(|| format!("{} is no longer a git checkout", show(&end.home)))
}

/// Copies the changes. Returns the move that has to come before the removal, if the session is in the worktree.
pub fn leave(helper: &Helper, seat: u32, end: &TaskEnd) -> Result<Option<MoveRequest>> {
    let here = helper.seats.get(seat)?;
    let Some(task) = task_of(end, &home_of(end)?)? else { return Ok(None) };
    if let Some(source) = task.checkout().filter(|_| end.changes > 0) {
        waiting::doing("Copying your changes", || ChangePlan::for_checkout(&source, &task.home)?.apply(&task.home))?;
    }
    if !task.contains(&here.base()) && !here.file().is_some_and(|file| task.contains(&file)) {
        return Ok(None);
    }
    removal::remember_asking(&task.tree, &here.session.id)?;
    let request = MoveRequest::new(task.place_at_home(&here.base()), Asker::User);
    Ok(Some(MoveRequest { after_arrival: Some(Request::Remove(end.clone().into())), ..request }))
}

/// What to say when the move that [`leave`] asked for does not happen.
pub fn abandon(end: &TaskEnd) -> Notice {
    let copies = if end.changes > 0 { ", and so does the copy of its uncommitted changes" } else { "" };
    Notice::warning(format!("The worktree {} stays{copies}.", show(&end.dir)))
}

/// For when the session is outside the worktree. It can be repeated.
pub fn remove(helper: &Helper, seat: u32, end: &TaskEnd) -> Result<Vec<Notice>> {
    let (repository, forget) = (home_of(end)?, forgetting(helper));
    let mut notices = removal::settle_earlier(&repository, &forget);
    let lock = WorktreeLock::take(&repository.common_dir, &end.dir)?;
    let Some(task) = task_of(end, &repository)? else {
        notices.extend(notices.is_empty().then(|| Notice::info(format!("The worktree {} is gone.", show(&end.dir)))));
        return Ok(notices);
    };
    let mut prepare = || {
        task.ensure_no_other_pi(&helper.store, helper.seats.held(seat).ok().as_ref())?;
        notices.extend(move_closed_sessions(helper, seat, &task)?);
        waiting::doing("Checking the worktree again", || check_again(helper, seat, &task, end))
    };
    let branch = prepare().inspect_err(|_| pipe::tell(seat, notices.clone())).context("nothing was removed")?;
    if end.changes > 0 {
        let (files, home) = (count(end.changes, "file"), show(&task.home.root));
        notices.push(Notice::info(format!("Copied the changes in {files} to {home}.")));
    }
    notices.extend(removal::remove(&task.home, &task.tree, branch, &forget, &lock)?);
    Ok(notices)
}

fn move_closed_sessions(helper: &Helper, seat: u32, task: &Task) -> Result<Vec<Notice>> {
    let (store, here) = (&helper.store, helper.seats.get(seat)?);
    if task.contains(&here.base()) || here.file().is_some_and(|file| task.contains(&file)) {
        bail!(Code::Refused.because("this session is still in the worktree"));
    }
    let report = project::move_away(store, &task.tree.dir, |dir| task.place_at_home(dir))?;
    if let Some(failed) = report.failed.first() {
        bail!(Failure {
            message: format!("cannot move {}: {}", show(&failed.path), failed.error),
            ..failed.error.clone()
        });
    }
    let (moved, home) = (report.sessions.len(), show(&task.home.root));
    let said = (moved > 0).then(|| Notice::info(format!("Moved {} to {home}.", count(moved, "closed session"))));
    Ok(said.into_iter().chain(report.warnings).collect())
}

/// Returns the branch to delete.
fn check_again(helper: &Helper, seat: u32, task: &Task, end: &TaskEnd) -> Result<Option<TaskBranch>> {
    let changed = |what: String| Code::Conflict.because(what).hint("run the command again");
    let if_changed = if end.changes > 0 { IfChanged::Allow } else { IfChanged::Refuse };
    let Leftovers { ignored, sessions } =
        task.check(&helper.store, helper.seats.held(seat).ok().as_ref(), if_changed)?;
    if let Some(file) = sessions.first() {
        let cause = format!("the session {} is kept inside the worktree", show(file));
        bail!(Code::Refused.because(cause).hint(format!(
            "to bring it out, run `{PI_CWD} mv {} {}`",
            quote(file),
            quote(&end.home)
        )));
    }
    if let Some(source) = task.checkout().filter(|_| end.changes > 0) {
        changes::verify(&source, &task.home)?;
    }
    let (unique, folders) = (HashSet::<_>::from_iter(&end.unique), HashSet::<_>::from_iter(&end.folders));
    let new = ignored.iter().filter(|one| {
        let name = show(&one.path);
        !unique.contains(&name) && (one.is_unique() || !folders.contains(&name))
    });
    let new: FileNames = new.map(|one| &one.path).collect();
    if !new.is_empty() {
        bail!(changed(format!("these ignored files have appeared or changed meanwhile: {new}")));
    }
    let branch = task.branch();
    if task.tree.branch() != end.branch || branch.as_ref().map(|branch| &branch.tip) != end.branch_tip.as_ref() {
        bail!(changed("the worktree's branch has changed meanwhile".to_owned()));
    }
    let Some(branch) = branch.filter(|_| end.deletes_branch) else { return Ok(None) };
    if !branch.judge(&task.home, &task.branches)?.may_go() {
        bail!(changed(format!("the branch {} is no longer merged", show(&branch.name))));
    }
    Ok(Some(branch))
}
