//! From what was typed to a request, and from a request to the next thing to do.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::done::ask::DoneStart;
use super::line::{self, CwdLine};
use super::options::HELP;
use super::{adopt, done, kept, move_changes, names, questions, worktree, worktree_list};
use crate::adopt::present_path;
use crate::destination::{Target, typed};
use crate::git::checkout::Checkout;
use crate::helper::notices::whereabouts;
use crate::helper::pipe;
use crate::helper::protocol::done::ChangesLeft;
use crate::helper::protocol::{Asker, Decision, MoveRequest, PiState, Request, TypedLine, WorktreeStage};
use crate::helper::state::Helper;
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::{paths, presence};
use crate::worktree::changes::replace;

/// Takes a request as far as it goes without the user.
pub fn decide(helper: &mut Helper, seat: u32, request: Request, state: &PiState) -> Result<Decision> {
    match request {
        Request::Line(line) => read(helper, seat, &line, state),
        Request::Move(request) => advance(helper, seat, *request, state),
        Request::Adopt(request) => adopt::advance(helper, request, state),
        Request::Leave(end) => decide(helper, seat, done::end::leave(helper, seat, *end)?, state),
        Request::Remove(end) => Ok(Decision::Say { notices: done::end::remove(helper, seat, &end, state)? }),
        Request::DeleteKept(request) => kept::delete(&request),
        Request::Stash(left) => Ok(Decision::Say { notices: move_changes::stash_changes(helper, seat, &left) }),
        Request::Open(file) => worktree_list::open(helper, seat, file),
        Request::Abandon(request) => {
            let request = match request.map(|request| *request) {
                Some(Request::Move(request)) => Some(*request),
                _ => None,
            };
            if let Some(MoveRequest { after_arrival: Some(Request::Remove(end)), .. }) = &request {
                return Ok(Decision::Say { notices: done::end::not_moved(end) });
            }
            Ok(Decision::Say { notices: worktree::abandon(helper, seat, request) })
        }
        Request::Vanished => {
            Ok(Decision::Say { notices: whereabouts::vanished(helper, helper.seats.get(seat)?, &state.history) })
        }
    }
}

/// Reads what the user typed after `/cwd`, or the path that the agent or an extension gave.
fn read(helper: &mut Helper, seat: u32, call: &TypedLine, state: &PiState) -> Result<Decision> {
    let by = &call.by;
    let here = helper.seats.get(seat)?;
    let base = here.base();
    let line = match by {
        Asker::User => line::parse(&call.text, &base)?,
        _ => CwdLine::Go { path: call.text.trim(), keep_cache: call.keep_cache },
    };
    let request_for = |target: PathBuf, keep_cache| MoveRequest { keep_cache, ..MoveRequest::new(target, *by) };
    let request = match line {
        CwdLine::Show => return Ok(Decision::Say { notices: whereabouts::show_all(helper, here, state) }),
        CwdLine::Help => return Ok(Decision::Say { notices: vec![Notice::info(HELP)] }),
        CwdLine::Adopt { path } => return adopt::begin(helper, seat, path, state),
        CwdLine::Back { keep_cache } => {
            let trail = whereabouts::trail(&helper.store, &here.session.cwd, &state.history);
            let present = |dir: &PathBuf| {
                let moved = presence::is_gone(dir).then(|| present_path(&helper.store, dir, &trail));
                moved.flatten().unwrap_or_else(|| dir.clone())
            };
            let Some(previous) = trail.iter().rev().map(present).find(|dir| !paths::same_dir(dir, &here.session.cwd))
            else {
                bail!(Code::NotFound.because("this session has not been anywhere else yet"));
            };
            if worktree::deleted_at(here, &previous).is_none() {
                Target::existing(&previous)?;
            }
            request_for(previous, keep_cache)
        }
        CwdLine::Worktree { wanted, moves_changes, keep_cache } => {
            let left = here.checkout().filter(|_| moves_changes).map(|source| ChangesLeft { source: source.root });
            let (worktree, after_arrival) = (Some(WorktreeStage::ToMake(wanted)), left.map(Request::Stash));
            MoveRequest { worktree, after_arrival, ..request_for(base, keep_cache) }
        }
        CwdLine::ListWorktrees { keep_cache } => return worktree_list::choose(helper, seat, keep_cache, state),
        CwdLine::Done { tasks, if_changed } => {
            return match done::ask::begin(helper, seat, &tasks, if_changed, state)? {
                DoneStart::Decided(decision) => Ok(decision),
                DoneStart::Agreed(end) => decide(helper, seat, Request::Leave(end), state),
            };
        }
        CwdLine::Go { path, keep_cache } => {
            let request = request_for(typed::resolve_local(path, &base)?, keep_cache);
            match by {
                Asker::User => match names::look_up(helper, here, path, request, state)? {
                    names::Lookup::Request(request) => *request,
                    names::Lookup::Question(question) => return Ok(question),
                },
                _ => request,
            }
        }
    };
    advance(helper, seat, request, state)
}

/// Takes a move to a refusal, the next question, or the decision to go.
/// On the way it makes the worktree that the request needs, since some questions depend on what that holds.
pub fn advance(helper: &mut Helper, seat: u32, mut request: MoveRequest, state: &PiState) -> Result<Decision> {
    if let Some(question) = worktree::question_before_making(helper, seat, &request, state)? {
        return Ok(question);
    }
    if let Some(question) = worktree::make_ready(helper, seat, &mut request, state)? {
        return Ok(question);
    }
    if let Some(checkout) = Checkout::around(&request.target) {
        pipe::tell(seat, replace::recover(&checkout).unwrap_or_else(|error| vec![Notice::of_error(&error)]));
    }
    questions::next(helper, seat, request, state)
}
