//! The worktree that a move needs: finding it, making it, and removing it if the move does not happen.

use std::path::Path;

use anyhow::{Result, bail};

use super::questions;
use crate::product::destination::places::Origin;
use crate::product::git::new_worktree::{self, MadeWorktree};
use crate::product::git::worktrees::{self, ListedWorktree};
use crate::product::host::notices::whereabouts;
use crate::product::host::seats::Seat;
use crate::product::host::state::Host;
use crate::product::host::wire::protocol::{Asker, Choice, Decision, MoveRequest, PiState, WorktreeStage};
use crate::product::system::error::Code;
use crate::product::system::notice::Notice;
use crate::product::system::paths;
use crate::product::system::text::show;
use crate::product::transaction::erase;

pub(crate) fn for_branch(request: MoveRequest, branch: &str) -> MoveRequest {
    MoveRequest { worktree: Some(WorktreeStage::ToMake(branch.to_owned())), ..request }
}

fn origin_of(here: &Seat) -> Origin {
    Origin::new(here.base(), here.checkout(), Vec::new())
}

/// The deleted worktree that `dir` is, or lies in.
pub(crate) fn deleted_at(here: &Seat, dir: &Path) -> Option<ListedWorktree> {
    deleted_among(&origin_of(here), dir)
}

pub(crate) fn deleted_among(origin: &Origin, dir: &Path) -> Option<ListedWorktree> {
    worktrees::deleted_at(dir, origin.checkout.as_ref())
}

/// An empty folder in place of a worktree would let git act on whatever checkout lies around it.
pub(crate) fn offer_to_restore(here: &Seat, request: &MoveRequest, state: &PiState) -> Result<Option<Decision>> {
    // The agent creates no directories in any case.
    if request.worktree.is_some() || request.by == Asker::Agent {
        return Ok(None);
    }
    let Some(deleted) = deleted_at(here, &paths::real(&request.target)?) else { return Ok(None) };
    if !state.can_ask {
        bail!(deleted.refusal());
    }
    let label = format!("{}.", deleted.description());
    let request = MoveRequest { worktree: Some(WorktreeStage::ToRestore(deleted.dir)), ..request.clone() };
    Ok(Some(Decision::Ask { title: "Restore that worktree?".into(), choices: vec![Choice { label, request }] }))
}

/// Afterwards the request's target exists.
pub(crate) fn make_if_needed(host: &mut Host, seat: u32, request: &mut MoveRequest) -> Result<()> {
    let here = host.seats.get(seat)?;
    let origin = origin_of(here);
    let made = match &request.worktree {
        Some(WorktreeStage::ToMake(branch)) => {
            questions::saved_file(here)?;
            let Some(checkout) = &origin.checkout else {
                bail!(Code::NotFound.because(format!("{} is not in a git repository", show(&origin.cwd))));
            };
            let (dir, made) = new_worktree::find_or_make(checkout, branch, &host.settings()?.worktree_dir)?;
            request.target = origin.same_subdirectory_in(&dir);
            made
        }
        Some(WorktreeStage::ToRestore(dir)) => {
            let made = deleted_among(&origin, dir).map(|deleted| new_worktree::restore(&deleted)).transpose()?;
            if !request.target.is_dir() {
                request.target.clone_from(dir);
            }
            made
        }
        _ => return Ok(()),
    };
    request.worktree = Some(made.clone().map_or(WorktreeStage::Found, WorktreeStage::Made));
    host.seats.get_mut(seat)?.made_worktree = made;
    Ok(())
}

/// Removes the worktree that was made for a move which did not happen. A new helper learns of it from `request`.
pub(crate) fn abandon(host: &mut Host, seat: u32, request: Option<MoveRequest>) -> Vec<Notice> {
    let Ok(here) = host.seats.get_mut(seat) else { return Vec::new() };
    let named = match request.and_then(|request| request.worktree) {
        Some(WorktreeStage::Made(made)) => Some(made),
        _ => None,
    };
    let made = here.made_worktree.take().or(named).filter(|made| !here.session.cwd.starts_with(&made.dir));
    made.and_then(|made| remove(&made).err()).iter().map(Notice::of_error).collect()
}

fn remove(made: &MadeWorktree) -> Result<()> {
    made.remove()?;
    Ok(erase::empty_dirs(made.new_parents.iter())?)
}

/// What to say about the worktree once the session is in it.
pub(crate) fn notices(here: &Seat, request: &MoveRequest, state: &PiState) -> Vec<Notice> {
    let mut notices = Vec::new();
    if let Some(WorktreeStage::Made(made)) = &request.worktree {
        notices.push(Notice::info(&made.summary));
    }
    if let Some(left) = here.checkout().filter(|left| request.worktree.is_some() && worktrees::has_changes(&left.root))
    {
        notices.push(Notice::info(format!(
            "Your uncommitted changes stay in {}.",
            whereabouts::for_user(&left.root, state)
        )));
    }
    notices
}
