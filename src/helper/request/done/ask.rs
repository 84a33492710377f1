//! The first half of `/cwd --done`: the check, and the one question.

use anyhow::{Result, bail};

use super::end;
use crate::git::checkout::Checkout;
use crate::git::command;
use crate::helper::pipe;
use crate::helper::protocol::done::TaskEnd;
use crate::helper::protocol::{Choice, Decision, PiState, Request};
use crate::helper::request::questions;
use crate::helper::seats::Seat;
use crate::helper::state::Helper;
use crate::system::error::Code;
use crate::system::text::{count, show};
use crate::system::waiting;
use crate::worktree::changes::ChangePlan;
use crate::worktree::done::check::IfChanged;
use crate::worktree::done::ignored::{Counterpart, IgnoredPath};
use crate::worktree::done::task::{self, Task};
use crate::worktree::done::{branch, removal};
use crate::worktree::file_names::FileNames;
use crate::worktree::made;

pub enum Beginning {
    Decided(Decision),
    /// Nobody can be asked, and nobody needs to be.
    Agreed(Box<TaskEnd>),
}

pub fn own_checkout(here: &Seat) -> Result<Checkout> {
    let outside = || Code::NotFound.because(format!("{} is not in a git repository", show(here.base())));
    Ok(task::whole_checkout(here.checkout().ok_or_else(outside)?))
}

pub fn begin(
    helper: &Helper,
    seat: u32,
    branch: Option<&str>,
    with_changes: bool,
    state: &PiState,
) -> Result<Beginning> {
    let here = helper.seats.get(seat)?;
    let own = own_checkout(here)?;
    let notices = removal::settle_earlier(&own, &end::forgetting(helper));
    let mut task = match Task::find(&own, &here.session.id, branch) {
        Err(_) if !notices.is_empty() => return Ok(Beginning::Decided(Decision::Say { notices })),
        found => found?,
    };
    pipe::tell(seat, notices);
    if task.contains(&here.base()) {
        questions::saved_file(here)?;
    }
    let if_changed = if with_changes { IfChanged::Allow } else { IfChanged::Refuse };
    let ignored = waiting::doing("Checking the worktree", || {
        task.check(&helper.store, helper.seats.held(seat).ok().as_ref(), if_changed)
    })?
    .ignored;
    let plan = task.checkout().filter(|_| with_changes).map(|source| ChangePlan::for_checkout(&source, &task.home));
    let names = |is_unique| {
        Vec::from_iter(ignored.iter().filter(|one| one.is_unique() == is_unique).map(|one| show(&one.path)))
    };
    let keeping = TaskEnd {
        dir: task.tree.dir.clone(),
        home: task.home.root.clone(),
        branch: task.tree.branch(),
        branch_tip: task.branch().map(|branch| branch.tip),
        deletes_branch: false,
        changes: plan.transpose()?.map_or(0, |plan| plan.len()),
        unique: names(true),
        folders: names(false),
    };
    if state.can_ask {
        command::set_user_present(state.is_terminal);
        return question(&mut task, keeping, &ignored).map(Beginning::Decided);
    }
    if !keeping.unique.is_empty() {
        let (files, home) = (named(&ignored, IgnoredPath::is_unique), show(&task.home.root));
        let cause =
            format!("{files} would go, of which git and {home} have no copy, and nobody can be asked about that");
        bail!(
            Code::ConsentRequired.because(cause).hint("copy or delete them first, or run the command in pi's terminal")
        );
    }
    Ok(Beginning::Agreed(keeping.into()))
}

fn named(ignored: &[IgnoredPath], is_wanted: impl Fn(&IgnoredPath) -> bool) -> FileNames<10> {
    FileNames::most_missed(ignored.iter().filter(|one| is_wanted(one)).map(|one| one.path.clone()).collect())
}

fn question(task: &mut Task, keeping: TaskEnd, ignored: &[IgnoredPath]) -> Result<Decision> {
    let mut lines = vec![format!("Remove the worktree {}?", show(&task.tree.dir))];
    let choice = |label: &str, end: &TaskEnd| Choice::new(label, Request::Leave(end.clone().into()));
    let mut choices = vec![choice("Remove the worktree", &keeping)];
    if let Some(branch) = task.branch() {
        let trouble = branch::fetch_targets(&task.home, &mut task.branches, std::slice::from_ref(&branch))?;
        let verdict = branch.judge(&task.home, &task.branches)?;
        lines.extend([verdict.sentence(&branch.name)].into_iter().chain(trouble));
        if verdict.may_go() {
            let deleting = TaskEnd { deletes_branch: true, ..keeping.clone() };
            choices = vec![
                choice("Remove the worktree, and keep the branch", &keeping),
                choice("Remove the worktree, and delete the branch", &deleting),
            ];
            if made::is_our_branch(&task.tree.common_dir, &branch.name) {
                choices.reverse();
            }
        }
    }
    let home = show(&task.home.root);
    if keeping.changes > 0 {
        lines.push(format!(
            "The uncommitted changes in {} will be copied to {home} first.",
            count(keeping.changes, "file")
        ));
    }
    for (counterpart, which) in [
        (Counterpart::None, format!("These ignored files would go, and {home} lacks them")),
        (Counterpart::OtherContent, format!("These ignored files would go, and differ in {home}")),
        (Counterpart::Filtered, "A filter keeps a part of these files out of git, which would go".to_owned()),
        (Counterpart::NotExecutable, "git is set not to record that these files were made executable".to_owned()),
        (Counterpart::Folder, "These ignored folders would go, and were not compared".to_owned()),
    ] {
        let files = named(ignored, |one| one.counterpart == counterpart);
        lines.extend((!files.is_empty()).then(|| format!("{which}: {files}")));
    }
    let cancel_at = if keeping.unique.is_empty() { choices.len() } else { 0 };
    choices.insert(cancel_at, Choice { label: "Cancel".to_owned(), request: None });
    Ok(Decision::ask(lines.join("\n"), choices))
}
