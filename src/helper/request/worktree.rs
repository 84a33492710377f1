//! The worktree that a move needs: the questions before it is made, making it ready, and what is said about it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::{move_changes, project_trust, pull_request, questions};
use crate::destination::places::{self, Destination, Effort, Origin, Place};
use crate::git::checkout::Checkout;
use crate::git::command;
use crate::git::worktrees::{self, ListedWorktree};
use crate::helper::notices::whereabouts;
use crate::helper::protocol::{Asker, Decision, MoveRequest, PiState, ReachedWorktree, WantedWorktree, WorktreeStage};
use crate::helper::seats::Seat;
use crate::helper::state::Helper;
use crate::lease::working;
use crate::pull_request::checkout;
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::paths;
use crate::system::text::show;
use crate::worktree::branch::plan::BranchPlan;
use crate::worktree::making::Making;
use crate::worktree::place::WorktreePlace;
use crate::worktree::{changes, intent, missing};

pub fn for_branch(request: MoveRequest, branch: &str) -> MoveRequest {
    let wanted = WantedWorktree { branch: branch.to_owned(), ..WantedWorktree::default() };
    MoveRequest { worktree: Some(WorktreeStage::ToMake(wanted)), ..request }
}

/// The deleted worktree that `dir` is, or lies in.
pub fn deleted_at(here: &Seat, dir: &Path) -> Option<ListedWorktree> {
    worktrees::deleted_at(dir, here.checkout().as_ref())
}

/// Refuses, or asks, what does not depend on the worktree's files. A no then leaves the repository as it was.
pub fn question_before_making(
    helper: &Helper,
    seat: u32,
    request: &MoveRequest,
    state: &PiState,
) -> Result<Option<Decision>> {
    let here = helper.seats.get(seat)?;
    let (root, pull_request) = match &request.worktree {
        // The agent creates no directories in any case.
        None if request.by != Asker::Agent => return offer_to_restore(helper, here, request, state),
        None | Some(WorktreeStage::There(_)) => return Ok(None),
        Some(WorktreeStage::ToMake(wanted)) if helper.launch.approves() => {
            let (_, place) = place_of(helper, &whereabouts::origin(helper, here, &state.history), wanted)?;
            (place.dir.clone(), place.branch.pull_request)
        }
        Some(WorktreeStage::ToMake(_)) => (request.target.clone(), None),
        Some(WorktreeStage::ToRestore(dir)) => {
            (dir.clone(), deleted_at(here, dir).map_or(Ok(None), |tree| checkout::of(&tree))?)
        }
    };
    questions::saved_file(here)?;
    let about_trust = project_trust::question_before_making(helper, request, state, &root, pull_request)?;
    Ok(about_trust.or_else(|| questions::about_bash(request, state)))
}

fn place_of(helper: &Helper, origin: &Origin, wanted: &WantedWorktree) -> Result<(Checkout, WorktreePlace)> {
    let Some(source) = origin.checkout.clone() else {
        bail!(Code::NotFound.because(format!("{} is not in a git repository", show(&origin.cwd))));
    };
    let (base, known) = (wanted.base.as_deref(), || known_places(helper, origin));
    let place = WorktreePlace::find(&helper.store, &source, &wanted.branch, base, known)?;
    Ok((source, place))
}

/// Where to look for a worktree that was renamed by hand.
fn known_places(helper: &Helper, origin: &Origin) -> Vec<PathBuf> {
    let dir_of = |place: Place| match place.destination {
        Destination::Dir(dir) => Some(dir),
        Destination::Branch(_) => None,
    };
    let known = places::matching(&helper.store, origin, "", Effort::Thorough);
    known.into_iter().filter_map(dir_of).chain([origin.cwd.clone()]).collect()
}

/// Asks whether to restore the deleted worktree that the target lies in. An empty folder in its place would let git
/// act on whatever checkout lies around it.
fn offer_to_restore(helper: &Helper, here: &Seat, request: &MoveRequest, state: &PiState) -> Result<Option<Decision>> {
    let Some(deleted) = deleted_at(here, &paths::real(&request.target)?) else { return Ok(None) };
    missing::ensure_usable(&deleted, true, || {
        known_places(helper, &whereabouts::origin(helper, here, &state.history))
    })?;
    if !state.can_ask {
        bail!(deleted.refusal());
    }
    let label = format!("{}.", deleted.description());
    let request = MoveRequest { worktree: Some(WorktreeStage::ToRestore(deleted.dir)), ..request.clone() };
    Ok(Some(Decision::confirm("Restore that worktree?", label, request)))
}

/// The one step of a request that changes the repository. Unless it returns a question, the request's target exists
/// afterwards, and is no half-made worktree.
pub fn make_ready(
    helper: &mut Helper,
    seat: u32,
    request: &mut MoveRequest,
    state: &PiState,
) -> Result<Option<Decision>> {
    command::set_user_present(state.is_terminal);
    let here = helper.seats.get(seat)?;
    let (dir, common_dir) = match request.worktree.clone() {
        Some(WorktreeStage::ToMake(wanted)) => return make(helper, seat, request, state, &wanted),
        Some(WorktreeStage::There(_)) => return Ok(None),
        Some(WorktreeStage::ToRestore(dir)) => match deleted_at(here, &dir) {
            Some(deleted) => (deleted.dir, deleted.common_dir),
            None => return Ok(None),
        },
        // Finishing runs the user's hook, which is not for the agent to start.
        None if request.by == Asker::Agent => {
            return intent::ensure_finished(&paths::real(&request.target)?).map(|()| None);
        }
        None => match intent::unfinished_around(&paths::real(&request.target)?) {
            Some(unfinished) => (unfinished.root, unfinished.common_dir),
            None => return Ok(None),
        },
    };
    let own = here.checkout().filter(|own| own.common_dir == common_dir);
    let Some(source) = own.or_else(|| Checkout::around(&common_dir)) else { return Ok(None) };
    let mut making = Making::start(&helper.store, &source, &dir)?;
    let finished = making.finish();
    note_if_made(helper, seat, &making)?;
    finished?;
    if making.is_new && !request.target.is_dir() {
        request.target = dir;
    }
    request.worktree = Some(reached(making));
    Ok(None)
}

fn make(
    helper: &mut Helper,
    seat: u32,
    request: &mut MoveRequest,
    state: &PiState,
    wanted: &WantedWorktree,
) -> Result<Option<Decision>> {
    let origin = whereabouts::origin(helper, helper.seats.get(seat)?, &state.history);
    let (mut making, plan) = loop {
        let (source, place) = place_of(helper, &origin, wanted)?;
        move_changes::ensure_possible(request, wanted, &source, &place.dir)?;
        let making = Making::start(&helper.store, &source, &place.dir)?;
        if !making.lock.was_waited_for {
            break (making, BranchPlan::fetch(&helper.store, &source, place.branch, wanted.with_changes)?);
        }
    };
    let made = making.make(&plan, wanted.base.as_deref(), wanted.with_changes);
    note_if_made(helper, seat, &making)?;
    made?;
    making.notices.extend(plan.notices.iter().cloned());
    let question =
        pull_request::bring_up_to_date(helper, seat, request, state, &plan, &making.dir, &mut making.notices)?;
    if question.is_some() {
        return Ok(question);
    }
    if wanted.with_changes {
        making.copy_changes()?;
    }
    request.target = origin.same_subdirectory_in(&making.dir);
    request.worktree = Some(reached(making));
    Ok(None)
}

fn note_if_made(helper: &mut Helper, seat: u32, making: &Making) -> Result<()> {
    let is_made = making.is_new && making.dir.join(".git").exists();
    helper.seats.get_mut(seat)?.made_worktree = is_made.then(|| making.dir.clone());
    Ok(())
}

fn reached(Making { dir, is_new, has_changes, notices, .. }: Making) -> WorktreeStage {
    WorktreeStage::There(ReachedWorktree { dir, is_new, with_changes: has_changes, notices })
}

/// A warning if other pis work where the session goes: in a linked worktree or in one that it asked for by its branch.
pub fn other_pis(helper: &Helper, seat: u32, request: &MoveRequest, target: &Path) -> Option<Notice> {
    let left = helper.seats.get(seat).ok()?.checkout();
    let worktree = Checkout::around(target).filter(|worktree| Some(worktree) != left.as_ref())?;
    match &request.worktree {
        Some(WorktreeStage::There(reached)) if reached.is_new => return None,
        None if !worktree.is_linked => return None,
        _ => {}
    }
    let own = helper.seats.held(seat).ok();
    let others = working::others_in_checkout(&helper.store, &worktree.root, own.as_ref()).ok()?;
    (!others.is_empty()).then(|| Notice::warning(format!("Another pi works in this worktree: {}.", others.join(", "))))
}

/// What to say when a move does not happen. A new helper learns from `request` that a worktree was made for it.
pub fn abandon(helper: &mut Helper, seat: u32, request: Option<MoveRequest>) -> Vec<Notice> {
    let Ok(here) = helper.seats.get_mut(seat) else { return Vec::new() };
    let named = match request.and_then(|request| request.worktree) {
        Some(WorktreeStage::There(reached)) if reached.is_new => Some(reached.dir),
        _ => None,
    };
    let made = here.made_worktree.take().or(named).filter(|dir| !here.session.cwd.starts_with(dir));
    Vec::from_iter(made.map(|dir| Notice::warning(format!("The worktree {} was made, and stays.", show(dir)))))
}

/// What to say about the worktree once the session is in it.
pub fn notices(here: &Seat, request: &MoveRequest) -> Vec<Notice> {
    let Some(WorktreeStage::There(reached)) = &request.worktree else { return Vec::new() };
    let mut notices = reached.notices.clone();
    if let Some(left) =
        here.checkout().filter(|left| !reached.with_changes && left.root != reached.dir && changes::has_changes(left))
    {
        let notice = Notice::info(format!("Your uncommitted changes stay in {}.", show(&left.root)));
        notices.push(notice.advice("To copy them, go back and add --with-changes."));
    }
    notices
}
