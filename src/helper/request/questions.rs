//! What to refuse before a move, and what to ask the user first.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{project_trust, pull_request};
use crate::destination::Target;
use crate::helper::notices::whereabouts;
use crate::helper::protocol::WorktreeStage;
use crate::helper::protocol::{Asker, Decision, MoveRequest, PiState, Question};
use crate::helper::seats::Seat;
use crate::helper::state::Helper;
use crate::roots::agent::{self, AgentSession};
use crate::session::open::OpenSessions;
use crate::session::{Header, Session, summary};
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::paths::{self, folder_of};
use crate::system::text::show;
use crate::transaction::ensure_closed;
use crate::transaction::plan::Plan;

pub fn next(helper: &Helper, seat: u32, mut request: MoveRequest, state: &PiState) -> Result<Decision> {
    let needs_consent = |error: &anyhow::Error| Failure::of(error).code == Code::ConsentRequired;
    let (target, plan) = match plan(helper, seat, &request, state) {
        Err(error) if needs_consent(&error) && state.can_ask && !request.agreed.contains(&Question::Consent) => {
            request.target = paths::real_on_drive(&Target::existing(&request.target)?.dir)?;
            let fact = format!("It asks to work in {}.", show(&request.target));
            return Ok(confirm(&request, Question::Consent, "Let the agent move this session?", fact));
        }
        planned => planned?,
    };
    request.target.clone_from(&target.dir);
    let is_open = |question| !request.agreed.contains(&question);

    let is_there = paths::same_dir(&target.dir, &helper.seats.get(seat)?.session.cwd);
    // After a plain move, `--keep-cache .` still saves the prefix if no request has gone out yet.
    if is_there && !request.keep_cache && (plan.changes_nothing() || plan.mv.unwritten) {
        let mut notices = vec![Notice::info(format!("Already in {}", show(&target.dir)))];
        if let Some(WorktreeStage::There(reached)) = request.worktree {
            notices.extend(reached.notices);
        }
        return Ok(Decision::Stay { notices });
    }

    if plan.chosen_by_project && request.by != Asker::Shell && is_open(Question::Storage) {
        let (config, folder) = (&helper.store.brand.config_dir, show(folder_of(&plan.mv.dest)));
        let fact = format!("The target's {config}/settings.json keeps its sessions in {folder}");
        if !state.can_ask {
            bail!(
                Code::Refused
                    .because(format!("{fact}, and nobody can be asked about that"))
                    .hint(format!("use `{PI_CWD} mv` from a shell"))
            );
        }
        let fact = format!("{fact}, where it may be committed or shared.");
        return Ok(confirm(&request, Question::Storage, "Store the conversation there?", fact));
    }
    if !is_there && let Some(question) = project_trust::question(helper, &request, state, &target.dir)? {
        return Ok(question);
    }
    let from = &helper.seats.get(seat)?.session.cwd;
    if let Some(question) = pull_request::question_about_servers(helper, &request, state, from, &target.dir)? {
        return Ok(question);
    }
    let go = || Decision::Go { unwritten: plan.mv.unwritten, request: Box::new(request.clone()) };
    Ok(about_bash(&request, state).unwrap_or_else(go))
}

pub fn about_bash(request: &MoveRequest, state: &PiState) -> Option<Decision> {
    let fact = "A ! command is running, and moving ends it.";
    (state.bash_running && state.can_ask && !request.agreed.contains(&Question::Bash))
        .then(|| confirm(request, Question::Bash, "Kill the running ! command?", fact.to_owned()))
}

fn confirm(request: &MoveRequest, question: Question, title: &str, label: String) -> Decision {
    Decision::confirm(title, label, request.agreeing(question))
}

/// Makes every check that needs no answer from the user.
pub fn plan(helper: &Helper, seat: u32, request: &MoveRequest, state: &PiState) -> Result<(Target, Plan)> {
    let here = helper.seats.get(seat)?;
    let file = saved_file(here)?;
    let settings = helper.settings()?;
    let target = match request.by {
        Asker::Agent => {
            // Consent was given for one real path, and lapses if that has since become a link to another.
            let consent =
                request.agreed.contains(&Question::Consent) && paths::real_on_drive(&request.target)? == request.target;
            let mut visited = whereabouts::trail(&helper.store, &here.session.cwd, &state.history);
            visited.extend(here.main_checkout());
            let session = AgentSession { agent_dir: &helper.store.agent_dir, cwd: &here.base(), visited };
            let admitted = agent::admit(&settings, session, &request.target, consent)?;
            Target::existing(&paths::on_drive_of(admitted.path(), &request.target))?
        }
        _ => Target::typed(&request.target)?,
    };
    if target.would_make(&here.session.cwd) {
        let cause = format!("{} was deleted, and /cwd does not make it again", show(&here.session.cwd));
        bail!(Code::NotFound.because(cause).hint(whereabouts::way_out(helper, here, &state.history)));
    }

    let projects: [&Path; 2] = [&here.session.cwd, &here.base()];
    let mut plan = if file.exists() {
        Plan::to_target(&helper.store, &Session::read(&file)?, &target, &projects)?
    } else {
        let header = Header::parse(&state.header).context("pi has no header for this session")?;
        Plan::to_target(&helper.store, &Session { path: file, header, size: 0 }, &target, &projects)?.unwritten()
    };
    // Where nothing was said, nobody will look for the session. The shell, though, is still where pi was started.
    if here.session.cwd != helper.launch.dir && (plan.mv.unwritten || summary::is_silent_since_move(&plan.mv.source)) {
        plan.mv.counts_for = Some(helper.launch.dir.clone());
    }
    ensure_closed(&OpenSessions::read(&helper.store)?, &plan.mv, helper.seats.held(seat).ok().as_ref())?;
    Ok((target, plan))
}

pub fn saved_file(here: &Seat) -> Result<std::path::PathBuf> {
    let refusal = Code::Refused.because("this session is not saved (--no-session), so it cannot move");
    Ok(here.file().ok_or(refusal.hint("start pi in the other directory"))?)
}
