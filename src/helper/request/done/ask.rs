//! The first half of `/cwd --done`: the check, and the one question.

use anyhow::Result;

use super::end::{self, Refusals};
use crate::git::checkout::Checkout;
use crate::git::default_branch::KnownBranches;
use crate::git::{command, worktrees};
use crate::helper::pipe;
use crate::helper::protocol::done::{TaskEnd, WorktreeEnd};
use crate::helper::protocol::{Choice, Decision, PiState, Request};
use crate::helper::request::line::WhichTasks;
use crate::helper::request::questions;
use crate::helper::seats::Seat;
use crate::helper::state::Helper;
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::text::{count, show};
use crate::system::waiting;
use crate::worktree::changes::ChangePlan;
use crate::worktree::done::check::IfChanged;
use crate::worktree::done::task::Task;
use crate::worktree::done::{branch, removal, side_effects};
use crate::worktree::file_names::FileNames;

pub enum DoneStart {
    Decided(Decision),
    /// Nobody can be asked, and nobody needs to be.
    Agreed(Box<TaskEnd>),
}

pub fn own_checkout(here: &Seat) -> Result<Checkout> {
    let outside = || Code::NotFound.because(format!("{} is not in a git repository", show(here.base())));
    Ok(here.checkout().ok_or_else(outside)?.outside_submodules())
}

pub fn begin(
    helper: &Helper,
    seat: u32,
    which: &WhichTasks,
    if_changed: IfChanged,
    state: &PiState,
) -> Result<DoneStart> {
    let here = helper.seats.get(seat)?;
    let own = own_checkout(here)?;
    command::set_user_present(state.is_terminal);
    let mut notices = removal::recover_interrupted(&own, &end::forget_worktree(helper));
    notices.extend(helper.sorters.sort(seat, &own.common_dir, state));
    let (mut known, mut unreachable) = (KnownBranches::read(&own)?, None);
    let found = match which {
        WhichTasks::Own => vec![Task::of_session(&here.session.id, &own, &known)],
        WhichTasks::Branches(names) => names.iter().map(|name| Task::of_branch(name, &own, &known)).collect(),
        WhichTasks::Merged => {
            let all =
                worktrees::linked(&own.common_dir).into_iter().filter_map(|tree| Task::of(tree, &own, &known).ok());
            let ours: Vec<_> = all.filter(|task| task.has_our_branch).collect();
            unreachable = fetch_for(ours.iter(), &own, &mut known)?;
            merged_among(ours, &known)?.into_iter().map(Ok).collect()
        }
    };
    if found.is_empty() {
        notices.extend(unreachable.take().map(Notice::info));
        notices.push(Notice::info("No task that `/cwd -w` began is merged."));
    }
    // Otherwise this is the run that has finished an earlier one.
    if found.iter().all(Result::is_err) && !notices.is_empty() {
        return Ok(DoneStart::Decided(Decision::Say { notices }));
    }
    pipe::tell(seat, notices);

    let mut refusals = Refusals::among(found.len());
    let mut ready = Vec::new();
    for task in found {
        ready.extend(refusals.collect(task.and_then(|task| Ok((check(helper, seat, &task, if_changed)?, task))))?);
    }
    let refusals = refusals.into_notices()?;
    let (worktrees, tasks): (Vec<_>, Vec<_>) = ready.into_iter().unzip();
    let keeping = TaskEnd { main_checkout: tasks[0].main_checkout.root.clone(), if_changed, worktrees };
    let is_given_up = |task: &Task| {
        let is_default = task.branch.as_ref().is_some_and(|branch| known.may_be_default(&branch.name));
        if_changed == IfChanged::Abandon && task.has_our_branch && !is_default
    };
    let given_up: Vec<_> = tasks.iter().map(is_given_up).collect();
    let warnings = tasks.iter().flat_map(|task| side_effects::warnings(task, helper.seats.pi()));
    if !state.can_ask {
        pipe::tell(
            seat,
            refusals.into_iter().chain(unreachable.into_iter().chain(warnings).map(Notice::warning)).collect(),
        );
        return Ok(DoneStart::Agreed(with_branch_deletions(&keeping, &given_up).into()));
    }

    if *which != WhichTasks::Merged {
        let judged = tasks.iter().zip(&given_up).filter(|(_, is_given_up)| !**is_given_up).map(|(task, _)| task);
        unreachable = fetch_for(judged, &own, &mut known)?;
    }
    let (mut lines, may_go) = describe(&tasks, &keeping, &given_up, &known)?;
    lines.extend(unreachable.into_iter().chain(warnings).chain(refusals.into_iter().map(|refusal| refusal.text)));
    Ok(DoneStart::Decided(Decision::ask(lines.join("\n"), choices(&tasks, &keeping, &may_go))))
}

/// Fetches what `tasks` may be merged into. Returns what to say if a remote does not answer.
fn fetch_for<'a>(
    tasks: impl Iterator<Item = &'a Task>,
    own: &Checkout,
    known: &mut KnownBranches,
) -> Result<Option<String>> {
    let branches: Vec<_> = tasks.filter_map(|task| task.branch.clone()).collect();
    if branches.is_empty() { Ok(None) } else { branch::fetch_targets(own, known, &branches) }
}

fn merged_among(tasks: Vec<Task>, known: &KnownBranches) -> Result<Vec<Task>> {
    let mut merged = Vec::new();
    for task in tasks {
        let verdict = task.branch.as_ref().map(|branch| branch.judge(&task.main_checkout, known)).transpose()?;
        merged.extend(verdict.is_some_and(|verdict| verdict.merged_into().is_some()).then_some(task));
    }
    Ok(merged)
}

fn check(helper: &Helper, seat: u32, task: &Task, if_changed: IfChanged) -> Result<WorktreeEnd> {
    let here = helper.seats.get(seat)?;
    if task.contains(&here.base()) {
        questions::saved_file(here)?;
    }
    let own = helper.seats.held(seat).ok();
    let sessions = waiting::doing("Checking the worktree", || task.check(&helper.store, own.as_ref(), if_changed))?;
    let source = task.tree.checkout().filter(|_| if_changed == IfChanged::Copy);
    let plan = source.map(|source| ChangePlan::for_checkout(&source, &task.main_checkout)).transpose()?;
    Ok(WorktreeEnd {
        dir: task.tree.dir.clone(),
        branch: task.branch.as_ref().map(|branch| (branch.name.clone(), branch.tip.clone())),
        deletes_branch: false,
        changes: plan.map_or(0, |plan| plan.len()),
        sessions,
    })
}

/// Returns the lines of the question, and for each task whether its branch may go.
fn describe(
    tasks: &[Task],
    end: &TaskEnd,
    given_up: &[bool],
    known: &KnownBranches,
) -> Result<(Vec<String>, Vec<bool>)> {
    let mut lines = vec![match tasks {
        [task] => format!("Remove the worktree {}?", show(&task.tree.dir)),
        _ => format!("Remove these {} worktrees?", tasks.len()),
    }];
    let mut may_go = Vec::new();
    for (task, &is_given_up) in tasks.iter().zip(given_up) {
        let branch = task.branch.as_ref().filter(|_| !is_given_up);
        let verdict = branch.map(|branch| branch.judge(&task.main_checkout, known)).transpose()?;
        may_go.push(is_given_up || verdict.as_ref().is_some_and(|verdict| verdict.may_go()));
        let sentence = branch.zip(verdict).map(|(branch, verdict)| verdict.sentence(&branch.name));
        let parts: Vec<_> = (tasks.len() > 1).then(|| show(&task.tree.dir)).into_iter().chain(sentence).collect();
        lines.extend((!parts.is_empty()).then(|| parts.join(": ")));
    }
    let changes = end.worktrees.iter().map(|worktree| worktree.changes).sum();
    if changes > 0 {
        let (files, main_checkout) = (count(changes, "file"), show(&end.main_checkout));
        lines.push(format!("The uncommitted changes in {files} will be copied to {main_checkout} first."));
    }
    if end.if_changed == IfChanged::Abandon {
        lines.push("The changes and commits are kept until you delete them.".to_owned());
    }
    Ok((lines, may_go))
}

/// The first choice deletes only the branches that `/cwd -w` made.
fn choices(tasks: &[Task], keeping: &TaskEnd, may_go: &[bool]) -> Vec<Choice> {
    let (remove, branches) = match tasks.len() {
        1 => ("Remove the worktree", "the branch"),
        _ => ("Remove the worktrees", "the branches"),
    };
    let delete = |which: &[bool]| {
        let doomed = tasks.iter().zip(which).filter_map(|(task, &goes)| task.branch.as_ref().filter(|_| goes));
        let names: FileNames<5> = doomed.map(|branch| &branch.name).collect();
        let named = if tasks.len() == 1 { branches.to_owned() } else { names.to_string() };
        Choice::new(
            format!("{remove}, and delete {named}"),
            Request::Leave(with_branch_deletions(keeping, which).into()),
        )
    };
    let ours: Vec<_> = tasks.iter().zip(may_go).map(|(task, &may_go)| may_go && task.has_our_branch).collect();
    let keep = if may_go.contains(&true) { format!("{remove}, and keep {branches}") } else { remove.to_owned() };
    let mut choices = Vec::from_iter(ours.contains(&true).then(|| delete(&ours)));
    choices.push(Choice::new(keep, Request::Leave(keeping.clone().into())));
    choices.extend((ours != may_go).then(|| delete(may_go)));
    choices.push(Choice { label: "Cancel".to_owned(), request: None });
    choices
}

/// `branches` says for each worktree whether its branch goes.
fn with_branch_deletions(keeping: &TaskEnd, branches: &[bool]) -> TaskEnd {
    let mut end = keeping.clone();
    end.worktrees.iter_mut().zip(branches).for_each(|(worktree, &goes)| worktree.deletes_branch = goes);
    end
}
