//! The worktree that a move needs: the questions before it is made, making it ready, and what is said about it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::{pull_request, questions};
use crate::destination::places::{self, Destination, Effort, Origin, Place};
use crate::git::checkout::Checkout;
use crate::git::launch;
use crate::git::pull_request_mark::{self, PullRequestCheckout};
use crate::git::worktrees::{self, ListedWorktree};
use crate::helper::notices::whereabouts;
use crate::helper::protocol::{Asker, Decision, MoveRequest, PiState, ReachedWorktree, WantedWorktree, WorktreeStage};
use crate::helper::seats::Seat;
use crate::helper::state::Helper;
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::system::{paths, waiting};
use crate::worktree::missing;
use crate::worktree::new_worktree::{WorktreePlace, WorktreePlan};
use crate::worktree::outfit::{self, Outfit};

pub fn for_branch(request: MoveRequest, branch: &str) -> MoveRequest {
    let wanted = WantedWorktree { branch: branch.to_owned(), ..WantedWorktree::default() };
    MoveRequest { worktree: Some(WorktreeStage::ToMake(wanted)), ..request }
}

/// The deleted worktree that `dir` is, or lies in.
pub fn deleted_at(here: &Seat, dir: &Path) -> Option<ListedWorktree> {
    worktrees::deleted_at(dir, here.checkout().as_ref())
}

pub fn deleted_among(origin: &Origin, dir: &Path) -> Option<ListedWorktree> {
    worktrees::deleted_at(dir, origin.checkout.as_ref())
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
            (place.dir.clone(), place.pull_request())
        }
        Some(WorktreeStage::ToMake(_)) => (request.target.clone(), None),
        Some(WorktreeStage::ToRestore(dir)) => {
            (dir.clone(), deleted_at(here, dir).and_then(|tree| pull_request_mark::of(&tree)))
        }
    };
    questions::saved_file(here)?;
    let untrusted = pull_request.filter(|_| !pull_request::is_trusted(helper, &root, &root));
    let about_trust = |pull_request| {
        questions::about_pull_request(helper, request, state, &PullRequestCheckout { root, pull_request })
    };
    Ok(untrusted.map_or(Ok(None), about_trust)?.or_else(|| questions::about_bash(request, state)))
}

fn place_of(helper: &Helper, origin: &Origin, wanted: &WantedWorktree) -> Result<(Checkout, WorktreePlace)> {
    let Some(source) = origin.checkout.clone() else {
        bail!(Code::NotFound.because(format!("{} is not in a git repository", show(&origin.cwd))));
    };
    let (base, template) = (wanted.base.as_deref(), helper.settings()?.worktree_dir);
    let place = WorktreePlace::find(&source, &wanted.branch, base, &template, || known_places(helper, origin))?;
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

/// An empty folder in place of a worktree would let git act on whatever checkout lies around it.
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

/// The one step of a request that changes the repository. Afterwards the request's target exists.
pub fn make_ready(helper: &mut Helper, seat: u32, request: &mut MoveRequest, state: &PiState) -> Result<()> {
    launch::set_user_present(state.is_terminal);
    let reached = match &request.worktree {
        Some(WorktreeStage::ToMake(wanted)) => {
            let origin = whereabouts::origin(helper, helper.seats.get(seat)?, &state.history);
            let (source, place) = place_of(helper, &origin, wanted)?;
            let plan = place.fetch_and_plan(&source)?;
            let here = helper.seats.get_mut(seat)?;
            let reached =
                reach(here, &source, &plan, wanted.with_changes).inspect_err(|_| here.made_worktree = plan.made())?;
            request.target = origin.same_subdirectory_in(&reached.dir);
            reached
        }
        Some(WorktreeStage::ToRestore(dir)) => {
            let here = helper.seats.get_mut(seat)?;
            let Some(deleted) = deleted_at(here, dir) else { return Ok(()) };
            let own = here.checkout().filter(|own| own.common_dir == deleted.common_dir);
            let Some(source) = own.or_else(|| Checkout::around(&deleted.common_dir)) else { return Ok(()) };
            let reached = reach(here, &source, &WorktreePlan::for_listed(deleted), false)?;
            if !request.target.is_dir() {
                request.target.clone_from(dir);
            }
            reached
        }
        None | Some(WorktreeStage::There(_)) => return Ok(()),
    };
    request.worktree = Some(WorktreeStage::There(reached));
    Ok(())
}

/// Carries out the plan, and brings along from `source` what the work there needs.
fn reach(here: &mut Seat, source: &Checkout, plan: &WorktreePlan, with_changes: bool) -> Result<ReachedWorktree> {
    let outfit = Outfit::new(source, plan, with_changes)?;
    let mut notices = waiting::doing("Checking out the worktree", || plan.carry_out(source))?;
    here.made_worktree = plan.is_new().then(|| plan.dir.clone());
    notices.extend(outfit.bring()?);
    Ok(ReachedWorktree { dir: plan.dir.clone(), is_new: plan.is_new(), with_changes, notices })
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
        here.checkout().filter(|left| !reached.with_changes && left.root != reached.dir && outfit::has_changes(left))
    {
        notices.push(Notice::info(format!(
            "Your uncommitted changes stay in {}. To copy them, go back and add --with-changes.",
            show(&left.root)
        )));
    }
    notices
}
