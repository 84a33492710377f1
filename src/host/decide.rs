//! From what was typed to a request, and from a request to the next thing to do.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::command::HELP;
use super::line::{self, Line};
use super::protocol::{Asker, Decision, MoveRequest, Notice, PiState, Read};
use super::state::Host;
use super::{adopt, names, questions, whereabouts, worktree};
use crate::error::Code;
use crate::paths;
use crate::target::{Target, typed};

/// Reads what the user typed after `/cwd`, or the path that the agent or an extension gave.
pub(super) fn read(host: &mut Host, call: &Read) -> Result<Decision> {
    let Read { seat, by, state, .. } = call;
    let here = host.seats.get(*seat)?;
    let base = here.base();
    let line = match by {
        Asker::User => line::parse(&call.text, &base)?,
        _ => Line::Go { path: call.text.trim(), keep_cache: call.keep_cache },
    };
    let request_for = |target: PathBuf, keep_cache| MoveRequest { keep_cache, ..MoveRequest::new(target, *by) };
    let request = match line {
        Line::Show => return Ok(Decision::Say { notices: whereabouts::show_all(host, here, state) }),
        Line::Help => return Ok(Decision::Say { notices: vec![Notice::info(HELP)] }),
        Line::Adopt if host.speaks_protocol_1 => {
            bail!(Code::Refused.because("pi-cwd was upgraded").hint("run /reload first"))
        }
        Line::Adopt => return adopt::questions(host, here),
        Line::Back { keep_cache } => {
            let trail = whereabouts::trail(&host.store, &here.session.cwd, &state.history);
            let Some(previous) = trail.into_iter().rfind(|dir| !paths::same_dir(dir, &here.session.cwd)) else {
                bail!(Code::NotFound.because("this session has not been anywhere else yet"));
            };
            if worktree::deleted_at(here, &previous).is_none() {
                Target::existing(&previous)?;
            }
            request_for(previous, keep_cache)
        }
        Line::Worktree { branch, keep_cache } => worktree::for_branch(request_for(base, keep_cache), branch),
        Line::Go { path, keep_cache } => {
            let request = request_for(typed::resolve_local(path, &base)?, keep_cache);
            match by {
                Asker::User => match names::look_up(host, here, path, request, state)? {
                    names::Found::Request(request) => *request,
                    names::Found::Question(question) => return Ok(question),
                },
                _ => request,
            }
        }
    };
    check(host, *seat, request, state)
}

/// Refuses the request, asks the next question about it, or lets it go ahead.
pub(super) fn check(host: &mut Host, seat: u32, mut request: MoveRequest, state: &PiState) -> Result<Decision> {
    if let Some(question) = worktree::offer_to_restore(host.seats.get(seat)?, &request, state)? {
        return Ok(question);
    }
    worktree::make_if_needed(host, seat, &mut request)?;
    questions::next(host, seat, request, state)
}
