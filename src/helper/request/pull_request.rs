//! What the user is asked and told about a pull request: that it is a stranger's code, and that it has changed.

use std::path::Path;

use anyhow::{Context, Result};

use super::project_trust::{self, ask_consent};
use crate::git::checkout::Checkout;
use crate::git::commits::short;
use crate::helper::protocol::{Decision, MoveRequest, PiState, Question};
use crate::helper::state::Helper;
use crate::lease::working;
use crate::pull_request::trust::{self, Distrust, UntrustedCheckout};
use crate::pull_request::{checkout, servers};
use crate::system::notice::Notice;
use crate::system::text::{quote, show};
use crate::worktree::branch::catch_up;
use crate::worktree::branch::plan::BranchPlan;
use crate::worktree::branch::update::BranchUpdate;

/// Brings the worktree at `dir` up to date with what the plan has fetched, or says why not, or asks first.
pub fn bring_up_to_date(
    helper: &mut Helper,
    seat: u32,
    request: &MoveRequest,
    state: &PiState,
    plan: &BranchPlan,
    dir: &Path,
    notices: &mut Vec<Notice>,
) -> Result<Option<Decision>> {
    let Some(update) = plan.update() else { return Ok(None) };
    let checkout = Checkout::around(dir).with_context(|| format!("{} is not a worktree", show(dir)))?;
    // Entering has finished an update that was cut short.
    if catch_up::is_updated(&checkout, update)? {
        return Ok(None);
    }
    let others = working::others_in(&helper.store, dir, helper.seats.held(seat).ok().as_ref())?;
    let obstacle = catch_up::obstacle(&checkout, update)?.or_else(|| Some(format!("{} works there", others.first()?)));
    match obstacle {
        Some(reason) => notices.push(update.not_done(&reason)),
        None if plan.pull_request.is_some() && needs_consent(helper, request, dir)? => {
            return ask_to_update(request, state, update).map(Some);
        }
        None => {
            if plan.pull_request.is_some() && may_start_servers(request, state) {
                let here = &helper.seats.get(seat)?.session.cwd;
                let mut files = servers::files(&helper.store, dir, if here.starts_with(dir) { here } else { dir });
                files.extend(servers::files_changed_between(&helper.store, dir, &update.from, &update.to)?);
                if let Some(file) = files.first() {
                    let code = format!("{}, which is now at {}", show(&update.theirs.label), short(&update.to));
                    return ask_about_servers(request, state, "Update that pull request?", file, &code).map(Some);
                }
            }
            notices.extend(catch_up::start(&checkout, update)?);
        }
    }
    Ok(None)
}

/// Trust was given to the code that the user saw. A yes to `--approve` in this very request was for the code as it is now.
fn needs_consent(helper: &Helper, request: &MoveRequest, root: &Path) -> Result<bool> {
    let has_agreed = request.agreed.iter().any(|question| matches!(question, Question::Trust | Question::Update));
    let is_trusted_for_now =
        project_trust::is_approved(helper, root) || helper.trusted_by_pi.iter().any(|dir| dir.starts_with(root));
    Ok(!has_agreed && (is_trusted_for_now || trust::is_any_part_trusted(&helper.store, root)?))
}

fn ask_to_update(request: &MoveRequest, state: &PiState, update: &BranchUpdate) -> Result<Decision> {
    let (label, from, to) = (show(&update.theirs.label), short(&update.from), short(&update.to));
    let fact = format!("You have trusted {label} at {from}, and it is now at {to}, whose code pi would run too");
    let hint = format!("to go there as it is, run `/cwd --worktree {}`", quote(&update.branch));
    ask_consent(state, "Update that pull request?", &fact, request.agreeing(Question::Update), &hint)
}

/// What to ask before a session goes to `dir`, where pi-mcp-adapter would run a stranger's commands.
pub fn question_about_servers(
    helper: &Helper,
    request: &MoveRequest,
    state: &PiState,
    from: &Path,
    dir: &Path,
) -> Result<Option<Decision>> {
    let Some(outermost) = may_start_servers(request, state).then(|| checkout::enclosing(dir).pop()).flatten() else {
        return Ok(None);
    };
    let [running, mut files] = [from, dir].map(|dir| servers::files(&helper.store, &outermost.root, dir));
    files.retain(|file| !running.contains(file));
    let Some(file) = files.first() else { return Ok(None) };
    let Some(checkout) = trust::untrusted_at(&helper.store, dir) else { return Ok(None) };
    ask_about_servers(request, state, "Run that pull request's MCP servers?", file, &checkout.description()).map(Some)
}

/// A yes to any question about running the pull request's code covers its servers.
fn may_start_servers(request: &MoveRequest, state: &PiState) -> bool {
    let covers = |question: &Question| matches!(question, Question::Trust | Question::Update | Question::Servers);
    state.has_mcp_adapter && !request.agreed.iter().any(covers)
}

fn ask_about_servers(request: &MoveRequest, state: &PiState, title: &str, file: &Path, code: &str) -> Result<Decision> {
    let fact = format!("pi-mcp-adapter would run the commands in {}, from {code}", show(file));
    let hint = "start pi without pi-mcp-adapter, or run the command in pi's terminal";
    ask_consent(state, title, &fact, request.agreeing(Question::Servers), hint)
}

/// The warning that `dir` holds a pull request, for a session that comes `from` outside its checkout, or starts there.
pub fn notice(helper: &Helper, from: Option<&Path>, dir: &Path) -> Option<Notice> {
    let find = if from.is_some() { trust::untrusted_on_move } else { trust::untrusted_code_at };
    let is_outside = |checkout: &UntrustedCheckout| !from.is_some_and(|from| from.starts_with(&checkout.root));
    let checkout = find(&helper.store, dir).filter(is_outside)?;
    let Distrust::PullRequest(number) = checkout.cause else { return Some(checkout.notice()) };
    let fact = format!("This is a stranger's code, from pull request #{number}");
    let care = "It gets no included files, and pi-cwd runs neither git's hooks nor its .envrc or mise.toml";
    let consequence = match helper.launch.approves() {
        true => "and because of --approve pi trusts it for this run",
        false if helper.trusted_by_pi.contains(dir) => "and pi trusts it until it is restarted",
        false => "so it is untrusted until you save a decision for it with /trust",
    };
    Some(Notice::warning(format!("{fact}, {consequence}. {care}.")).again(format!("{fact}.")))
}
