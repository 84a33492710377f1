//! The second half of `/cwd --done`, once the user has agreed: the changes and the sessions go to the main checkout,
//! and then each worktree is removed.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::adopt::records;
use crate::git::checkout::Checkout;
use crate::git::default_branch::KnownBranches;
use crate::git::worktrees;
use crate::helper::pipe;
use crate::helper::protocol::done::{TaskEnd, WorktreeEnd};
use crate::helper::protocol::{Asker, MoveRequest, PiState, Request};
use crate::helper::state::Helper;
use crate::pull_request::refusal;
use crate::rename::project;
use crate::system::error::{Code, Failure};
use crate::system::notice::{Level, Notice};
use crate::system::own_command::PI_CWD;
use crate::system::text::{count, quote, show};
use crate::system::{interrupt, parallel, waiting};
use crate::worktree::changes::{self, ChangePlan};
use crate::worktree::done::check::{self, IfChanged};
use crate::worktree::done::task::Task;
use crate::worktree::done::{removal, unlisted};
use crate::worktree::lock::WorktreeLock;

/// Among several tasks, one that is refused does not stop the others.
pub struct Refusals {
    tasks: usize,
    notices: Vec<Notice>,
}

impl Refusals {
    pub fn among(tasks: usize) -> Self {
        Self { tasks, notices: Vec::new() }
    }

    /// Fails if the task is the only one, or the user has interrupted.
    pub fn collect<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if self.tasks > 1 && interrupt::check().is_ok() => {
                self.notices.push(Notice::of_error(&error).at(Level::Error).prefixed("Left out"));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// What to tell the user. Fails if no task is left.
    pub fn into_notices(self) -> Result<Vec<Notice>> {
        if self.notices.len() == self.tasks {
            let causes: Vec<_> = self.notices.iter().map(Notice::to_string).collect();
            bail!(Code::Refused.because(format!("no task was ended\n{}", causes.join("\n"))));
        }
        Ok(self.notices)
    }
}

/// Drops what we have stored about a worktree that is gone.
pub fn forget_worktree(helper: &Helper) -> impl Fn(&Path, bool) -> Result<()> {
    |dir, was_pull_request| {
        if was_pull_request {
            refusal::forget(&helper.store, dir)?;
        }
        records::forget(&helper.store, dir)
    }
}

/// `None` if git no longer lists the worktree.
fn task_at(dir: &Path, repository: &Checkout, known: &KnownBranches) -> Result<Option<Task>> {
    let tree = worktrees::linked(&repository.common_dir).into_iter().find(|tree| tree.dir == dir);
    tree.map(|tree| Task::of(tree, repository, known)).transpose()
}

fn main_checkout_of(end: &TaskEnd) -> Result<Checkout> {
    Checkout::at(&end.main_checkout)
        .with_context(|| format!("{} is no longer a git checkout", show(&end.main_checkout)))
}

fn holds_session(helper: &Helper, seat: u32, task: &Task) -> Result<bool> {
    let here = helper.seats.get(seat)?;
    Ok(task.contains(&here.base()) || here.file().is_some_and(|file| task.contains(&file)))
}

/// Copies the changes. Returns what comes next: the removal, and before it a move if the session is in a worktree.
pub fn leave(helper: &Helper, seat: u32, mut end: TaskEnd) -> Result<Request> {
    let (here, repository) = (helper.seats.get(seat)?, main_checkout_of(&end)?);
    let (known, mut refusals) = (KnownBranches::read(&repository)?, Refusals::among(end.worktrees.len()));
    let mut target = None;
    for worktree in std::mem::take(&mut end.worktrees) {
        let mut prepare = || -> Result<()> {
            let Some(task) = task_at(&worktree.dir, &repository, &known)? else { return Ok(()) };
            if let Some(source) = task.tree.checkout().filter(|_| end.if_changed == IfChanged::Copy) {
                let copy = || ChangePlan::for_checkout(&source, &repository)?.apply(&repository);
                pipe::tell(seat, waiting::doing("Copying your changes", copy)?.notices);
            }
            if holds_session(helper, seat, &task)? {
                removal::record_requester(&task.tree, &here.session.id)?;
                target = Some(task.place_in_main_checkout(&here.base()));
            }
            Ok(())
        };
        end.worktrees.extend(refusals.collect(prepare())?.map(|()| worktree));
    }
    pipe::tell(seat, refusals.into_notices()?);
    let remove = Request::Remove(end.into());
    Ok(match target {
        Some(target) => MoveRequest { after_arrival: Some(remove), ..MoveRequest::new(target, Asker::User) }.into(),
        None => remove,
    })
}

/// What to say when the move that [`leave`] asked for does not happen.
pub fn not_moved(end: &TaskEnd) -> Vec<Notice> {
    let stays = |worktree: &WorktreeEnd| {
        let copies = if worktree.changes > 0 { ", and so does the copy of its uncommitted changes" } else { "" };
        Notice::warning(format!("The worktree {} stays{copies}.", show(&worktree.dir)))
    };
    end.worktrees.iter().map(stays).collect()
}

/// Removes the worktrees, once the session is outside them. It can be repeated.
pub fn remove(helper: &Helper, seat: u32, end: &TaskEnd, state: &PiState) -> Result<Vec<Notice>> {
    let repository = main_checkout_of(end)?;
    let mut notices = removal::recover_interrupted(&repository, &forget_worktree(helper));
    let mut refusals = Refusals::among(end.worktrees.len());
    let removed = end.worktrees.iter().try_for_each(|worktree| {
        refusals.collect(remove_one(helper, seat, &repository, worktree, end.if_changed, &mut notices)).map(drop)
    });
    notices.extend(helper.sorters.sort(seat, &repository.common_dir, state));
    notices.extend(removed.and_then(|()| refusals.into_notices()).inspect_err(|_| pipe::tell(seat, notices.clone()))?);
    Ok(notices)
}

fn remove_one(
    helper: &Helper,
    seat: u32,
    repository: &Checkout,
    end: &WorktreeEnd,
    if_changed: IfChanged,
    notices: &mut Vec<Notice>,
) -> Result<()> {
    let lock = WorktreeLock::take(&repository.common_dir, &end.dir)?;
    let known = KnownBranches::read(repository)?;
    let Some(task) = task_at(&end.dir, repository, &known)? else {
        notices.extend(notices.is_empty().then(|| Notice::info(format!("The worktree {} is gone.", show(&end.dir)))));
        return Ok(());
    };
    let mut prepare = || {
        task.ensure_no_other_pi(&helper.store, helper.seats.held(seat).ok().as_ref())?;
        notices.extend(move_closed_sessions(helper, seat, &task)?);
        waiting::doing("Checking the worktree again", || ensure_as_agreed(&task, end, if_changed, &known))
    };
    prepare().context("nothing was removed")?;
    if end.changes > 0 {
        let (files, main_checkout) = (count(end.changes, "file"), show(&repository.root));
        notices.push(Notice::info(format!("Copied the changes in {files} to {main_checkout}.")));
    }
    let (branch, is_abandoned) = (task.branch.filter(|_| end.deletes_branch), if_changed == IfChanged::Abandon);
    notices.extend(removal::remove(repository, &task.tree, branch, is_abandoned, &forget_worktree(helper), &lock)?);
    Ok(())
}

fn move_closed_sessions(helper: &Helper, seat: u32, task: &Task) -> Result<Vec<Notice>> {
    if holds_session(helper, seat, task)? {
        bail!(Code::Refused.because("this session is still in the worktree"));
    }
    let report = project::move_away(&helper.store, &task.tree.dir, |dir| task.place_in_main_checkout(dir))?;
    if let Some(failed) = report.failed.first() {
        let message = format!("cannot move {}: {}", show(&failed.path), failed.error);
        bail!(Failure { message, ..failed.error.clone() });
    }
    let (moved, target) = (report.sessions.len(), show(&task.main_checkout.root));
    let said = (moved > 0).then(|| Notice::info(format!("Moved {} to {target}.", count(moved, "closed session"))));
    Ok(said.into_iter().chain(report.warnings).collect())
}

/// Checks again, since the question may have been open for long. Whatever is written after this is kept.
fn ensure_as_agreed(task: &Task, end: &WorktreeEnd, if_changed: IfChanged, known: &KnownBranches) -> Result<()> {
    let main_checkout = &task.main_checkout;
    let to_delete = task.branch.as_ref().filter(|_| end.deletes_branch && if_changed != IfChanged::Abandon);
    let (checked, verdict) = parallel::join(
        || check::check_again(&task.tree, &main_checkout.root, if_changed),
        || to_delete.map(|branch| branch.judge(main_checkout, known)).transpose(),
    );
    checked?;
    if let Some(file) = end.sessions.iter().find(|file| unlisted::is_session(file)) {
        let hint = format!("to bring it out, run `{PI_CWD} mv {} {}`", quote(file), quote(&main_checkout.root));
        bail!(Code::Refused.because(format!("the session {} is kept inside the worktree", show(file))).hint(hint));
    }
    if let Some(source) = task.tree.checkout().filter(|_| if_changed == IfChanged::Copy) {
        changes::verify(&source, main_checkout)?;
    }
    let changed = |what: String| Code::Conflict.because(what).hint("run the command again");
    if task.branch.as_ref().map(|branch| (branch.name.clone(), branch.tip.clone())) != end.branch {
        bail!(changed("the worktree's branch has changed meanwhile".to_owned()));
    }
    if let Some((branch, _)) = to_delete.zip(verdict?).filter(|(_, verdict)| !verdict.may_go()) {
        bail!(changed(format!("the branch {} is no longer merged", show(&branch.name))));
    }
    Ok(())
}
